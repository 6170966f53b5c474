"""Lower a rule list to what every target needs: safe names, codes and comments."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hider_c import __version__
from hider_c.codegen.names import LONGEST_IDENTIFIER, Namespace, comment, words
from hider_c.data.schema import CategoricalColumn, Column, Label, NumericColumn, category_text
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import Condition
from hider_c.model.text import counts_text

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
    """An input that some rule reads. A number has a valid range; any other has categories."""

    column: Column
    member: str
    type: str
    constant: Constant
    comment: str
    categories: dict[str, Constant]
    unknown: Constant | None

    @property
    def has_gaps(self) -> bool:
        """Whether some value between the lowest and the highest category's is no category."""
        values = [each.value for each in self.categories.values()]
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
    """A rule, with its number from 1."""

    number: int
    tests: tuple[Test, ...]
    label: Label
    constant: Constant
    counts: str


@dataclass(frozen=True)
class Plan:
    """An export before any text is written. ``inputs`` has the numbers first; 0 is no debounce."""

    rules: RuleList
    name: str
    guess: bool
    debounce: int
    compact: bool
    model_sha256: str
    inputs: tuple[Input, ...]
    no_input: Constant
    classes: dict[Label, Constant]
    undecided: Constant
    branches: tuple[Branch, ...]
    version: str = __version__

    @property
    def numbers(self) -> list[Input]:
        return [each for each in self.inputs if not each.categories]

    @property
    def categoricals(self) -> list[Input]:
        return [each for each in self.inputs if each.categories]

    @property
    def target(self) -> str:
        return comment(self.rules.schema.target)

    @property
    def data_sha256(self) -> str:
        return comment(self.rules.training.data_sha256)


def model_sha256(rules: RuleList) -> str:
    """Return the hash of the model file as it is saved."""
    return hashlib.sha256(rules.to_json()).hexdigest()


def make_plan(
    rules: RuleList, name: str, *, guess: bool = False, debounce: int = 0, compact: bool = False
) -> Plan:
    constants = Namespace(LONGEST_IDENTIFIER)

    def constant(wanted: str, value: int, text: str) -> Constant:
        return Constant(constants.claim(f"{name}_{wanted}".upper()), value, text)

    def coded(group: str, items: Sequence[Label], first: int) -> list[Constant]:
        pairs = zip(items, _codes(items, first), strict=True)
        return [constant(f"{group}_{words(item)}", code, str(item)) for item, code in pairs]

    no_input = constant("input_none", -1, "")
    labels = rules.schema.classes
    undecided = constant("undecided", min(0, *_codes(labels, 0)) - 1, "")
    classes = dict(zip(labels, coded("class", labels, 0), strict=True))

    # Unused columns claim their names too, so that a member means the same tag after retraining.
    members = Namespace(_LONGEST_MEMBER, _RESERVED_MEMBERS.split())
    member_of = {
        each.name: members.claim(re.sub(r"^(?=\d)", "x_", words(each.name))) for each in rules.schema.columns
    }
    types = Namespace(LONGEST_IDENTIFIER - 2, (f"{name}_{each}" for each in _OWN_TYPES))
    inputs = {}
    for index, column in enumerate(sorted(rules.inputs.columns, key=_has_categories)):
        member, note = member_of[column.name], f'"{comment(column.name)}"'
        own = constant(f"input_{member}", index, column.name)
        if isinstance(column, NumericColumn):
            note += f", {comment(column.unit)}" if column.unit else ""
            inputs[column.name] = Input(column, member, "float", own, note, {}, None)
        else:
            known = coded(member, column.categories, 1)
            # So high a value keeps the enum wide: a stray 257 must not be cut down to category 1.
            unknown = constant(f"{member}_failed", max(_LARGEST_CODE, len(known) + 1), "")
            categories, enum = {each.text: each for each in known}, f"{types.claim(f'{name}_{member}')}_t"
            inputs[column.name] = Input(column, member, enum, own, note, categories, unknown)

    def test(condition: Condition) -> Test:
        read = inputs[condition.column]
        negated, names = condition.shorter_side(rules.schema) if read.categories else (False, ())
        named = tuple(sorted((read.categories[each] for each in names), key=lambda each: each.value))
        return Test(read, condition.at_least, condition.below, named, negated, condition.or_missing)

    branches = tuple(
        Branch(
            number,
            tuple(map(test, rule.conditions)),
            rule.label,
            classes[rule.label],
            counts_text(rule, rules.schema),
        )
        for number, rule in enumerate(rules.rules, start=1)
    )
    return Plan(
        rules=rules,
        name=name,
        guess=guess,
        debounce=debounce,
        compact=compact,
        model_sha256=model_sha256(rules),
        inputs=tuple(inputs.values()),
        no_input=no_input,
        classes=classes,
        undecided=undecided,
        branches=branches,
    )


def _has_categories(column: Column) -> bool:
    return isinstance(column, CategoricalColumn)


def _codes(items: Sequence[Label], first: int) -> Sequence[int]:
    """Whole numbers are their own codes, so that gear 5 is never passed or read as some other gear."""
    texts = [category_text(int(each) if isinstance(each, bool) else each) for each in items]
    if all(re.fullmatch("-?[0-9]{1,5}", text) for text in texts):
        codes = [int(text) for text in texts]
        if len(set(codes)) == len(codes) and max(map(abs, codes)) < _LARGEST_CODE:
            return codes
    return range(first, first + len(items))
