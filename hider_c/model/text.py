"""Rules as people read them."""

from hider_c.data.schema import NumericColumn, Schema, number_text
from hider_c.errors import printable
from hider_c.model.rules import Condition, Rule


def condition_text(condition: Condition, schema: Schema) -> str:
    name, column = condition.column, schema.column(condition.column)
    if isinstance(column, NumericColumn):
        unit = f" {column.unit}" if column.unit else ""
        low, high = (
            None if bound is None else number_text(bound) + unit
            for bound in (condition.at_least, condition.below)
        )
        text = f"{name} >= {low}" if high is None else f"{name} < {high}"
        if low is not None and high is not None:
            text = f"{low} <= {text}"
    else:
        negated, names = condition.shorter_side(schema)
        if len(names) == 1:
            text = f"{name} {'!=' if negated else '='} {names[0]}"
        else:
            text = f"{name} {'not in' if negated else 'in'} {{{', '.join(names)}}}"
    return printable(f"({text} or missing)" if condition.or_missing else text)


def counts_text(rule: Rule, schema: Schema) -> str:
    """Say how the rule did in training: ``48 of 50`` rows that it answered were right."""
    right, answered = rule.counts[schema.classes.index(rule.label)], sum(rule.counts)
    return " of ".join(f"{count:,.2f}".rstrip("0").rstrip(".") for count in (right, answered))


def answer_text(rule: Rule, schema: Schema) -> str:
    return f"{printable(schema.target)} = {printable(rule.label)}  [right on {counts_text(rule, schema)}]"


def list_text(rules: tuple[Rule, ...], schema: Schema) -> str:
    width = len(str(len(rules)))
    lines = []
    for number, rule in enumerate(rules, start=1):
        answer = answer_text(rule, schema)
        if rule.conditions:
            tests = " and ".join(condition_text(each, schema) for each in rule.conditions)
            lines.append(f"{number:>{width}}. {'if' if number == 1 else 'else if'} {tests}")
            lines.append(f"{'':>{width}}    then {answer}")
        else:
            lines.append(f"{number:>{width}}. {'always' if number == 1 else 'else'} {answer}")
    return "\n".join(lines)
