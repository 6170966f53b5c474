"""hider diff"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from hider_c.assess.diff import RowChanges, RuleChange, row_changes, rule_changes, schema_changes
from hider_c.assess.text import counted, moment, percent
from hider_c.cli import reading, terminal
from hider_c.cli.arguments import add_json, positive
from hider_c.data.table import Table
from hider_c.errors import InputError, printable
from hider_c.model.rule_list import RuleList, load


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="The earlier model file.")
    parser.add_argument("new", metavar="NEW", help="The later one.")
    parser.add_argument("--data", metavar="DATA", help="Also say which rows of this table change class.")
    parser.add_argument(
        "--rows", type=positive, default=10, metavar="N", help="How many of them to list. JSON lists all."
    )
    add_json(parser)
    reading.add_read_options(parser)


def run(arguments: Namespace) -> None:
    old, new = load(arguments.old), load(arguments.new)
    rules, others = rule_changes(old, new), schema_changes(old, new)
    on_data = None if arguments.data is None else _on_data(arguments, old, new)
    if arguments.json:
        data = None
        if on_data:
            changes, table = on_data
            data = {
                "n_rows": table.n_rows,
                "n_changed": len(changes.rows),
                "transitions": changes.transitions(),
                "rows": (changes.rows + 1).tolist(),
            }
        terminal.say_json({"rules": rules, "schema": others, "data": data})
        return
    terminal.say(
        f"{counted(old.n_rules, 'rule')} and {counted(old.n_conditions, 'condition')} "
        f"-> {counted(new.n_rules, 'rule')} and {counted(new.n_conditions, 'condition')}",
        "\n".join(map(_change_text, rules)) or "The rules are the same.",
        "\n  ".join(["Other changes:", *others]) if others else None,
        *(_data_paragraphs(*on_data, arguments.rows) if on_data else ()),
    )


def _on_data(arguments: Namespace, old: RuleList, new: RuleList) -> tuple[RowChanges, Table]:
    old_table = reading.read(arguments, schema=old.inputs)
    new_table = old_table
    if new.inputs != old.inputs:
        new_table = reading.read(arguments, schema=new.inputs, told=old_table.notices)
    if old_table.n_rows != new_table.n_rows:
        raise InputError(
            f"{printable(arguments.data)}: the two models read {old_table.n_rows:,} and {new_table.n_rows:,} "
            "rows from this file, so their answers cannot be paired.\n"
            "  Give a table with a column for each tag."
        )
    return row_changes(old, old_table, new, new_table), new_table


def _change_text(change: RuleChange) -> str:
    sign = {"added": "+", "removed": "-", "changed": "~", "moved": "~"}[change.kind]
    number = f"old rule {change.old}" if change.new is None else f"rule {change.new}"
    if change.new and change.old not in (None, change.new):
        number += f" (was {change.old})"
    return "\n      ".join([f"{sign} {number} {change.kind}: {change.rule}", *change.details])


def _data_paragraphs(changes: RowChanges, table: Table, n_listed: int) -> Iterator[str]:
    n_changed = len(changes.rows)
    share = percent(n_changed / table.n_rows)
    yield f"{n_changed:,} of {counted(table.n_rows, 'row')} change class ({share})."
    if not n_changed:
        return
    kinds = [[_name(each.old), _name(each.new), f"{each.n_rows:,}"] for each in changes.transitions()]
    yield terminal.table([["Old", "New", "Rows"], *kinds], 2)
    yield f"The first {n_listed:,}, with data rows counted from 1:" if n_changed > n_listed else ""
    listed = [["Row", "Time" if table.times is not None else "", "Old", "New"]]
    for row, old, new in zip(changes.rows[:n_listed], changes.old, changes.new, strict=False):
        time = "" if table.times is None else moment(table.times[row])
        listed.append([str(row + 1), time, _name(changes.names[old]), _name(changes.names[new])])
    yield terminal.table(listed, 4)


def _name(label: str | None) -> str:
    return "(undecided)" if label is None else printable(label)
