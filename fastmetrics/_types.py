"""Names for the types that all parts share."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.signedinteger[Any]]
BoolArray = NDArray[np.bool_]
Numbers = NDArray[Any]  # of any dtype that the kernels read
Labels = NDArray[Any]  # classes or keys: numbers, times or Python objects

Data = object  # whatever holds a user's rows: an array, a list, a series, a frame or a tensor
Label = Hashable
Keywords = dict[str, Any]  # options as a user spelled them
Stored = dict[str, Any]  # lists, strings and numbers, as pickles hold them

NanPolicy = Literal["raise", "omit"]
ZeroActual = Literal["inf", "skip"]
ZeroDivision = Literal["warn"] | float
