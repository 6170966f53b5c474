"""A list that came from a tree, printed as that tree.

In such a list each subtree is a run of rules, and the run's last rule tests only the way to the subtree.
"""

from hider_c.model.rules import Condition, Rule
from hider_c.model.text import answer_text, condition_text
from hider_c.table.schema import CategoricalColumn, Schema
lazy from hider_c.model.rule_list import RuleList

# A branch's test, and the indexes of its rules.
_Branch = tuple[Condition, range]


class _NotATreeError(Exception):
    pass


def tree_text(rules: RuleList) -> str:
    """Print one branch a line, with the rule's number at each leaf. Any other list prints as a list."""
    if rules.is_edited or rules.rules[0].is_pinned:
        return str(rules)
    lines = []
    try:
        pending = [(0, branch) for branch in _branches(rules.rules, range(rules.n_rules), rules.schema)[::-1]]
        while pending:
            depth, (test, run) = pending.pop()
            line = "|   " * depth + condition_text(test, rules.schema)
            if len(run) == 1:
                line += f": {answer_text(rules.rules[run[0]], rules.schema)}  (rule {run[0] + 1})"
            else:
                pending += [(depth + 1, branch) for branch in _branches(rules.rules, run, rules.schema)[::-1]]
            lines.append(line)
    except _NotATreeError:
        return str(rules)
    return "\n".join(lines)


def _branches(rules: tuple[Rule, ...], run: range, schema: Schema) -> list[_Branch]:
    """Split a subtree's run at its top node."""
    way = set(rules[run[-1]].conditions)
    chain: list[_Branch] = []
    stop = run.stop - 1
    while stop > run.start:
        test, start = _extra_test(rules[stop - 1], way), stop - 1
        while start > run.start and any(
            _implies(condition, test) for condition in rules[start - 1].conditions
        ):
            start -= 1
        chain.append((test, range(start, stop)))
        stop = start
    if not chain:
        raise _NotATreeError
    test, first = chain.pop()
    column = schema.column(test.column)
    if not isinstance(column, CategoricalColumn):
        opposite = Condition(test.column, test.below, test.at_least), range(first.stop, run.stop)
        return [(test, first), opposite] if test.at_least is None else [opposite, (test, first)]
    branches = [(test, first)]
    while chain and chain[-1][0].column == test.column:
        branches.append(chain.pop())
    named = {name for test, _ in branches for name in test.one_of or ()}
    rest = tuple(name for name in column.categories if name not in named)
    if not rest or len(named) < sum(len(test.one_of or ()) for test, _ in branches):
        raise _NotATreeError
    branches.append((Condition(column.name, one_of=rest), range(branches[-1][1].stop, run.stop)))
    return sorted(branches, key=lambda branch: branch[0].one_of or ())


def _extra_test(rule: Rule, way: set[Condition]) -> Condition:
    """Return the one test that a rule makes beyond those on the way to it."""
    extra = set(rule.conditions) - way
    if len(extra) == 1 and not (test := extra.pop()).or_missing:
        known = next(
            (condition for condition in way if condition.column == test.column), Condition(test.column)
        )
        at_least = None if test.at_least == known.at_least else test.at_least
        below = None if test.below == known.below else test.below
        if test.one_of is not None or (at_least is None) != (below is None):
            return Condition(test.column, at_least, below, test.one_of)
    raise _NotATreeError


def _implies(condition: Condition, test: Condition) -> bool:
    if condition.column != test.column:
        return False
    if test.below is not None:
        return condition.below is not None and condition.below <= test.below
    if test.at_least is not None:
        return condition.at_least is not None and condition.at_least >= test.at_least
    return condition.one_of == test.one_of
