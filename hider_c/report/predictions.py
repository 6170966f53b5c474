"""Predictions as CSV, in which a user's text stays text."""

import re
import string
from collections import Counter
from functools import cache

import numpy as np

from hider_c.errors import counted, listed, quoted
from hider_c.model.monitor import Monitor
from hider_c.model.rule_list import RuleList
from hider_c.model.rules import AlarmFilter
from hider_c.table.table import Table

# Control characters, line separators, and the marks that reverse the direction of text.
_CONTROLS = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_CONTROL = re.compile(f"[{_CONTROLS}]")
_FORMULA = re.compile(r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_HARMLESS = re.compile(r"[-+]+|[-+](\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?%?")
# A spreadsheet in another locale splits at semicolons, whatever the file meant.
_NEEDS_QUOTES = re.compile(r'[",;]|^\s|\s$')
_PLAIN_TIME_BYTES = f"{string.digits}{string.ascii_letters}-+:./ ".encode()


def cell(value: object) -> str:
    """Write one cell. What a spreadsheet would run as a formula gets a leading apostrophe."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value))
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


class PredictionWriter:
    """Turns the pieces of one table into CSV text, and counts as it goes."""

    def __init__(
        self, rules: RuleList, alarm_filter: AlarmFilter | None = None, *, guess: bool = False
    ) -> None:
        self.rules, self.guess = rules, guess
        self._monitor = Monitor(rules, alarm_filter, guess=guess)
        self.n_rows = 0
        self._names = list(rules.inputs.positions)
        self._n_failed = np.zeros(len(self._names), dtype=np.int64)
        self._has_heading = False
        self._line = cache(self._answer_line)

    def text(self, piece: Table) -> str:
        """Give a line for each row, after the heading if this is the first piece."""
        rule, failed_input = self._monitor.match(piece)
        # Rows have few different answers, so each is written out once and then looked up.
        lines = np.array([self._line(index, -1) for index in (*range(self.rules.n_rules), -1)], dtype=object)[
            rule
        ]
        if (failed := np.flatnonzero(failed_input >= 0)).size:
            lines[failed] = list(
                map(self._line, rule[failed].tolist(), failed_input[failed].tolist(), strict=True)
            )
            self._n_failed += np.bincount(failed_input[failed], minlength=len(self._names))
        parts = lines.tolist()
        heading = "prediction,rule,failed_input\n"
        if piece.time_texts is not None:
            heading = f"{cell(piece.schema.time)},{heading}"
            answers, parts = parts, [","] * (3 * piece.n_rows)
            parts[0::3], parts[2::3] = _time_cells(piece.time_texts.tolist()), answers
        if piece.files is not None:
            # The file comes last, so that the other columns are where they are for one file.
            heading = heading.replace("failed_input\n", "failed_input,file\n")
            ends = np.array([f",{cell(path)}\n" for path in piece.paths], dtype=object)[piece.files]
            parts = [line + end for line, end in zip("".join(parts).split("\n"), ends.tolist(), strict=False)]
        if self._has_heading:
            heading = ""
        self._has_heading = True
        self.n_rows += piece.n_rows
        return heading + "".join(parts)

    def notices(self) -> list[str]:
        """Say how many rows so far needed a failed input, and which."""
        failures = +Counter(dict(zip(self._names, self._n_failed.tolist(), strict=True)))
        causes = listed([f"{quoted(name)} ({count:,})" for name, count in failures.most_common()])
        outcome = "guessed" if self.guess else "undecided"
        return [
            f"{failures.total():,} of {counted(self.n_rows, 'row')} are {outcome} "
            f"for a failed input: {causes}."
        ] * bool(failures)

    def _answer_line(self, rule: int, failed_input: int) -> str:
        label = cell(self.rules.rules[rule].label) if rule >= 0 and (self.guess or failed_input < 0) else ""
        return f"{label},{rule + 1},{cell(self._names[failed_input]) if failed_input >= 0 else ''}\n"


def _time_cells(texts: list[str]) -> list[str]:
    """Check a whole column in a few passes over its bytes, because ordinary times need no guarding."""
    joined = "\n".join(["", *texts, ""]).encode(errors="replace")
    is_plain = (
        len(joined.translate(None, _PLAIN_TIME_BYTES)) == len(texts) + 1
        and joined.count(b"\n") == len(texts) + 1
    )
    if is_plain and not any(edge in joined for edge in (b"\n-", b"\n+", b"\n ", b" \n")):
        return texts
    return [cell(text) for text in texts]
