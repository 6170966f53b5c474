"""Read rules as they are printed, or as people type them."""

import json
import re
from collections.abc import Iterator

from msgspec import structs

from hider_c import limits
from hider_c.errors import InputError, quoted, suggestion
from hider_c.model.rules import Condition, Rule, just_over
from hider_c.model.text import condition_text
from hider_c.signals.definition import parse_signal
from hider_c.table import words
from hider_c.table.encoder import Categories, fold
from hider_c.table.names import Names
from hider_c.table.schema import (
    FLOAT32_MAX,
    CategoricalColumn,
    Label,
    NumericColumn,
    Schema,
    as_float32,
    category_text,
)

# A quote opens a name only where a word starts, so that 6" pipe needs none.
_QUOTED_OR_REMARK = re.compile(
    r"""(?<![^\s(={,<>])(?:"((?:[^"\\]|\\.)*+)"|\u201c([^\u201d]*+)\u201d|'([^']*+)'(?!\w))|(?:^|\s)(?:#\s|//).*|^#.*"""
)
_HIDDEN = re.compile("\0(\\d+)\0")
_OPENING = re.compile(
    r"(?i)(?:\d+[.)] ?|[-*\u2022] )?(?:((?:else ?)?if|elif|elsif)(?=[ (])|else\b|otherwise\b|always\b)"
)
_NOTES = re.compile(r"(?i) ?\[(?:pinned|right on|[\d.,]+ of)[^\[\]]*\]$|;$")
_SIGN = re.compile(r"(?i) ?(<=|>=|!=|<>|==|[<>=]|(?<= )(?:not )?in(?= ?\{)) ?")
_SIGN_IN_WORDS = re.compile(r"(?i) (is not|is) ")
_SIGNS = {"==": "=", "is": "=", "in": "=", "<>": "!=", "is not": "!=", "not in": "!="}
_LOOKALIKES = str.maketrans({"\u2265": ">=", "\u2264": "<=", "\u2260": "!="})
_MIRRORED = str.maketrans("<>", "><")
_READING = re.compile(r"([-+\u2212\u2013]?[\d.,]*\d(?: \d{3}[\d.,]*)*\.?(?:[eE][-+]?\d+)?)( ?)(.*)")
_FORM = "Write it as in: if Temp >= 630 and Mode = RUN then State = HOT"


def parse_rules(text: str, schema: Schema) -> tuple[tuple[Rule, ...], Schema]:
    """Return the rules, any default among them, and the schema with their signals and their new classes."""
    parser, rules = _Parser(schema), list[Rule]()
    for line, statement in parser.statements(text):
        try:
            if rules and not rules[-1].conditions:
                raise InputError(
                    "this rule comes after the else, so it could never answer. Move the else down."
                )
            if len(rules) >= limits.MAX_PINNED_RULES or len(statement) > limits.MAX_RULE_TEXT:
                raise InputError(
                    f"the limit is {limits.MAX_PINNED_RULES:,} rules, "
                    f"of {limits.MAX_RULE_TEXT:,} characters each."
                )
            rules.append(parser.rule(statement))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from error
    return tuple(rules), parser.schema


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


