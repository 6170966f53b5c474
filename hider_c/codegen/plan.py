"""Lower a rule list to what every target needs: safe names, codes and comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import NamedTuple

from msgspec.structs import astuple

from hider_c import __version__
from hider_c.assess.text import filter_text, validated_text
from hider_c.codegen import sequences
from hider_c.codegen.channels import Channel, Lowered, lowered
from hider_c.codegen.names import LONGEST_IDENTIFIER, Namespace, comment, words
from hider_c.codegen.vectors import edge_vectors
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter, Condition, Rule
from hider_c.model.text import counts_text
from hider_c.table.schema import CategoricalColumn, Clock, Column, Label, NumericColumn, Signal, category_text

# An enum's values must fit an int, which has 16 bits on small controllers.
_LARGEST_CODE = 32_767
_LONGEST_MEMBER = 56
_OWN_TYPES = "class", "debounce", "input", "inputs", "result", "step", "test"

# Members are in lower case, since headers define upper-case macros freely: SP, PI, EOF, B1.
# That leaves the keywords of C and C++, and the few lower-case macros and types of their headers.
_RESERVED_MEMBERS = """
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum errno explicit export extern
    false far float for friend goto i386 if imaginary inline int int32_t interface linux long mips mutable
    namespace near new noexcept noreturn not not_eq nullptr offsetof operator or or_eq private protected
    public register reinterpret_cast requires restrict return short signed size_t sizeof static static_assert
    static_cast stderr stdin stdout struct sun switch template this thread_local throw true try typedef typeid
    typename typeof typeof_unqual uint8_t uint16_t uint32_t union unix unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""


class Constant(NamedTuple):
    """A class, a category or an input: its name in code, its value, and the user's own text."""

    identifier: str
    value: int
    text: str

    @property
    def comment(self) -> str:
        return f'"{comment(self.text)}"'


class Input(NamedTuple):
    """An input or a signal that some rule reads. Any that is not a number has categories."""

    column: Column
    member: str
    type: str
    constant: Constant
    comment: str
    categories: dict[str, Constant]
    unknown: Constant | None
    signal: Signal | None = None

    @property
    def has_gaps(self) -> bool:
        """Whether some value between the lowest and the highest category's is no category."""
        values = [code.value for code in self.categories.values()]
        return max(values) - min(values) >= len(values)


class Test(NamedTuple):
    """A condition. A test on categories names the fewer of those that pass and those that fail."""

    input: Input
    at_least: float | None
    below: float | None
    members: tuple[Constant, ...]
    negated: bool
    or_missing: bool


class Branch(NamedTuple):
    """A rule, with its number from 1.

    It ``reads`` the inputs of its signals too, and any signal that warms up. Each comes with the input to
    name if it has failed.
    """

    number: int
    tests: tuple[Test, ...]
    label: Label
    constant: Constant
    note: str
    reads: tuple[tuple[Input, Input], ...]


@dataclass(frozen=True)
class Plan:
    """An export before any text is written. ``inputs`` has the numbers first. ``form`` is a target's own."""

    rules: RuleList
    name: str
    guess: bool
    delays: AlarmFilter | None
    form: str | None
    model_sha256: str
    inputs: tuple[Input, ...]
    signals: tuple[Input, ...]
    no_input: Constant
    classes: dict[Label, Constant]
    undecided: Constant
    branches: tuple[Branch, ...]
    version: str = __version__

    @property
    def numbers(self) -> list[Input]:
        return [read for read in self.inputs if not read.categories]

    @property
    def categoricals(self) -> list[Input]:
        return [read for read in self.inputs if read.categories]

    @property
    def clock(self) -> Clock | None:
        return self.rules.schema.clock

    @property
    def has_classify(self) -> bool:
        return not self.rules.inputs.needs_times

    @property
    def freezable(self) -> list[Input]:
        return [number for number in self.numbers if self.clock and getattr(number.column, "max_still", None)]

    @property
    def normal(self) -> Constant | None:
        return None if self.rules.schema.normal is None else self.classes[self.rules.schema.normal]

    @property
    def has_doubt(self) -> bool:
        """Whether a good reading can be unusual, and so no ground for the normal class."""
        ranges = (getattr(number.column, "normal_range", None) for number in self.numbers)
        return self.normal is not None and (any(ranges) or bool(self.freezable))

    @cached_property
    def lowered(self) -> Lowered:
        return lowered(self.rules.inputs.signals)

    @cached_property
    def by_name(self) -> dict[str, Input]:
        return {read.column.name: read for read in self.inputs}

    def channel_comment(self, channel: Channel) -> str:
        other = channel.source.other
        return self.by_name[channel.source.input].comment + (
            "" if other is None else f" and {self.by_name[other].comment}"
        )

    @cached_property
    def edges(self) -> sequences.Calls:
        """Rows, or with signals short runs, that would show any change to a rule, threshold or range."""
        rows = edge_vectors(self.rules)
        return sequences.signal_edges(self.rules, rows) if self.signals else sequences.Calls(rows, None)

    @cached_property
    def calls(self) -> sequences.Calls | None:
        """Calls that try the step function, or else the filter, if there is one."""
        return (
            sequences.step_calls(self.rules, self.edges, self.delays) if self.clock or self.delays else None
        )

    @property
    def validation(self) -> list[str]:
        found, sentences = self.rules.training.validation, validated_text(self.rules)
        if found and found.debounce and not self.rules.is_edited:
            sentences.append(f"This code has {filter_text(*astuple(self.delays or AlarmFilter(1, 1)))}.")
        if warm_ups := self.rules.warm_ups:
            sentences.append(
                f"Until sample {max(warm_ups.values())} after a fresh start, an answer that needs a signal "
                "which is still warming up names that signal's input as failed."
            )
        return [comment(line) for sentence in sentences for line in wrap(sentence, 100)]

    @property
    def target(self) -> str:
        return comment(self.rules.schema.target)

    @property
    def data_sha256(self) -> str:
        return comment(self.rules.training.data_sha256)


