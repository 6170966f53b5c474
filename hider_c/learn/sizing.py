"""The price of a condition, where rows are not independent.

The learner prices a condition as if each row were fresh evidence. Neighbouring samples are not: 200 samples
of one episode are nearer to one observation than to 200. Nor are copies of a row. So the price is multiplied
by the rows that it takes to make one observation.
"""

import numpy as np
from msgspec.structs import replace

from hider_c.learn.memory import design_effect, run_starts
from hider_c.learn.options import Options
from hider_c.learn.ordering import row_order
from hider_c.table.table import Table

# The inputs of one episode still show where its class lies. So however long the episodes are, a log is taken
# to be worth this many observations, or one in this many rows if that is fewer.
_FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION = 1500, 6


def sized(table: Table, options: Options) -> Options:
    """Set the simplicity of the default preset from the table's effective sample size."""
    if not options.is_default_preset:
        return options
    rows = row_order(table)
    if rows.method == "shuffled":
        copies = [1] if rows.originals is None else np.diff(run_starts(rows.originals), append=table.n_rows)
        return replace(options, simplicity=float(np.median(copies)))
    labels = table.known_labels()[rows.order]
    dependent = design_effect(labels, labels, rows.breaks.cumsum())
    simplicity = min(dependent, max(table.n_rows / _FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION))
    return replace(options, simplicity=float(f"{simplicity:.2g}"))