class _Parser:
    """Quoted names are set aside first, so that nothing in one is taken for a sign or a keyword."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self._hidden = schema, list[str]()
        self._inputs = Names(list(schema.positions), "input")

    def statements(self, text: str) -> Iterator[tuple[int, str]]:
        start, parts = 0, list[str]()
        for number, line in enumerate(re.split(r"\r\n?|\n", text.replace("\0", "").rstrip("\x1a")), start=1):
            if len(line) > limits.MAX_RULE_TEXT:
                raise InputError(
                    f"line {number}: it is past the limit of {limits.MAX_RULE_TEXT:,} characters."
                )
            line = _single_spaced(_QUOTED_OR_REMARK.sub(self._hide, line.strip())).translate(_LOOKALIKES)
            if parts and _OPENING.match(line):
                yield start, " ".join(parts)
                parts = []
            if line:
                start = start if parts else number
                parts.append(line)
        if parts:
            yield start, " ".join(parts)

    def rule(self, statement: str) -> Rule:
        if not (opening := _OPENING.match(statement)):
            hint = "For a tree, print its rules with: hider show --rules" if "(rule " in statement else _FORM
            raise InputError(
                f'a rule starts with "if", and not with {quoted(self._shown(statement))}.\n  {hint}'
            )
        rest = statement[opening.end() :].strip()
        if not opening[1]:
            return Rule((), self._label(rest))
        parts = re.split(r"(?i)(?:^| )then(?: |$)", rest)
        if len(parts) != 2:
            raise InputError(f'a rule has one "then". Start each rule on a line of its own.\n  {_FORM}')
        tests: dict[str, Condition] = {}
        for clause in re.split(r"(?i) (?:and|&&?) ", parts[0].rstrip(",")):
            test = self._condition(clause)
            tests[test.column] = self._joined(tests.get(test.column, test), test)
        return Rule(tuple(tests.values()), self._label(parts[1]))

    def _hide(self, found: re.Match[str]) -> str:
        if found.lastindex is None:
            return ""
        try:
            name = json.loads(f'"{found[1]}"', strict=False) if found[1] else found[found.lastindex]
            # Half of a surrogate pair is no text, and could not be saved.
            self._hidden.append(name.encode().decode())
        except ValueError:
            self._hidden.append(found[found.lastindex])
        return f"\0{len(self._hidden) - 1}\0"

    def _shown(self, text: str) -> str:
        return _HIDDEN.sub(lambda found: self._hidden[int(found[1])], text.strip())

    def _label(self, answer: str) -> Label:
        *target, name = map(self._shown, re.split(" ?:?= ?", _NOTES.sub("", answer), maxsplit=1))
        if target and target[0] != self.schema.target and not Names([self.schema.target]).matches(target[0]):
            raise InputError(
                f"the target is {quoted(self.schema.target)}, not {quoted(target[0])}. Name it so."
            )
        labels = {text: label for label in self.schema.classes for text in (category_text(label), str(label))}
        if (known := name if name in labels else Categories(tuple(labels)).read(name)) is not None:
            return labels[known]
        if words.is_blank(name) or re.search(
            r"(?i) (else|and) |[\[=]", _NOTES.sub("", answer).split("=", 1)[-1]
        ):
            raise InputError(f'give one class after "then", and nothing more.\n  {_FORM}')
        self.schema = structs.replace(self.schema, classes=(*self.schema.classes, name))
        return name

    def _condition(self, clause: str) -> Condition:
        clause = re.sub(r"(?i)^\((.* or missing)\)$", r"\1", clause)
        while (inner := re.fullmatch(r"\((.*)\)", clause)) and not re.match(r"[^(]*\)", inner[1]):
            clause = inner[1].strip()
        clause, or_missing = re.subn(r"(?i) or missing$", "", clause)
        if re.search(r"(?i) (or|\|\|) ", clause) and len(_SIGN.findall(clause)) > 1:
            raise InputError('a rule cannot say "or". Write two rules with the same class.')
        parts = _SIGN.split(clause) if _SIGN.search(clause) else _SIGN_IN_WORDS.split(clause)
        signs = [_SIGNS.get(sign.lower(), sign) for sign in parts[1::2]]
        if len(parts) == 5 and {sign[0] for sign in signs} in ({"<"}, {">"}):
            first = self._test(parts[2], signs[0].translate(_MIRRORED), parts[0])
            test = self._joined(first, self._test(parts[2], signs[1], parts[4]))
        elif len(parts) != 3 or not all(parts):
            raise InputError(
                f"{quoted(self._shown(clause))} is not one test, such as Temp >= 630 or Mode != STOP.\n"
                '  A name that holds a sign, "and" or "then" needs quotes around it.'
            )
        elif words.is_number(left := self._shown(parts[0])) and not self._inputs.matches(left):
            test = self._test(parts[2], signs[0].translate(_MIRRORED), parts[0])
        else:
            test = self._test(parts[0], signs[0], parts[2])
        return structs.replace(test, or_missing=bool(or_missing))

    def _test(self, name: str, sign: str, value: str) -> Condition:
        name = self._column(self._shown(name))
        column = self.schema.column(name)
        if isinstance(column, CategoricalColumn):
            return self._category_test(column, sign, value)
        if sign == "!=":
            raise InputError(f"{quoted(column.name)} holds numbers. Write one rule with < and one with >.")
        number = self._number(column, value)
        bounds = {">=": (number, None), ">": (just_over(number), None), "<": (None, number)}
        return Condition(column.name, *bounds.get(sign, (number if sign == "=" else None, just_over(number))))

    def _column(self, name: str) -> str:
        if name in self.schema.positions or name in self.schema.signal_names:
            return name
        if self._inputs.matches(name) or not re.search(
            r"\(.*[,)]| [-+\u2212\u2013] |[-+\u2212].*\*|\w-\w", name
        ):
            return self._inputs.names[self._inputs.find(name, "to test")]
        signal = parse_signal(name, self.schema)
        if signal.name not in self.schema.signal_names:
            self.schema = structs.replace(self.schema, signals=(*self.schema.signals, signal))
        return signal.name

    def _number(self, column: NumericColumn, value: str) -> float:
        found = _READING.fullmatch(value)
        number = words.number(found[1]) if found else None
        if found is None or number is None:
            raise InputError(
                f"{quoted(column.name)} holds numbers, and {quoted(self._shown(value))} is none."
            )
        if number.is_ambiguous and "," in found[1]:
            raise InputError(
                f"{quoted(found[1])} could have decimals or thousands. Write it without the comma."
            )
        unit = self._shown(found[3])
        # Where no unit is known, 1O0 and 2k must not pass for 1 and 2.
        is_stray = not (words.is_unit(unit) and re.match(r" [^\W\d]| ?[°%]", found[2] + unit))
        if unit and unit != column.unit and (fold(unit) != fold(column.unit) if column.unit else is_stray):
            wanted = f"is in {quoted(column.unit)}" if column.unit else "has no unit"
            raise InputError(f"{quoted(column.name)} {wanted}, but this says {quoted(unit)}. Mend it.")
        reading = number.comma if number.point is None else number.point
        assert reading is not None
        if abs(reading) > FLOAT32_MAX * (1 + 1e-8):
            raise InputError(f"{quoted(found[1])} does not fit a float32.")
        return as_float32(reading)

    def _category_test(self, column: CategoricalColumn, sign: str, value: str) -> Condition:
        if sign not in ("=", "!="):
            raise InputError(f"{quoted(column.name)} holds categories. Test it with =, != or in {{A, B}}.")
        known, named = Categories(column.categories), set()
        for text in map(self._shown, value[1:-1].split(",") if re.fullmatch(r"\{.*\}", value) else [value]):
            if (name := known.read(text)) is None:
                raise InputError(
                    f"{quoted(column.name)} has no category {quoted(text)}. "
                    f"{suggestion(text, column.categories)}"
                )
            named.add(name)
        members = tuple(name for name in column.categories if (name in named) == (sign == "="))
        if not 0 < len(members) < len(column.categories):
            raise InputError(f"this test of {quoted(column.name)} names all its categories. Leave some out.")
        return Condition(column.name, one_of=members)

    def _joined(self, one: Condition, other: Condition) -> Condition:
        low = max((test.at_least for test in (one, other) if test.at_least is not None), default=None)
        high = min((test.below for test in (one, other) if test.below is not None), default=None)
        members = one.one_of and tuple(name for name in one.one_of if name in (other.one_of or ()))
        if members == () or (low is not None and high is not None and low >= high):
            texts = (quoted(condition_text(test, self.schema)) for test in (one, other))
            raise InputError(f"{' and '.join(texts)} can never both hold. Check the signs.")
        return Condition(one.column, low, high, members, one.or_missing and other.or_missing)
