"""Formats that declare their columns: ARFF, KEEL and C4.5."""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, get_args

from hider_c.errors import InputError, quoted
from hider_c.readers.formats.delimited import after_lines, blocks_of
from hider_c.readers.formats.layout import Layout, Row, first_rows
from hider_c.readers.formats.streams import lines_of
from hider_c.readers.source import Source, check_width
from hider_c.table.schema import DateOrder

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ARFF_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\b", re.IGNORECASE)
_ARFF_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(\S.*)")
# A quote opens only at the start of a value, so that 5' and O'Neil are plain text.
_ARFF_VALUE = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%|$)")
_ARFF_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s,%]++")
_ARFF_MARKS = re.compile(r"""['"%{]""")
_ARFF_WEIGHT = re.compile(r",\s*+\{\s*+[\d.]++\s*+\}$")
_ARFF_NUMBERS = ("numeric", "real", "integer")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_C45_KINDS = ("continuous", "date", "time", "timestamp", "ignore", "label")
_C45_COMMENT = re.compile(r"(?<!\\)\|.*")
_C45_ATTRIBUTE = re.compile(r"((?:[^:\\]++|\\.)++):\s*+(\S.*)")


class Attribute(NamedTuple):
    """A declared column. A sparse row leaves out each value that is the ``default``."""

    name: str
    is_categorical: bool
    is_used: bool = True
    default: str = "0"
    date_order: DateOrder | None = None


def is_arff(head: bytes) -> bool:
    return bool(_ARFF_START.match(head))


def read_arff(blocks: Iterator[bytes]) -> Source:
    """Read ARFF, or KEEL's dialect of it."""
    seen, number = list[bytes](), 0

    def remembered() -> Iterator[bytes]:
        for block in blocks:
            seen.append(block)
            yield block

    stripped = ((number, line.strip()) for number, line in enumerate(lines_of(remembered()), start=1))
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes: list[Attribute] = []
    roles: dict[str, set[str]] = {}
    # A declaration may run over several lines.
    declarations: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if line.startswith("@") or not declarations or declarations[-1][1][0].lower().startswith("@relation"):
            declarations.append((number, []))
            check_width(len(declarations) - 4)
        declarations[-1][1].append(line)
        if line.lower().startswith("@data"):
            break
    first_line, texts = number + 1, chain([after_lines(b"".join(seen), number)], blocks)
    for number, line in ((number, " ".join(parts)) for number, parts in declarations):
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_arff_attribute(number, rest))
            check_width(len(attributes))
        elif keyword in ("@input", "@output"):
            roles[keyword] = set(map(_unquoted, _arff_values(number, rest)))
        elif keyword != "@relation":
            raise InputError(
                f"line {number}: expected @attribute or @data, not {quoted(line)}. Mend the line."
            )
    if not attributes:
        raise InputError("no @attribute line names a column. Add one for each.")
    inputs = roles.get("@input", {attribute.name for attribute in attributes} - roles.get("@output", set()))
    attributes = [attribute._replace(is_used=attribute.name in inputs) for attribute in attributes]

    def cells(number: int, line: str) -> list[str]:
        return [""] if (line := line.strip()).startswith("%") else _arff_row(number, line, attributes) or [""]

    return _source(
        attributes, texts, first_line, cells, lambda text: None if _has_any(text, b"'\"%{") else text
    )


def c45_files(path: Path) -> tuple[Path, Path | None]:
    """Return the file with the rows, and the file that names their columns if there is one."""
    data, names = (".DATA", ".NAMES") if path.suffix.isupper() else (".data", ".names")
    if path.suffix == names:
        return path.with_suffix(data), path
    if path.suffix.lower() in (".data", ".test") and path.with_suffix(names).is_file():
        return path, path.with_suffix(names)
    return path, None


def c45_attributes(description: str) -> list[Attribute]:
    """Read a names file. One that is only prose, as many are, gives no attributes."""
    lines = [line for raw in description.splitlines() if (line := _C45_COMMENT.sub("", raw).strip())]
    text = re.sub(r"(?<=[,:])\n", " ", "\n".join(lines))
    entries = [entry for raw in re.split(r"(?<!\\)\.(?:\s+|$)|\n", text) if (entry := raw.strip())]
    attributes = []
    # From the end, since free text may come first.
    while entries and (match := _C45_ATTRIBUTE.fullmatch(entries[-1])):
        kind = match[2].lower()
        is_categorical = kind not in _C45_KINDS
        # Prose has colons too. A lone value with a space in it counts only after the list of classes.
        if (
            " " in kind
            and "," not in kind
            and not kind.startswith("discrete")
            and (":" in entries[0] or "," not in entries[0])
        ):
            break
        attributes.append(
            Attribute(_unescaped(match[1].strip()), is_categorical, kind not in ("ignore", "label"))
        )
        entries.pop()
    attributes.reverse()
    names = [attribute.name for attribute in attributes]
    # The entry before the attributes lists the classes, or else names the attribute that holds them.
    if not attributes or not entries or entries[-1] in names:
        return attributes if entries else []
    return [*attributes, Attribute("class", is_categorical=True)] if "," in entries[-1] else []


