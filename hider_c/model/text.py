"""Rules as people read them."""

import json
import re

from hider_c.model.rules import Condition, Rule, round_number_under
from hider_c.table.schema import NumericColumn, Schema, number_text

EDITED = "Edited by hand. The counts and figures of training no longer apply, and are left out."


# What would be taken for a sign, a keyword, a remark or a quote, if it were not in quotes.
_MISLEADING = (
    r"(?i)[<>=\u2264\u2265\u2260{}]|(^|[ (,])[\"'\u201c]"
    r"|(^| )(#( |$)|//|(and|&&?|or|\|\||then)( |$))|  |^ | $|^$"
)
_IN_NAME = re.compile(rf"{_MISLEADING}|^[(#]|!$")
_IN_CATEGORY = re.compile(rf"{_MISLEADING}|,|^#")
_IN_ANSWER = re.compile(rf"{_MISLEADING}|[\[;:]|^#|^if\b")
_IN_UNIT = re.compile(rf"{_MISLEADING}|^[#\d]|,$")


def spelt(name: object, misleading: re.Pattern[str]) -> str:
    """Quote a name only if it could not be read back without."""
    text = str(name)
    if text.isprintable() and not misleading.search(text):
        return text
    escaped = (char if char.isprintable() and char not in '"\\' else json.dumps(char)[1:-1] for char in text)
    return f'"{"".join(escaped)}"'


def bound_text(bound: float) -> str:
    under = round_number_under(bound)
    return number_text(bound if under is None else under)


def condition_text(condition: Condition, schema: Schema) -> str:
    name, column = spelt(condition.column, _IN_NAME), schema.column(condition.column)
    if isinstance(column, NumericColumn):
        unit = f" {spelt(column.unit, _IN_UNIT)}" if column.unit else ""

        def bound(number: float, sign: str, other_sign: str) -> tuple[str, str]:
            return sign if round_number_under(number) is None else other_sign, bound_text(number) + unit

        low, high = condition.at_least, condition.below
        if high is None:
            assert low is not None
            text = " ".join([name, *bound(low, ">=", ">")])
        else:
            text = " ".join(
                [*(() if low is None else bound(low, "<=", "<")[::-1]), name, *bound(high, "<", "<=")]
            )
    else:
        negated, members = condition.shorter_side(schema)
        names = [spelt(member, _IN_CATEGORY) for member in members]
        if len(names) == 1:
            text = f"{name} {'!=' if negated else '='} {names[0]}"
        else:
            text = f"{name} {'not in' if negated else 'in'} {{{', '.join(names)}}}"
    return f"({text} or missing)" if condition.or_missing else text


def counts_text(rule: Rule, schema: Schema) -> str:
    """Say how the rule did in training: ``48 of 50`` rows that it answered were right."""
    right, answered = rule.counts[schema.classes.index(rule.label)], sum(rule.counts)
    return " of ".join(f"{count:,.2f}".rstrip("0").rstrip(".") for count in (right, answered))


def answer_text(rule: Rule, schema: Schema, *, is_edited: bool = False) -> str:
    notes = ["pinned"] * rule.is_pinned + ([] if is_edited else [f"right on {counts_text(rule, schema)}"])
    return f"{spelt(schema.target, _IN_ANSWER)} = {spelt(rule.label, _IN_ANSWER)}" + (
        f"  [{'; '.join(notes)}]" if notes else ""
    )


def list_text(rules: tuple[Rule, ...], schema: Schema, *, is_edited: bool = False) -> str:
    width = len(str(len(rules)))
    lines = [f"# {EDITED}"] * is_edited
    for number, rule in enumerate(rules, start=1):
        answer = answer_text(rule, schema, is_edited=is_edited)
        if rule.conditions:
            tests = " and ".join(condition_text(condition, schema) for condition in rule.conditions)
            lines.append(f"{number:>{width}}. {'if' if number == 1 else 'else if'} {tests}")
            lines.append(f"{'':>{width}}    then {answer}")
        else:
            lines.append(f"{number:>{width}}. {'always' if number == 1 else 'else'} {answer}")
    return "\n".join(lines)
