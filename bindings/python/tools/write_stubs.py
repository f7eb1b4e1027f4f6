"""Rewrites the generated parts of the package's stubs from the signatures in the built extension.

    PYTHONPATH=<build folder>/python python bindings/python/tools/write_stubs.py [--check]

Run it after adding or changing a binding. With `--check` it changes nothing, and fails if a file is out of date.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from strida import _core, _generator, distance, linalg, nn, special

PACKAGE = Path(__file__).parents[1] / "strida"
MARKER = "# Everything below is written by bindings/python/tools/write_stubs.py.\n"


def tidy(signature: str, defaults: tuple[object, ...] | None) -> str:
    # nanobind leaves a numbered gap for each default value.
    signature = re.sub(r"\\(\d+)", lambda gap: repr((defaults or ())[int(gap[1])]), signature)
    return signature.replace("strida._core.", "").replace("object | None", "object")


def declare(name: str, member: Any) -> Iterator[str]:
    """The lines for one member of the module or of a class, or none if it is declared above the marker."""
    if isinstance(member, _core.ufunc):
        yield f"{name}: ufunc"
    elif isinstance(member, property):
        getter: Any = member.fget
        result = tidy(getter.__nb_signature__[0][0], None).rpartition(" -> ")[2]
        yield from ("@property", f"def {name}(self) -> {result}:", f'    """{member.__doc__}"""')
    elif hasattr(member, "__nb_signature__") and not isinstance(member, type):
        for signature, doc, defaults in member.__nb_signature__:
            if len(member.__nb_signature__) > 1:
                yield "@overload"
            yield f"{tidy(signature, defaults)}:" + ("" if doc else " ...")
            if doc:
                yield f'    """{doc.splitlines()[0]}"""'
    elif isinstance(member, type) and member.__module__ == _core.__name__:
        yield from ("", f"class {name}:", f'    """{member.__doc__}"""', *declare_members(member, "    "), "")


def declare_members(owner: object, indent: str) -> Iterator[str]:
    for name, member in sorted(vars(owner).items()):
        yield from (indent + line if line else "" for line in declare(name, member))


def methods_of(kind: type) -> object:
    return SimpleNamespace(**{name: member for name, member in vars(kind).items() if not isinstance(member, property)})


def main() -> int:
    stubs = {
        "_core.pyi": [*declare_members(_core.Array, "    "), *declare_members(_core, "")],
        "_generator.pyi": [*declare_members(methods_of(_generator.Generator), "    ")],
        "distance.pyi": [*declare_members(distance, "")],
        "linalg.pyi": [*declare_members(linalg, "")],
        "nn.pyi": [*declare_members(nn, "")],
        "special.pyi": [*declare_members(special, "")],
    }
    for name, lines in stubs.items():
        stub = PACKAGE / name
        current = stub.read_text()
        wanted = current[: current.index(MARKER)] + MARKER + "\n".join(lines) + "\n"
        if "--check" in sys.argv and wanted != current:
            print(f"{stub} is out of date: run {__file__}", file=sys.stderr)
            return 1
        if wanted != current:
            stub.write_text(wanted)
    return 0


if __name__ == "__main__":
    sys.exit(main())
