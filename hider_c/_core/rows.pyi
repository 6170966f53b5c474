from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def random_words(count: int, state: int) -> NDArray[np.uint64]: ...
def survey(
    arrays: Sequence[NDArray[Any]],
    valid: NDArray[np.float32],
    labels: NDArray[np.int32],
    hashes: NDArray[np.uint64],
) -> NDArray[np.float32]: ...
def gather(
    arrays: Sequence[NDArray[Any]],
    n_rows: int,
    valid: NDArray[np.float32],
    rows: NDArray[np.intp],
    out: NDArray[np.float32],
) -> None: ...
