"""Type aliases for NumPy arrays of any shape."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
BoolArray = NDArray[np.bool_]
IntArray = NDArray[np.integer]
PointArray = NDArray[np.complexfloating]  # x + iy, in metres
