"""How well two masks agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def iou(found: NDArray[Any], true: NDArray[Any]) -> float:
    """Intersection over union of two masks; 1 where both are empty."""
    union = np.count_nonzero(np.logical_or(found, true))
    return float(np.count_nonzero(np.logical_and(found, true)) / union) if union else 1.0