def read_c45(attributes: list[Attribute], blocks: Iterator[bytes]) -> Source:
    def cells(_: int, line: str) -> list[str]:
        line = _C45_COMMENT.sub("", line).strip().removesuffix(".")
        return list(map(_unescaped, re.split(r"(?<!\\),", line))) if "\\" in line else line.split(",")

    def plain(text: bytes) -> bytes | None:
        if _has_any(text, b'|\\"\t') or b" \n" in text or b" \r" in text:
            return None
        return text.replace(b".\n", b"\n").replace(b".\r", b"\r")

    return _source(attributes, blocks, 1, cells, plain)


def _has_any(text: bytes, marks: bytes) -> bool:
    return any(mark in text for mark in marks)


def _source(
    attributes: list[Attribute],
    texts: Iterator[bytes],
    first_line: int,
    cells: Callable[[int, str], list[str]],
    plain: Callable[[bytes], bytes | None],
) -> Source:
    def rows_of(text: bytes, _: object, number: int) -> Generator[Row, None, int]:
        for line in lines_of([text]):
            number += 1
            yield number, cells(number, line)
        return number

    head = b"".join(islice(texts, 2))
    names, rows = (
        [attribute.name for attribute in attributes],
        first_rows(rows_of(head, None, first_line - 1)),
    )
    layout = Layout(names, rows, first_line=first_line)
    blocks = blocks_of(
        chain([head], texts), ",", layout, rows_of, lambda text: plain(text) if len(names) > 1 else None
    )
    return replace(
        layout.source(blocks, "."),
        declared_categorical={
            index for index, attribute in enumerate(attributes) if attribute.is_categorical
        },
        declared_unused={index for index, attribute in enumerate(attributes) if not attribute.is_used},
        date_order=next((attribute.date_order for attribute in attributes if attribute.date_order), None),
    )


def _arff_attribute(number: int, text: str) -> Attribute:
    if match := _ARFF_ATTRIBUTE.fullmatch(text):
        name, kind = _unquoted(match[1]), match[2]
        if kind.startswith("{"):
            return Attribute(
                name, True, default=_unquoted(_arff_values(number, kind[1:].rpartition("}")[0])[0])
            )
        if kind.lower().startswith((*_ARFF_NUMBERS, "string", "date")):
            # A date's pattern is Java's, in which M is the month.
            order = (
                "".join(dict.fromkeys(re.findall("[dMy]", kind[4:]))).lower()
                if kind.lower().startswith("date")
                else ""
            )
            known = [known for known in get_args(DateOrder) if known == order]
            return Attribute(name, kind.lower().startswith("string"), date_order=next(iter(known), None))
    raise InputError(
        f"line {number}: cannot read the attribute {quoted(text)}.\n"
        "  Give its name and then numeric, string, date or {a, b}. A name with spaces needs quotes."
    )


def _arff_row(number: int, line: str, attributes: list[Attribute]) -> list[str]:
    if not _ARFF_MARKS.search(line):
        return line.split("," if "," in line else None)
    if _ARFF_WEIGHT.search(line):
        raise InputError(f"line {number}: row weights such as {{2}} are not read. Remove them.")
    if not line.startswith("{"):
        # Spaces and tabs part values as commas do.
        values = [word for word in _ARFF_WORD.findall(line) if not word.startswith("%")]
        is_spaced = len(values) == len(attributes) and all(
            re.fullmatch(rf"{_QUOTED}|[^'\"].*", word) for word in values
        )
        return list(map(_unquoted, values if is_spaced else _arff_values(number, line)))
    cells = [attribute.default for attribute in attributes]
    for pair in filter(None, _arff_values(number, line[1:].rpartition("}")[0] if "}" in line else "?")):
        index, value = [*pair.split(maxsplit=1), ""][:2]
        if not (re.fullmatch(r"[0-9]{1,9}", index) and int(index) < len(cells) and value):
            raise InputError(
                f"line {number}: a sparse row is {{index value, ...}}, with indexes from 0 to "
                f"{len(cells) - 1}. Mend the row."
            )
        cells[int(index)] = _unquoted(value)
    return cells


def _arff_values(number: int, text: str) -> list[str]:
    values = []
    for match in _ARFF_VALUE.finditer(text):
        value = match[1].strip()
        if value.startswith(("'", '"')) and not re.fullmatch(_QUOTED, value):
            raise InputError(
                f"line {number}: the quote in {quoted(value)} does not end with the value. Mend it."
            )
        values.append(value)
        if match[2] != ",":
            break
    return values


def _unquoted(value: str) -> str:
    return _unescaped(value[1:-1]) if value.startswith(("'", '"')) else value


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text) if "\\" in text else text
