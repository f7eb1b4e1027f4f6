"""Nests of lists, tuples and dicts, taken apart into their leaves and put together again. None has no leaves."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    if tree is None:
        return None
    if isinstance(tree, dict):
        branches = {key: map_leaves(function, branch) for key, branch in tree.items()}
        return defaultdict(tree.default_factory, branches) if isinstance(tree, defaultdict) else type(tree)(branches)
    if isinstance(tree, list | tuple):
        items = [map_leaves(function, branch) for branch in tree]
        return getattr(tree, "_make", type(tree))(items)
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, tree)
    return found


def with_leaves(tree: Any, replacements: Iterable[Any]) -> Any:
    remaining = iter(replacements)
    return map_leaves(lambda _: next(remaining), tree)


def matching_leaves(name: str, tree: Any, other: Any) -> list[Any]:
    """What `other` has in the place of each leaf of `tree`. None in `other` stands for None in all such places."""
    if other is None:
        return [None] * len(leaves(tree))
    if tree is None:
        return []
    if isinstance(tree, dict):
        if not isinstance(other, dict) or other.keys() != tree.keys():
            raise TypeError(f"{name}: expected a dict with the keys {list(tree)}, but got {_outline(other)}")
        return [leaf for key, branch in tree.items() for leaf in matching_leaves(name, branch, other[key])]
    if isinstance(tree, list | tuple):
        if not isinstance(other, list | tuple) or len(other) != len(tree):
            raise TypeError(f"{name}: expected a sequence of {len(tree)}, but got {_outline(other)}")
        return [leaf for pair in zip(tree, other, strict=True) for leaf in matching_leaves(name, *pair)]
    return [other]


def _outline(tree: Any) -> str:
    if isinstance(tree, dict):
        return f"a dict with the keys {list(tree)}"
    return f"a sequence of {len(tree)}" if isinstance(tree, list | tuple) else type(tree).__name__
