import numpy as np
from numpy.typing import NDArray

KINDS: tuple[str, ...]
NONE: int
LIMIT: int

def count_ticks(
    elapsed: NDArray[np.uint32], period: int, max_gap: int, wait: int
) -> tuple[NDArray[np.int32], int]: ...
def to_whole(readings: NDArray[np.float32], shift: int) -> NDArray[np.int32]: ...
def to_float(whole: NDArray[np.int32], shift: int) -> NDArray[np.float32]: ...
def follow(
    readings: NDArray[np.int32],
    ticks: NDArray[np.int32],
    kinds: list[int],
    spans: list[int],
    states: NDArray[np.int32],
    rows: NDArray[np.intp] | None = ...,
    warm_ups: list[int] | None = ...,
) -> NDArray[np.int32]: ...
def count_still(
    readings: NDArray[np.float32], ticks: NDArray[np.int32], last: float, still: int
) -> tuple[NDArray[np.int32], float]: ...
def filter_alarms(
    answers: NDArray[np.int32],
    ticks: NDArray[np.int32],
    classes: NDArray[np.int32],
    is_normal: NDArray[np.uint8],
    debounce: int,
    off_delay: int,
    state: NDArray[np.int32],
) -> NDArray[np.int32]: ...
def subtract(whole: NDArray[np.int32], other: NDArray[np.int32], multiplier: int) -> None: ...
