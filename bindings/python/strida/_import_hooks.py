"""Runs a function once another library has been imported, whether that was before Strida or is yet to come."""

import importlib
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_waiting: dict[str, Callable[[], None]] = {}


def _notify(name: str) -> None:
    action = _waiting.pop(name, None)
    try:
        if action is not None:
            action()
    except Exception as error:
        # A release that Strida does not know must still import, for the programs that do not use the two together.
        warnings.warn(f"Strida could not register its arrays with {name}: {error!r}", stacklevel=2)


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _notify(self._spec.name)


class _Finder:
    """Leaves the finding to the other finders."""

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        for finder in sys.meta_path:
            spec = None if finder is self or not hasattr(finder, "find_spec") else finder.find_spec(name, path, target)
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


_FINDER = _Finder()


def after_import(name: str, action: Callable[[], None]) -> None:
    """Calls `action` as soon as the module `name` is imported, which this does not bring about."""
    _waiting[name] = action
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    if sys.modules.get(name) is not None:
        # Another thread may be halfway through it.
        importlib.import_module(name)
        _notify(name)
