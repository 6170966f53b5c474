"""Rules as people read them."""

from hider_c.errors import printable
from hider_c.model.rules import Condition, Rule
from hider_c.table.schema import NumericColumn, Schema, number_text

EDITED = "Edited by hand. The counts and figures of training no longer apply, and are left out."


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


def answer_text(rule: Rule, schema: Schema, *, is_edited: bool = False) -> str:
    notes = ["pinned"] * rule.is_pinned + ([] if is_edited else [f"right on {counts_text(rule, schema)}"])
    return f"{printable(schema.target)} = {printable(rule.label)}" + (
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
