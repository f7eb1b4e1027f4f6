"""N-dimensional arrays with NumPy's meaning, fused automatically, on the CPU and NVIDIA GPUs.

>>> import strida
>>> x = strida.linspace(0, 1, 1_000_000, device="cpu")
>>> y = strida.sum((x - 0.5) ** 2)  # one pass over memory, with no temporary
>>> f"{y:.1f}"
'83333.5'
"""

import importlib as _importlib
import typing as _typing

from numpy import False_ as False_
from numpy import True_ as True_
from numpy import base_repr as base_repr
from numpy import binary_repr as binary_repr
from numpy import dtype as dtype
from numpy import dtypes as dtypes
from numpy import e as e
from numpy import errstate as errstate
from numpy import euler_gamma as euler_gamma
from numpy import format_float_positional as format_float_positional
from numpy import format_float_scientific as format_float_scientific
from numpy import geterr as geterr
from numpy import index_exp as index_exp
from numpy import inf as inf
from numpy import iterable as iterable
from numpy import little_endian as little_endian
from numpy import nan as nan
from numpy import ndindex as ndindex
from numpy import newaxis as newaxis
from numpy import pi as pi
from numpy import s_ as s_
from numpy import seterr as seterr

from strida import _core, _dask, _inspection, _numpy_dispatch, _numpy_functions, _pickling
from strida import cuda as cuda
from strida import distance as distance
from strida import exceptions as exceptions
from strida import lib as lib
from strida import linalg as linalg
from strida import nn as nn
from strida import random as random
from strida import special as special
from strida._attributes import flatiter as flatiter
from strida._autodiff import *  # noqa: F403
from strida._borrow import borrow as borrow
from strida._construction import *  # noqa: F403
from strida._core import *  # noqa: F403
from strida._dtypes import *  # noqa: F403
from strida._files import *  # noqa: F403
from strida._functional import *  # noqa: F403
from strida._numpy_names import *  # noqa: F403
from strida._poly1d import poly1d as poly1d
from strida._printing import *  # noqa: F403
from strida._questions import *  # noqa: F403
from strida._scalar_types import *  # noqa: F403
from strida._text_files import *  # noqa: F403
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
_pickling.install()
_dask.install()

if _typing.TYPE_CHECKING:
    from strida import testing as testing
    from strida import typing as typing

    bfloat16: type[_typing.Any]
else:
    __all__ = sorted([name for name in globals() if not name.startswith("_")] + ["bfloat16"])

    def __getattr__(name: str) -> object:
        # Importing these would add tens of milliseconds to every start.
        if name in ("testing", "typing"):
            return _importlib.import_module(f"strida.{name}")
        if name == "bfloat16":
            import ml_dtypes

            return ml_dtypes.bfloat16
        raise AttributeError(f"module 'strida' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "testing", "typing", "__array_api_version__", "__array_namespace_info__", "__version__"]
