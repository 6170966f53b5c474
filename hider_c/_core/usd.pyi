import numpy as np
from numpy.typing import NDArray

def usd(
    values: NDArray[np.float32], labels: NDArray[np.int32], repeats: NDArray[np.int32], n_classes: int
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.int32]]: ...
def choose_cuts(
    values: NDArray[np.float32],
    labels: NDArray[np.int32],
    class_sizes: NDArray[np.intp],
    budget: int,
    is_cut: NDArray[np.uint8],
) -> None: ...
