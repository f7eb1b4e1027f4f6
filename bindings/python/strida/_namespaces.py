"""The Array API namespace of an array that is not on the default device.

Code that is written for the standard makes helper arrays, such as `xp.arange(n)`, and often names no device. They
would land on the default one, and could not meet the data. So such an array's namespace is Strida as it would be if
the array's device were the default.
"""

import sys
from types import ModuleType
from typing import Any

from strida import _core
from strida._core import Device


class _PlacedFunction:
    """A function that runs with another default device. A ufunc's methods do too."""

    def __init__(self, function: Any, device: Device) -> None:
        self.__wrapped__ = function
        self.__doc__ = function.__doc__
        self._device = device

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _core._call_on(self._device, self.__wrapped__, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return _placed(getattr(self.__wrapped__, name), self._device)

    def __reduce__(self) -> tuple[Any, ...]:
        return _PlacedFunction, (self.__wrapped__, self._device)

    def __repr__(self) -> str:
        return f"<{self.__wrapped__.__name__} on {self._device}>"


class _PlacedModule(ModuleType):
    def __init__(self, module: ModuleType, device: Device) -> None:
        super().__init__(module.__name__, module.__doc__)
        self._module = module
        self._device = device

    def __getattr__(self, name: str) -> Any:
        member = _placed(getattr(self._module, name), self._device)
        setattr(self, name, member)
        return member

    def __dir__(self) -> list[str]:
        return dir(self._module)

    def __reduce__(self) -> tuple[Any, ...]:
        return placed_module, (self.__name__, self._device)

    def __repr__(self) -> str:
        return f"<module {self.__name__!r} on {self._device}>"


def _placed(member: Any, device: Device) -> Any:
    if isinstance(member, ModuleType):
        return placed_module(member.__name__, device) if member.__name__.startswith("strida") else member
    return _PlacedFunction(member, device) if callable(member) and not isinstance(member, type) else member


_modules: dict[tuple[str, Device], ModuleType] = {}


def placed_module(name: str, device: Device) -> ModuleType:
    """One of Strida's modules, with `device` as the default. Callers compare namespaces, so there is one of each."""
    return _modules.get((name, device)) or _modules.setdefault((name, device), _PlacedModule(sys.modules[name], device))
