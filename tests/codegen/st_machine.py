"""Run an exported function block by the rules of its dialect. It knows only the little that an export needs.

Whatever a controller would refuse, or two controllers would do differently, is an assertion.
"""

import contextlib
import operator
import re
from xml.etree import ElementTree

import numpy as np

TOKEN = re.compile(
    r"\(\*.*?\*\)|(REAL#[-\d.E+]+|16#\w+|\d+\.\d+(?:E[-+]\d+)?|#?\w+(?:\.\w+)?|:=|<>|<=|>=|\S)", re.DOTALL
)
LEVELS = [("OR",), ("XOR",), ("AND",), ("=", "<>"), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/")]
OPERATORS = {
    "OR": operator.or_,
    "XOR": operator.xor,
    "AND": operator.and_,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
}
TYPES = {"BOOL": bool, "DINT": int, "REAL": np.float32}
RESERVED = {
    "st": "step dt max min on ton en eno s r e t d ld st time date of to by do not",
    "scl": "label begin const goto void title version name author family region time date en eno",
    "l5x": "mod abs cop trunc time enablein enableout",
}
SMALLEST_NORMAL = np.finfo(np.float32).tiny


class ExitLoop(Exception):
    pass


def declared(text, dialect):
    """Return a file's block name, its variables as (section, name, type, start), and its routines."""
    if dialect in ("st", "scl"):
        text = re.sub(r"(?s)\(\*.*?\*\)", "", text)
        text = re.sub(r"//.*", "", text) if dialect == "scl" else text
        variables = [
            (section, name, kind.upper() if kind.upper() in TYPES else kind.strip('"'), start)
            for section, lines in re.findall(
                r"(?s)\b(VAR_INPUT|VAR_OUTPUT|VAR CONSTANT|VAR)\s(.*?)\bEND_VAR", text
            )
            for name, kind, start in re.findall(r'(\w+) : ([\w"]+)(?: := (-?\d+))?;', lines)
        ]
        body = re.split(r"\nBEGIN\b" if dialect == "scl" else r"\nEND_VAR\b", text)[-1].rpartition(
            "END_FUNCTION_BLOCK"
        )
        return re.search(r'FUNCTION_BLOCK "?(\w+)', text)[1], variables, {"Logic": body[0]}
    root = ElementTree.fromstring(text.encode())
    if dialect == "l5x":
        usages = {"Input": "VAR_INPUT", "Output": "VAR_OUTPUT", None: "VAR"}
        variables = [
            (
                usages[tag.get("Usage")],
                tag.get("Name"),
                tag.get("DataType"),
                start_of(tag, "DataValue", "Value"),
            )
            for tag in [*root.iter("Parameter"), *root.iter("LocalTag")][2:]
        ]
        routines = {
            routine.get("Name"): "\n".join(line.text for line in routine.iter("Line"))
            for routine in root.iter("Routine")
        }
        return root.get("TargetName"), variables, routines
    sections = {"inputVars": "VAR_INPUT", "outputVars": "VAR_OUTPUT", "localVars": "VAR"}
    variables = [
        (
            "VAR CONSTANT" if group.get("constant") else sections[group.tag.partition("}")[2]],
            variable.get("name"),
            variable[0][0].get("name") or variable[0][0].tag.partition("}")[2],
            start_of(variable, "simpleValue", "value"),
        )
        for group in root.find(".//{*}interface")
        for variable in group
    ]
    return root.find(".//{*}pou").get("name"), variables, {"Logic": root.find(".//{*}ST")[0].text}


def start_of(element, tag, attribute):
    found = element.find(f".//{{*}}{tag}")
    return None if found is None else found.get(attribute)


class FunctionBlock:
    """Names ignore case, and values of two types never mix. Comparing a NaN stops it, as in TwinCAT."""

    def __init__(self, text, dialect="st", *, tested=None, traps_nan=True):
        self.name, variables, routines = declared(text, dialect)
        self.dialect, self.traps_nan = dialect, traps_nan
        self.values, self.types, self.sections = {}, {}, {}
        for section, name, kind, start in variables:
            assert re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name)
            assert len(name) <= (40 if dialect == "l5x" else 125)
            assert name.lower() not in [*self.values, *RESERVED.get(dialect, RESERVED["st"]).split()]
            assert kind in TYPES or kind == tested.name
            self.values[name.lower()] = TYPES[kind](float(start or 0)) if kind in TYPES else tested
            self.types[name.lower()], self.sections[name.lower()] = kind, section
        self.routines = {}
        for name, body in routines.items():
            self._tokens = ["END", *filter(None, TOKEN.findall(body)[::-1])]
            self.routines[name] = self._statements()
            assert self._tokens == ["END"]

    def __call__(self, **inputs):
        for name, value in inputs.items():
            assert self.sections[name] == "VAR_INPUT"
            self.values[name] = TYPES[self.types[name]](value)
        self.routines["Logic"]()
        return self.values

    def _take(self, *wanted):
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def _expect(self, *wanted):
        for word in wanted:
            assert self._tokens.pop() == word

    def _statements(self):
        steps = []
        while not self._tokens[-1].startswith(("END", "ELS")):
            steps.append(self._statement())
            self._expect(";")
        assert steps
        return lambda: [step() for step in steps]

    def _statement(self):
        if self._take("IF"):
            return self._choice()
        if self._take("WHILE"):
            return self._while()
        return self._for() if self._take("FOR") else self._simple()

    def _choice(self):
        branches = []
        while not branches or self._take("ELSIF"):
            holds = self._typed("BOOL")
            self._expect("THEN")
            branches.append((holds, self._statements()))
        branches.append((lambda: True, self._statements() if self._take("ELSE") else list))
        self._expect("END_IF")
        return lambda: next(run for holds, run in branches if holds())()

    def _while(self):
        holds = self._typed("BOOL")
        self._expect("DO")
        body = self._statements()
        self._expect("END_WHILE")
        return lambda: [body() for _ in iter(holds, False)]

    def _for(self):
        values, name, _ = self._variable(self._tokens.pop())
        self._expect(":=")
        first, _, last, _ = self._typed("DINT"), self._expect("TO"), self._typed("DINT"), self._expect("DO")
        body = self._statements()
        self._expect("END_FOR")

        def run():
            with contextlib.suppress(ExitLoop):
                for values[name] in range(first(), last() + 1):
                    body()

        return run

    def _simple(self):
        word = self._tokens.pop()
        if word == "EXIT":
            return leave
        if self._take("("):
            return self._call(word)
        values, name, kind = self._variable(word)
        assert values is not self.values or self.sections[name] in ("VAR", "VAR_OUTPUT")
        self._expect(":=")
        value = self._typed(kind)
        return lambda: values.__setitem__(name, value())

    def _call(self, word):
        if word == "COP" and self.dialect == "l5x":
            source, _, (values, name, _) = (
                self._typed("REAL"),
                self._expect(","),
                self._variable(self._tokens.pop()),
            )
            self._expect(",", "1", ")")
            return lambda: values.__setitem__(name, int(source().view(np.int32)))
        values, name, kind = self._variable(self._tokens.pop() if self.dialect == "l5x" else word)
        assert self.dialect != "l5x" or word == kind
        block, arguments = values[name], {}
        while not self._take(")"):
            parameter = self._tokens.pop().lower()
            self._expect(":=")
            arguments[parameter] = self._typed(block.types[parameter])
            self._take(",")
        return lambda: block(**{parameter: value() for parameter, value in arguments.items()})

    def _variable(self, word):
        assert word.startswith("#") == (self.dialect == "scl"), word
        *owner, name = word.lower().removeprefix("#").split(".")
        block = self.values[owner[0]] if owner else self
        assert block is self or block.sections[name] in ("VAR_INPUT", "VAR_OUTPUT")
        return block.values, name, block.types[name]

    def _typed(self, wanted):
        if wanted == "BOOL" and self.dialect == "l5x" and self._tokens[-2:] in ([";", "0"], [";", "1"]):
            truth = self._tokens.pop() == "1"
            return lambda: truth
        kind, value = self._expression()
        assert kind == wanted
        return value

    def _expression(self, level=0):
        if level == len(LEVELS):
            return self._term()
        kind, value = self._expression(level + 1)
        while sign := self._take(*LEVELS[level]):
            other_kind, other = self._expression(level + 1)
            assert kind == other_kind
            assert level > 2 or kind in ("BOOL", "DINT" if self.dialect == "l5x" else "DWORD")
            kind, value = "BOOL" if level in (3, 4) else kind, self._operation(sign, kind, value, other)
        return kind, value

    def _operation(self, sign, kind, left, right):
        function = OPERATORS[sign]

        def on_whole():
            one, other = left(), right()
            assert sign != "/" or (one >= 0 and other > 0)
            assert -(2**31) <= function(one, other) < 2**31
            return function(one, other)

        def on_reals():
            result = function(self._operand(left()), self._operand(right()))
            return bool(result) if isinstance(result, np.bool_) else result

        return on_reals if kind == "REAL" else on_whole

    def _operand(self, number):
        assert number == number or not self.traps_nan
        return np.float32(0) if self.dialect in ("scl", "l5x") and abs(number) < SMALLEST_NORMAL else number

    def _term(self):
        word, is_logix = self._tokens.pop(), self.dialect == "l5x"
        if word == "NOT":
            kind, value = self._term()
            assert kind == "BOOL"
            return kind, lambda: not value()
        if word == "(" or self._take("("):
            kind, value = self._expression()
            self._expect(")")
            return (kind, value) if word == "(" else self._function(word, kind, value)
        word = word + self._tokens.pop() if word == "-" else word
        if word in ("TRUE", "FALSE") and not is_logix:
            kind, constant = "BOOL", word == "TRUE"
        elif word.startswith("16#"):
            kind, constant = "DINT" if is_logix else "DWORD", int(word[3:], 16)
        elif re.fullmatch(r"-?\d+", word):
            kind, constant = "DINT", int(word)
            assert abs(constant) < 2**31
        elif re.fullmatch("REAL#" * (not is_logix) + r"-?\d+\.\d+(E[-+]\d+)?", word):
            kind, constant = "REAL", np.float32(word.removeprefix("REAL#"))
            assert constant == self._operand(constant)
        else:
            values, name, kind = self._variable(word)
            return kind, lambda: values[name]
        return kind, lambda: constant

    def _function(self, name, kind, value):
        def truncated():
            assert abs(self._operand(value())) < 2**31
            return int(value())

        functions = {("TRUNC", "REAL"): ("DINT", truncated)}
        if self.dialect == "scl":
            functions["REAL_TO_DWORD", "REAL"] = "DWORD", lambda: int(value().view(np.int32))
            functions["DWORD_TO_DINT", "DWORD"] = "DINT", value
        return functions[name, kind]


def leave():
    raise ExitLoop
