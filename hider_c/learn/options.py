"""Every setting of every learner, declared once."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, structs

from hider_c.errors import InputError, printable
from hider_c.learn.registry import LEARNERS, RULE_LEARNERS, Learner
from hider_c.table.schema import Label, Record

Preset = Literal["default", "paper"]
Selection = Literal["roulette", "tournament"]
Cuts = Literal["usd", "equal-width", "equal-frequency", "chimerge", "statdisc", "fayyad-irani", "1r"]
Coding = Literal["binary", "real", "hybrid", "indexed"]
ClassWeight = Literal["balanced"] | dict[Label, float] | None

Share = Annotated[float, Meta(ge=0, le=1)]

_LIMITS = ("start", "high", "low", "min_rows", "no_negation")
_OF_DEFAULT_PRESET = (*_LIMITS, "pairs", "effort", "simplicity")
_OF_PAPER_PRESET = (
    "population",
    "generations",
    "copy_share",
    "mutation",
    "extreme_mutation",
    "fpe",
    "penalty",
    "error_coefficient",
    "selection",
    "evaluation",
)


class Options(Record, frozen=True):
    """How to learn. The Python interface's page in the manual describes each setting.

    ``pinned`` and ``start`` are each a ``RuleList``: one whose pinned rules come first, and one to start
    from.
    """

    learner: str = "hider"
    preset: Preset = "default"
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    max_rules: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    max_conditions: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    class_weight: Any = None
    signals: Literal["auto", "none"] = "auto"
    derive: tuple[str, ...] = ()
    pinned: Any = None

    # The default preset.
    start: Any = None
    high: tuple[str, ...] = ()
    low: tuple[str, ...] = ()
    min_rows: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    no_negation: bool = False
    pairs: Literal["auto", "none"] = "auto"
    effort: Annotated[float, Meta(gt=0, le=1000)] = 1.0
    simplicity: Annotated[float, Meta(gt=0, le=1e6)] = 1.0

    # The paper preset and COGITO. None stands for that learner's published value.
    population: Annotated[int, Meta(ge=2, le=100_000)] | None = None
    generations: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    copy_share: Share = 0.2
    mutation: Share = 0.5
    extreme_mutation: Share = 0.05
    fpe: Share = 0.05
    penalty: Annotated[float, Meta(ge=0, le=1e6)] = 1.0
    error_coefficient: Share = 0.0
    selection: Selection = "roulette"
    evaluation: Literal["ees", "scan"] = "ees"
    cuts: Cuts | None = None
    coding: Coding | None = None

    def __post_init__(self) -> None:
        if self.learner not in RULE_LEARNERS:
            raise InputError(f"learner must be one of {', '.join(RULE_LEARNERS)}")
        if not self.is_default_preset and any(getattr(self, name) for name in _LIMITS):
            raise InputError("only HIDER's default preset takes from, high, low, min_rows and no_negation")
        if not self.registered.keeps_limits and (self.max_rules, self.max_conditions) != (None, None):
            raise InputError(
                f"{self.learner} cannot keep to max_rules or max_conditions; hider and cogito can"
            )

    @property
    def registered(self) -> Learner:
        return LEARNERS["hider-paper" if (self.learner, self.preset) == ("hider", "paper") else self.learner]

    @property
    def is_default_preset(self) -> bool:
        return self.registered is LEARNERS["hider"]

    def recorded(self) -> dict[str, Any]:
        """Give the settings as a model file has them. Class weights and rules have their own fields."""
        way = self.class_weight if isinstance(self.class_weight, str) else None
        settings = structs.asdict(self) | {"start": self.start and self.start.sha256, "class_weight": way}
        return {
            name: value
            for name, value in settings.items()
            if name != "pinned"
            and (value or name not in (*_LIMITS, "class_weight", "derive", "cuts", "coding"))
        }

    @classmethod
    def of_flags(cls, **settings: object) -> Options:
        """Build options from the flags that were given. One that would have no effect is an error."""
        for name, value in settings.items():
            try:
                cls.checked(**{name: value})
            except InputError as error:
                raise InputError(f"{_flag(name)}: {error}\n  See: hider train --help") from error
        options = cls.checked(**settings)
        is_published = options.registered.keeps_limits and not options.is_default_preset
        for names, applies, learners in (
            (_OF_DEFAULT_PRESET, options.is_default_preset, "HIDER's default preset"),
            (_OF_PAPER_PRESET, is_published, "--preset paper and --learner cogito"),
            (("cuts",), options.registered is LEARNERS["hider-paper"], "--preset paper"),
            (("coding",), options.learner == "cogito", "--learner cogito"),
        ):
            if not applies and (idle := [name for name in names if name in settings]):
                raise InputError(f"{_flag(idle[0])} only has a meaning for {learners}. Leave it out.")
        return options

    @classmethod
    def checked(cls, **settings: object) -> Options:
        """Build options from a user's values, naming the one that is wrong."""
        plain = {
            name: given.item() if isinstance(given, np.generic) else given for name, given in settings.items()
        }
        for name in ("derive", "high", "low"):
            if isinstance(given := plain.get(name, ()), str | None):
                plain[name] = () if given is None else (given,)
        try:
            options = msgspec.convert(plain, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"bad option: {printable(error).replace('$.', '')}.") from error
        weights = options.class_weight
        if isinstance(weights, dict):
            if all(
                isinstance(weight, int | float | np.number) and 0 <= weight <= 1e100
                for weight in weights.values()
            ):
                return options
        elif weights is None or (isinstance(weights, str) and weights == "balanced"):
            return options
        raise InputError(
            'bad option: class_weight must be "balanced", or a weight from 0 to 1e100 for each class.'
        )


SETTING_NAMES = tuple(name for name in Options.__struct_fields__ if name not in ("pinned", "start"))


def _flag(field: str) -> str:
    return "--from" if field == "start" else "--" + field.replace("_", "-")
