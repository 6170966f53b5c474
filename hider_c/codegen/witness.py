"""Search for rows that reach a rule, past all the rules before it.

Each input's valid values fall into cells that no rule tells apart, and one more cell stands for a
failed reading. A set of cells is a bit mask, and so is a set of rules.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from operator import and_, xor

Box = dict[int, int]
"""The cells that are allowed, by input. An input that is left out may be in any good cell."""

Point = list[int]
"""A cell for each input."""


class Search:
    """Finds a point in a box that earlier rules leave open, and gives up after ``patience`` moves.

    The cell of a failed reading is the one after an input's ``n_cells`` good ones.
    """

    def __init__(self, n_cells: list[int], rules: list[Box], patience: int) -> None:
        self._good = [(1 << count) - 1 for count in n_cells]
        self._rules = rules
        self._patience = patience
        every_rule = (1 << len(rules)) - 1
        # Going up an input's cells, a rule drops out or comes back wherever its mask changes.
        changes = [[every_rule] + [0] * count for count in n_cells]
        for index, rule in enumerate(rules):
            for position, cells in rule.items():
                barred = self._good[position] & ~cells
                for cell in set_bits(barred ^ (barred << 1)):
                    changes[position][cell] ^= 1 << index
        self._passing = [list(accumulate(own, xor)) for own in changes]

    def find(self, box: Box, rule: int, start: Point) -> Point | None:
        """Return a point in ``box``, near ``start``, that no rule before ``rule`` matches."""
        earlier = (1 << rule) - 1
        waiting = [(box, start, box)]
        for _ in range(self._patience):
            if not waiting:
                break
            box, point, narrowed = waiting.pop()
            if not all(narrowed.values()):
                continue
            point = point.copy()
            for position, cells in narrowed.items():
                point[position] = nearest(cells, point[position])
            matching = reduce(and_, map(list.__getitem__, self._passing, point, strict=True), earlier)
            if not matching:
                return point
            # Split what lies outside the first rule in the way into boxes that do not overlap.
            inside = dict(box)
            for position, cells in self._rules[next(set_bits(matching))].items():
                allowed = inside.get(position, self._good[position])
                if outside := allowed & ~cells & self._good[position]:
                    waiting.append((inside | {position: outside}, point, {position: outside}))
                    inside[position] = allowed & cells
        return None


def nearest(cells: int, cell: int) -> int:
    """Return the member of a mask that is nearest to ``cell``."""
    if cells >> cell & 1:
        return cell
    under, over = cells & ((1 << cell) - 1), cells >> cell
    options = [under.bit_length() - 1] * bool(under) + [cell + (over & -over).bit_length() - 1] * bool(over)
    return min(options, key=lambda option: abs(option - cell))


def set_bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
