"""The rule for a NumPy call with Strida arrays that Strida cannot do: NumPy does it, if the arrays are on the CPU."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from strida import _core, exceptions
from strida._core import Array

# These have no meaning beyond their values, unlike a masked array, say.
PLAIN_ARRAYS = frozenset([Array, numpy.ndarray, numpy.memmap])


def replace_arrays(value: Any, replace: Callable[[Array], Any]) -> Any:
    """`value` with `replace` applied to each Strida array in its nested lists, tuples and dictionaries."""
    if type(value) in (list, tuple):
        return type(value)([replace_arrays(entry, replace) for entry in value])
    if type(value) is dict:
        return {key: replace_arrays(entry, replace) for key, entry in value.items()}
    return replace(value) if isinstance(value, Array) else value


def leave_to_numpy(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], refusal: TypeError | str
) -> Any:
    """Calls `function` with NumPy views in place of Strida arrays. `refusal` is why Strida did not take the call."""
    originals: dict[int, Array] = {}

    def view(x: Array) -> Any:
        # What stands for a scalar converts from any device, as it does to a Python number.
        if x.device != "cpu" and not _core._acts_as_scalar(x):
            raise exceptions.TypeError(
                f"{refusal if isinstance(refusal, TypeError) else f'{name}: {refusal}'}. NumPy cannot take over, "
                f"since an array is on {x.device}; copy it to the host with x.to_device('cpu')"
            )
        shared = numpy.asarray(x)
        originals[id(shared)] = x
        return shared

    host_args, host_kwargs = replace_arrays((tuple(args), kwargs), view)
    try:
        result = function(*host_args, **host_kwargs)
    except TypeError:
        if isinstance(refusal, exceptions.Error):
            raise refusal from None
        raise
    # An `out` comes back as the object that was given.
    if type(result) is tuple:
        return tuple([originals.get(id(part), part) for part in result])
    return originals.get(id(result), result)
