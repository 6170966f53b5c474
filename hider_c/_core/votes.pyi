import numpy as np
from numpy.typing import NDArray

def add_votes(
    nodes: NDArray[np.void],
    thresholds: NDArray[np.float32],
    shares: NDArray[np.float32],
    values: NDArray[np.float32],
    votes: NDArray[np.float32],
) -> None: ...
