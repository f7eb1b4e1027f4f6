"""Writes the API reference under docs/reference, from the public headers and the built Python package.

    PYTHONPATH=<build folder>/python python scripts/write_reference.py [--check]

With `--check` it changes nothing, and fails if a page is out of date.
"""

import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import strida

ROOT = Path(__file__).parents[1]
NOTICE = "Written by `scripts/write_reference.py` from the source."
SUBMODULES = ["linalg", "random", "special", "distance", "nn", "cuda"]


def parameters_of(member: Any) -> str:
    if isinstance(member, strida.ufunc):
        return f"({', '.join(['x'] if member.nin == 1 else [f'x{i + 1}' for i in range(member.nin)])}, ...)"
    if inspect.isfunction(member) or (hasattr(member, "__nb_signature__") and not isinstance(member, type)):
        found = inspect.signature(member)
        plain = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
        return str(inspect.Signature(plain))
    return ""


def summary_of(member: Any) -> str:
    """The first line of the documentation that is a sentence, since a compiled function's starts with its signature."""
    if hasattr(member, "_fields"):
        return f"A named tuple of {', '.join(f'`{field}`' for field in member._fields)}."
    if member is strida.ufunc:
        return "The type of the elementwise functions."
    lines = (member.__doc__ if isinstance(member.__doc__, str) else "").splitlines()
    return next((line.strip() for line in lines if line.endswith(".")), "")


def python_entries(owner: Any, names: list[str]) -> Iterator[str]:
    from_numpy = []
    for name in sorted(names, key=str.lower):
        member = getattr(owner, name)
        if inspect.ismodule(member):
            continue
        origin = getattr(member, "__module__", None) or type(member).__module__
        if not isinstance(owner, type) and not origin.startswith(("strida", "nanobind")):
            from_numpy.append(f"`{name}`")
        elif getattr(owner, own_name := getattr(member, "__name__", name), None) is member and own_name != name:
            yield f"- `{name}`: another name for `{own_name}`."
        else:
            yield f"- `{name}{re.sub(r'^[(]self(, /)?(, )?', '(', parameters_of(member))}`: {summary_of(member)}"
    if from_numpy:
        yield f"\nConstants, dtypes and helpers that take no array, as in NumPy: {', '.join(from_numpy)}."


def python_page() -> Iterator[str]:
    yield f"# Python reference\n\n{NOTICE} [Python](../python.md) introduces it."
    sections: dict[str, Any] = {"strida": strida, "strida.Array": strida.Array}
    for name in SUBMODULES:
        sections[f"strida.{name}"] = getattr(strida, name)
    sections["strida.random.Generator"] = strida.random.Generator
    for title, owner in sections.items():
        yield f"\n## `{title}`\n"
        yield from python_entries(owner, [name for name in getattr(owner, "__all__", dir(owner)) if name[0] != "_"])


def cpp_entries(header: str) -> Iterator[str]:
    """Each documented declaration outside `detail`, and every exported function."""
    header = re.sub(r"namespace (strida::)?detail \{.*?\}  // namespace (strida::)?detail", "", header, flags=re.DOTALL)
    for comment, declaration in re.findall(
        r"^((?:///.*\n)*)([A-Za-z\[][^;{=(]*(?:\([^;]*?\)[^;{]*?)?)(?: =|;| \{)", header, re.MULTILINE
    ):
        text = " ".join(declaration.replace("STRIDA_API ", "").split())
        if text.startswith("namespace") or not (comment or "STRIDA_API" in declaration or text.startswith("struct")):
            continue
        if text.startswith("struct") and (
            body := re.search(re.escape(declaration) + r" \{\n(.*?)^\}", header, re.DOTALL | re.MULTILINE)
        ):
            members = re.findall(
                r"^  (?!return|using|friend)[\w:<>, *]+ (\w+)(?: = .*|\{.*\})?;$", body[1], re.MULTILINE
            )
            text += f" {{{', '.join(members)}}}" if members else ""
        summary = " ".join(line.removeprefix("/// ") for line in comment.splitlines() if line != "///")
        yield f"- `{text}`" + (f": {summary}" if summary else "")


def cpp_page() -> Iterator[str]:
    yield f"# C++ reference\n\n{NOTICE} [C++](../cpp.md) introduces it, and each header documents its options."
    for path in sorted((ROOT / "include" / "strida").glob("*.hpp")):
        header = path.read_text()
        if entries := list(cpp_entries(header)):
            purpose = " ".join(line[3:] for line in re.split(r"\n(?://\n|#)", header)[0].splitlines())
            namespace = re.search(r"^namespace ([\w:]+)", header, re.MULTILINE)
            link = f"[{path.name}](../../include/strida/{path.name})"
            yield f"\n## {link}, in `{namespace[1] if namespace else ''}`\n\n{purpose}\n"
            yield from entries


def main() -> int:
    for name, lines in {"python.md": python_page(), "cpp.md": cpp_page()}.items():
        page, wanted = ROOT / "docs" / "reference" / name, "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            page.parent.mkdir(exist_ok=True)
            page.write_text(wanted)
        elif page.read_text() != wanted:
            print(f"{page} is out of date: run {__file__}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
