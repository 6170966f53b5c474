"""The price of a condition, where rows are not independent.

The learner prices a condition as if each row were fresh evidence. Neighbouring samples are not: 200 samples
of one episode are nearer to one observation than to 200. Nor are copies of a row. So the price is multiplied
by the rows that it takes to make one observation.
"""

from msgspec.structs import replace

from hider_c.learn.options import Options
from hider_c.learn.ordering import row_order
from hider_c.table.dataset import Dataset

# The inputs of one episode still show where its class lies. So however long the episodes are, a log is taken
# to be worth this many observations, or one in this many rows if that is fewer.
_FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION = 1500, 6


def sized(data: Dataset, options: Options) -> Options:
    """Set the simplicity of the default preset from the table's effective sample size."""
    if not options.is_default_preset:
        return options
    rows = row_order(data)
    if rows.method == "shuffled":
        return replace(options, simplicity=rows.copies.median_size() if rows.copies else 1.0)
    dependent = rows.design_effect(data.known_labels(), data.known_labels(), rows.breaks)
    simplicity = min(dependent, max(data.n_rows / _FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION))
    return replace(options, simplicity=float(f"{simplicity:.2g}"))
