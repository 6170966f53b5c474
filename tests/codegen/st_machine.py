"""Run a function block that blark has parsed. It knows only the little that an export needs."""

import operator

import blark
import numpy as np
from blark import transform as tree

OPERATORS = {
    "AND": operator.and_,
    "OR": operator.or_,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">=": operator.ge,
    "+": operator.add,
}
TYPES = {"BOOL": bool, "DINT": int, "REAL": np.float32}


class FunctionBlock:
    """Names ignore case, and values of two types never mix, as in IEC 61131-3."""

    def __init__(self, source):
        parsed = blark.parse_source_code(source)
        assert parsed.exception is None, parsed.exception
        (block,) = parsed.transform().items
        self.body, self.values, self.inputs, self.constants = block.body, {}, set(), set()
        for section in block.declarations:
            for declaration in section.items:
                (variable,) = declaration.variables
                name, (kind, _, start) = str(variable).lower(), str(declaration.init).partition(" := ")
                assert name not in self.values
                assert "__" not in name
                assert not name.endswith("_")
                self.values[name] = TYPES[kind](start or 0)
                if isinstance(section, tree.InputDeclarations):
                    self.inputs.add(name)
                elif section.attrs:
                    self.constants.add(name)

    def __call__(self, **inputs):
        assert set(inputs) == self.inputs
        self.values.update({name: type(self.values[name])(value) for name, value in inputs.items()})
        self._run(self.body)
        return self.values

    def _run(self, statements):
        """Return True on EXIT."""
        return any(map(self._execute, statements.statements))

    def _execute(self, node):
        match node:
            case tree.AssignmentStatement():
                (variable,) = node.variables
                self._assign(variable, self._value(node.expression))
            case tree.IfStatement():
                for clause in node, *node.else_ifs:
                    holds = self._value(clause.if_expression)
                    assert type(holds) is bool
                    if holds:
                        return self._run(clause.statements)
                return node.else_clause and self._run(node.else_clause.statements)
            case tree.ForStatement():
                for count in range(self._value(node.from_), self._value(node.to) + 1):
                    self._assign(node.control, count)
                    if self._run(node.statements):
                        break
            case tree.ExitStatement():
                return True
            case _:
                raise NotImplementedError(node)
        return False

    def _assign(self, variable, value):
        name = str(variable.name).lower()
        assert name not in self.inputs
        assert name not in self.constants
        assert type(value) is type(self.values[name])
        self.values[name] = value

    def _value(self, node):
        match node:
            case tree.SimpleVariable():
                return self.values[node.name.lower()]
            case tree.ParenthesizedExpression():
                return self._value(node.expr)
            case tree.BinaryOperation():
                left, right = self._value(node.left), self._value(node.right)
                assert type(left) is type(right)
                result = OPERATORS[node.op](left, right)
                return bool(result) if isinstance(result, np.bool_) else result
            case tree.UnaryOperation(op="NOT"):
                return not self._value(node.expr)
            case tree.Real(type_name="REAL") if "." in node.value:
                return np.float32(str(node.value))
            case tree.Integer() | tree.BitString() | tree.Boolean():
                text = str(node)
                return text == "TRUE" if text in ("TRUE", "FALSE") else int(text)
        raise NotImplementedError(repr(node))
