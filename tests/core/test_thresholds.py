from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest

from hider_c._core.thresholds import round_between
from hider_c.table.schema import as_float32


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [
        (412.3, 412.7, 412.5),
        (3, 4, 3.5),
        (3, 5, 4),
        (1.9, 3.1, 2.5),
        (-1, 2, 0),
        (80, 130, 100),
        (0.0011, 0.0012, 0.00115),
    ],
)
def test_round_numbers(below, above, expected):
    assert as_float32(round_between(below, above)) == expected


def test_always_splits_the_two_values():
    random = np.random.default_rng(0)
    values = random.integers(0, 2**32, 4000, dtype=np.uint32).view(np.float32)
    values = np.unique(values[np.isfinite(values)])
    pairs = [*pairwise(values), *((each, np.nextafter(each, np.inf)) for each in values)]
    for below, above in [*pairs, (values[0], values[-1])]:
        assert below < np.float32(round_between(below, above)) <= above


def test_no_shorter_decimal_is_near_the_middle():
    random = np.random.default_rng(1)
    for below, above in np.sort(np.float32(random.uniform(-50, 50, (500, 2)))).tolist():
        chosen = Decimal(repr(as_float32(round_between(below, above)))).normalize()
        middle, reach = Decimal((below + above) / 2), Decimal((above - below) / 4)
        assert abs(chosen - middle) <= reach
        assert chosen == 0 or abs(round(middle, -chosen.as_tuple().exponent - 1) - middle) > reach
