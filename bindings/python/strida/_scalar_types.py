"""NumPy's scalar types, taught about Strida's arrays.

Each derives from NumPy's type of its name and equals it, so it means the same dtype to every library. But called on an
array or a list it gives a Strida array, and the 0-d results that stand for scalars are its instances.
"""

import builtins
from typing import TYPE_CHECKING, Any

import numpy

from strida import _core

# fmt: off
__all__ = [
    "bool", "bool_", "byte", "cdouble", "complex64", "complex128", "complexfloating", "csingle", "double", "float16",
    "float32", "float64", "floating", "generic", "half", "inexact", "int8", "int16", "int32", "int64", "int_", "intc",
    "integer", "intp", "long", "longlong", "number", "short", "signedinteger", "single", "ubyte", "uint", "uint8",
    "uint16", "uint32", "uint64", "uintc", "uintp", "ulong", "ulonglong", "unsignedinteger", "ushort",
]
# fmt: on

_PYTHON_NUMBERS = frozenset([int, float, complex])


class _ScalarType(type):
    _original: Any

    def __call__(cls, value: Any = 0, /, *more: Any) -> Any:
        if type(value) in _PYTHON_NUMBERS and not more:
            return cls._original(value)
        if _core._acts_as_scalar(value):
            return value.astype(cls._original)
        if isinstance(value, (_core.Array, list, tuple, range, numpy.ndarray)) and not more:
            return _core.array(value, cls._original)[()]
        return cls._original(value, *more)

    def __instancecheck__(cls, instance: Any) -> builtins.bool:
        if type(instance) is _core.Array:
            return _core._acts_as_scalar(instance) and issubclass(instance.dtype.type, cls._original)
        return isinstance(instance, cls._original)

    def __subclasscheck__(cls, subclass: type) -> builtins.bool:
        return issubclass(subclass, cls._original)

    def __eq__(cls, other: object) -> builtins.bool:
        return True if other is cls or other is cls._original else NotImplemented

    def __hash__(cls) -> int:
        return hash(cls._original)


def _derive_all() -> dict[str, type]:
    derived: dict[type, type] = {}
    for original in dict.fromkeys(getattr(numpy, name) for name in __all__):
        doc = f"NumPy's `{original.__name__}`, which also takes and recognises Strida's arrays."
        members = {"_original": original, "__doc__": doc, "__module__": "strida", "__slots__": ()}
        derived[original] = _ScalarType(original.__name__, (original,), members)
    return {name: derived[getattr(numpy, name)] for name in __all__}


if TYPE_CHECKING:
    from numpy import (
        bool,
        bool_,
        byte,
        cdouble,
        complex64,
        complex128,
        complexfloating,
        csingle,
        double,
        float16,
        float32,
        float64,
        floating,
        generic,
        half,
        inexact,
        int8,
        int16,
        int32,
        int64,
        int_,
        intc,
        integer,
        intp,
        long,
        longlong,
        number,
        short,
        signedinteger,
        single,
        ubyte,
        uint,
        uint8,
        uint16,
        uint32,
        uint64,
        uintc,
        uintp,
        ulong,
        ulonglong,
        unsignedinteger,
        ushort,
    )
else:
    globals().update(_derive_all())
