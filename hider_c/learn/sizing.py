"""The price of a condition, where rows are not independent.

The learner prices a condition as if each row were fresh evidence. Neighbouring samples are not: 200 samples
of one episode are nearer to one observation than to 200. Nor are copies of a row. So the price is multiplied
by the rows that it takes to make one observation.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from hider_c.learn.autocorrelation import Floats
from hider_c.learn.options import Options
from hider_c.learn.ordering import row_order
from hider_c.table.dataset import Dataset, class_sizes
from hider_c.table.stretches import stretches
from hider_c.table.table import Indexes

# The inputs of one episode still show where its class lies. So however long the episodes are, a log is taken
# to be worth this many observations, or one in this many rows if that is fewer.
_FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION = 1500, 6


class Size(NamedTuple):
    """``row_worth`` says how many times cheaper each class's rules are than the options' simplicity."""

    options: Options
    row_worth: Floats | None = None


def sized(data: Dataset, options: Options) -> Size:
    """Set the simplicity of the default preset from the table's effective sample size."""
    if not options.is_default_preset:
        return Size(options)
    rows, labels = row_order(data), data.known_labels()
    if rows.method == "shuffled":
        if rows.copies is None:
            return Size(replace(options, simplicity=1.0))
        usual, own = rows.copies.median_size(), rows.copies.mean_sizes(labels, len(data.schema.classes))
        return Size(replace(options, simplicity=usual), np.maximum(usual / own, 1))
    dependent = rows.design_effect(labels, labels, rows.breaks)
    simplicity = min(dependent, max(data.n_rows / _FEWEST_OBSERVATIONS, _ROWS_AN_OBSERVATION))
    options = replace(options, simplicity=float(f"{simplicity:.2g}"))
    # With times, the learner's sample raises the price again, and the rarity is worked out with that.
    return Size(options, rarity(data, rows.breaks, options.simplicity) if data.times is None else None)


def rarity(log: Dataset, breaks: Indexes, simplicity: float) -> Floats:
    """Say how many times cheaper each class's rules must be, for a rare fault to afford them.

    A condition then costs a tenth of the class, or half an episode if more, so none is learnt by heart.
    """
    sizes = log.class_sizes()
    n_episodes = sum(class_sizes(found.values, len(sizes)) for found in stretches(log.known_labels(), breaks))
    affordable = sizes / np.clip(2 * n_episodes, 1, 10)
    discounts: Floats = np.maximum(simplicity / affordable.clip(min=1), 1)
    return discounts
