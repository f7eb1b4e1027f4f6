"""N-dimensional arrays with NumPy's meaning, fused automatically, on the CPU and NVIDIA GPUs.

>>> import strida
>>> x = strida.linspace(0, 1, 1_000_000, device="cpu")
>>> y = strida.sum((x - 0.5) ** 2)  # one pass over memory, with no temporary
>>> f"{y:.1f}"
'83333.5'
"""

import typing as _typing

from numpy import bool as bool
from numpy import bool_ as bool_
from numpy import complex64 as complex64
from numpy import complex128 as complex128
from numpy import dtype as dtype
from numpy import e as e
from numpy import float16 as float16
from numpy import float32 as float32
from numpy import float64 as float64
from numpy import inf as inf
from numpy import int8 as int8
from numpy import int16 as int16
from numpy import int32 as int32
from numpy import int64 as int64
from numpy import nan as nan
from numpy import newaxis as newaxis
from numpy import pi as pi
from numpy import uint8 as uint8
from numpy import uint16 as uint16
from numpy import uint32 as uint32
from numpy import uint64 as uint64

from strida import _core, _inspection, _numpy_dispatch, _numpy_functions
from strida import cuda as cuda
from strida import distance as distance
from strida import exceptions as exceptions
from strida import linalg as linalg
from strida import nn as nn
from strida import special as special
from strida import random as random
from strida._borrow import borrow as borrow
from strida._core import *  # noqa: F403
from strida._dtypes import *  # noqa: F403
from strida._numpy_names import *  # noqa: F403
from strida._unique import unique_all as unique_all
from strida._unique import unique_counts as unique_counts
from strida._unique import unique_inverse as unique_inverse
from strida.exceptions import AxisError as AxisError
from strida.exceptions import DeviceError as DeviceError
from strida.exceptions import Error as Error
from strida.exceptions import OutOfMemoryError as OutOfMemoryError

__version__: str = _core._version
__array_api_version__: str = _inspection.VERSION
__array_namespace_info__ = _inspection.namespace_info

_numpy_dispatch.install(globals())
_numpy_functions.install()

if _typing.TYPE_CHECKING:
    bfloat16: type[_typing.Any]
else:
    __all__ = sorted([name for name in globals() if not name.startswith("_")] + ["bfloat16"])

    def __getattr__(name: str) -> object:
        # Importing ml_dtypes would add tens of milliseconds to every start.
        if name == "bfloat16":
            import ml_dtypes

            return ml_dtypes.bfloat16
        raise AttributeError(f"module 'strida' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__array_api_version__", "__array_namespace_info__", "__version__"]
