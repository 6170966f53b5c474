"""Every setting of every learner, declared once."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

from hider_c.data.schema import Label, Record
from hider_c.errors import InputError, printable

Learner = Literal["hider", "cogito", "c45", "id3", "c45-rules"]
Preset = Literal["default", "paper"]
Selection = Literal["roulette", "tournament"]
ClassWeight = Literal["balanced"] | dict[Label, float] | None

Share = Annotated[float, Meta(ge=0, le=1)]


class Options(Record, frozen=True):
    """How to learn. The Python interface's page in the manual describes each setting."""

    learner: Learner = "hider"
    preset: Preset = "default"
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    max_rules: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    max_conditions: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    class_weight: Any = None

    # The default preset.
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

    def __post_init__(self) -> None:
        if self.learner not in ("hider", "cogito") and (self.max_rules, self.max_conditions) != (None, None):
            raise InputError(
                f"{self.learner} cannot keep to max_rules or max_conditions; hider and cogito can"
            )

    @classmethod
    def checked(cls, **settings: object) -> "Options":
        """Build options from a user's values, naming the one that is wrong."""
        plain = {
            name: each.item() if isinstance(each, np.generic) else each for name, each in settings.items()
        }
        try:
            options = msgspec.convert(plain, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"bad option: {printable(error).replace('$.', '')}.") from error
        weights = options.class_weight
        if isinstance(weights, dict):
            if all(
                isinstance(each, int | float | np.number) and 0 <= each <= 1e100 for each in weights.values()
            ):
                return options
        elif weights is None or (isinstance(weights, str) and weights == "balanced"):
            return options
        raise InputError(
            'bad option: class_weight must be "balanced", or a weight from 0 to 1e100 for each class.'
        )