def make_plan(
    rules: RuleList,
    name: str,
    *,
    guess: bool = False,
    delays: AlarmFilter | None = None,
    form: str | None = None,
) -> Plan:
    has_clock = rules.schema.clock is not None
    constants = Namespace(
        LONGEST_IDENTIFIER, (f"{name}_{own}".upper() for own in ("period_ms", "max_gap_ms") if has_clock)
    )

    def constant(wanted: str, value: int, text: str) -> Constant:
        return Constant(constants.claim(f"{name}_{wanted}".upper()), value, text)

    def coded(group: str, items: Sequence[Label], first: int) -> list[Constant]:
        pairs = zip(items, _codes(items, first), strict=True)
        return [constant(f"{group}_{words(item)}", code, str(item)) for item, code in pairs]

    no_input = constant("input_none", -1, "")
    labels = rules.schema.classes
    undecided = constant("undecided", min(0, *_codes(labels, 0)) - 1, "")

    # Unused columns claim their names too, so that a member means the same tag after retraining.
    members = Namespace(_LONGEST_MEMBER, _RESERVED_MEMBERS.split())
    member_of = {
        column.name: members.claim(re.sub(r"^(?=\d)", "x_", words(column.name)))
        for column in rules.schema.columns
    }
    # A program passes these for a dead sensor, so no class or category may take the name of one. So high a
    # value keeps the enum wide: a stray 257 must not be cut down to category 1.
    unknowns = {
        column.name: constant(
            f"{member_of[column.name]}_failed", max(_LARGEST_CODE, len(column.categories) + 1), ""
        )
        for column in rules.inputs.columns
        if isinstance(column, CategoricalColumn)
    }
    classes = dict(zip(labels, coded("class", labels, 0), strict=True))
    types = Namespace(
        LONGEST_IDENTIFIER - 2, (f"{name}_{own}" for own in (*_OWN_TYPES, *["state"] * has_clock))
    )
    inputs = {}
    for index, column in enumerate(sorted(rules.inputs.columns, key=_has_categories)):
        member, note = member_of[column.name], f'"{comment(column.name)}"'
        own = constant(f"input_{member}", index, column.name)
        if isinstance(column, NumericColumn):
            note += f", {comment(column.unit)}" if column.unit else ""
            inputs[column.name] = Input(column, member, "float", own, note, {}, None)
        else:
            known = coded(member, column.categories, 1)
            categories, enum = (
                {code.text: code for code in known},
                f"{types.claim(f'{name}_{member}')}_t",
            )
            inputs[column.name] = Input(column, member, enum, own, note, categories, unknowns[column.name])
    signals = {}
    for index, signal in enumerate(rules.inputs.signals, start=len(inputs)):
        member, column = members.claim(words(signal.name)), rules.inputs.column(signal.name)
        own = constant(f"signal_{member}", index, signal.name)
        signals[signal.name] = Input(
            column, member, "float", own, f'"{comment(signal.name)}"', {}, None, signal
        )

    def rule_note(rule: Rule) -> str:
        counts = "" if rules.is_edited else f"Right on {counts_text(rule, rules.schema)} training rows."
        return f"{'Pinned by the user. ' * rule.is_pinned}{counts or 'The model was edited by hand.'}"

    def reads(rule: Rule) -> tuple[tuple[Input, Input], ...]:
        named: dict[str, str] = {}
        for test in rule.conditions:
            signal = rules.inputs.signal_names.get(test.column)
            named |= {name: name for name in (signal.inputs if signal else (test.column,))}
            if signal in rules.warm_ups:
                named[test.column] = signal.inputs[-1]
        return tuple((inputs.get(read) or signals[read], inputs[name]) for read, name in named.items())

    def test(condition: Condition) -> Test:
        read = inputs.get(condition.column) or signals[condition.column]
        negated, names = condition.shorter_side(rules.schema) if read.categories else (False, ())
        named = tuple(sorted((read.categories[name] for name in names), key=lambda code: code.value))
        return Test(read, condition.at_least, condition.below, named, negated, condition.or_missing)

    branches = tuple(
        Branch(
            number,
            tuple(map(test, rule.conditions)),
            rule.label,
            classes[rule.label],
            rule_note(rule),
            reads(rule),
        )
        for number, rule in enumerate(rules.rules, start=1)
    )
    return Plan(
        rules=rules,
        name=name,
        guess=guess,
        delays=delays,
        form=form,
        model_sha256=rules.sha256,
        inputs=tuple(inputs.values()),
        signals=tuple(signals.values()),
        no_input=no_input,
        classes=classes,
        undecided=undecided,
        branches=branches,
    )


def _has_categories(column: Column) -> bool:
    return isinstance(column, CategoricalColumn)


def _codes(items: Sequence[Label], first: int) -> Sequence[int]:
    """Whole numbers are their own codes, so that gear 5 is never passed or read as some other gear."""
    texts = [category_text(int(item) if isinstance(item, bool) else item) for item in items]
    if all(re.fullmatch("-?[0-9]{1,5}", text) for text in texts):
        codes = [int(text) for text in texts]
        if len(set(codes)) == len(codes) and max(map(abs, codes)) < _LARGEST_CODE:
            return codes
    return range(first, first + len(items))
