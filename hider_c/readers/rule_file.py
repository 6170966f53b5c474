"""The text of a file of rules."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hider_c import limits
from hider_c.errors import InputError
from hider_c.files import StrPath
from hider_c.readers.formats.streams import text_blocks
from hider_c.readers.grids import named_errors


class RuleText(NamedTuple):
    source: Path | None
    text: str


def rule_text(given: StrPath) -> RuleText:
    """Take a path, or the rules themselves."""
    if not isinstance(given, str | os.PathLike):
        raise InputError("rules takes the path of a file of rules, or their text, such as str(result.rules).")
    if isinstance(given, str) and re.search(
        r"(?is)\bif\s.*([<>={\u2264\u2265]|\sis\s).*\sthen\s|\n", given[:1000]
    ):
        return RuleText(None, given)
    with named_errors(path := Path(given)), path.open("rb") as stream:
        content = bytearray()
        for block in text_blocks(stream, None, []):
            content += block
            if len(content) > limits.MAX_RULES_BYTES:
                raise InputError(f"a file of rules may have up to {limits.MAX_RULES_BYTES // 2**20} MiB.")
        if not content.strip():
            raise InputError('this file is empty. To pin no rules, write a remark in it, such as "# none".')
        return RuleText(path, content.decode())
