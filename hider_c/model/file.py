"""The model file: plain JSON with a format version."""

import codecs
import hashlib
import json
import re
from collections import Counter

import msgspec

from hider_c import limits
from hider_c.errors import InputError, printable, quoted
from hider_c.model.migration import from_version_1
from hider_c.model.rules import AlarmFilter, Rule, Training, inputs_of
from hider_c.table.schema import Record, Schema

FORMAT = "hider-c"
FORMAT_VERSION = 2

# A list of numbers reads best on one line. No JSON string holds a line end, so this matches in none.
_NUMBER_LIST = re.compile(rb"\[\n([-+\d.e,\s]++)\]")


class _Heading(msgspec.Struct):
    format: str
    format_version: int


class ModelFile(Record, frozen=True):
    format: str
    format_version: int
    rules: tuple[Rule, ...]
    schema: Schema
    training: Training
    alarm_filter: AlarmFilter | None = None


def encode(
    schema: Schema, rules: tuple[Rule, ...], training: Training, alarm_filter: AlarmFilter | None
) -> bytes:
    content = ModelFile(FORMAT, FORMAT_VERSION, rules, schema, training, alarm_filter)
    spread = msgspec.json.format(msgspec.json.encode(content), indent=2)
    return _NUMBER_LIST.sub(lambda found: b"[%s]" % b" ".join(found[1].split()), spread) + b"\n"


def rules_sha256(schema: Schema, rules: tuple[Rule, ...], alarm_filter: AlarmFilter | None) -> str:
    """Digest what decides the answers. Fields at their defaults are left out, so new ones change nothing."""
    return hashlib.sha256(msgspec.json.encode([rules, inputs_of(rules, schema), alarm_filter])).hexdigest()


def decode(content: bytes) -> ModelFile:
    if len(content) > limits.MAX_MODEL_BYTES:
        raise InputError(f"a model file may have at most {limits.MAX_MODEL_BYTES // 2**20} MiB.")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        # The heading comes first, so that a newer file is called newer and not damaged.
        heading = msgspec.json.decode(content, type=_Heading)
        if heading.format != FORMAT:
            raise InputError(f'field format: expected "{FORMAT}", so this is not a model file.')
        if heading.format_version not in (1, FORMAT_VERSION):
            raise InputError(
                f"field format_version: this release reads versions up to {FORMAT_VERSION}, not "
                f"{heading.format_version}.\n  If a newer release saved the file, upgrade hider-c."
            )
        if heading.format_version == 1:
            schema, rules, training = from_version_1(content)
            model = ModelFile(FORMAT, FORMAT_VERSION, rules, schema, training)
        else:
            model = msgspec.json.decode(content, type=ModelFile)
        json.loads(content, object_pairs_hook=_refuse_repeats)
    except (msgspec.DecodeError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"this is not a whole, valid model file: {printable(str(error)[:300])}.\n"
            "  Mend it, restore it from a copy or train again."
        ) from error
    return model


def _refuse_repeats(fields: list[tuple[str, object]]) -> None:
    """JSON readers keep the last of two equal keys, so a reviewer could read one and run the other."""
    if len(dict(fields)) < len(fields):
        repeated = Counter(name for name, _ in fields).most_common(1)[0][0]
        raise InputError(f"field {quoted(repeated)} is given twice in one object. Delete one of them.")
