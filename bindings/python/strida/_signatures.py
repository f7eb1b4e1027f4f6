"""What `inspect.signature` gives for a compiled function, read from the line that its documentation starts with."""

import ast
import re
from inspect import Parameter, Signature
from typing import Any


def _parse(parameters: str, defaults: tuple[object, ...] = ()) -> Signature:
    # nanobind leaves a numbered gap for each default value.
    source = re.sub(r"\\=?(\d+)", r"defaults[\1]", parameters)
    definition = ast.parse(f"def function{source}: ...").body[0]
    assert isinstance(definition, ast.FunctionDef)
    arguments = definition.args

    def value(node: ast.expr | None) -> object:
        if isinstance(node, ast.Subscript):
            return defaults[ast.literal_eval(node.slice)]
        return Parameter.empty if node is None else ast.literal_eval(node)

    positional: list[tuple[ast.arg, Any]] = [(name, Parameter.POSITIONAL_ONLY) for name in arguments.posonlyargs]
    positional += [(name, Parameter.POSITIONAL_OR_KEYWORD) for name in arguments.args]
    values = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    found = [
        Parameter(name.arg, kind, default=value(node)) for (name, kind), node in zip(positional, values, strict=True)
    ]
    if arguments.vararg:
        found.append(Parameter(arguments.vararg.arg, Parameter.VAR_POSITIONAL))
    for name, node in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        found.append(Parameter(name.arg, Parameter.KEYWORD_ONLY, default=value(node)))
    if arguments.kwarg:
        found.append(Parameter(arguments.kwarg.arg, Parameter.VAR_KEYWORD))
    return Signature(found)


def signature_of(function: Any) -> Signature:
    """The first overload's, without annotations, which the stubs have."""
    if hasattr(function, "__func__"):
        return Signature(list(signature_of(function.__func__).parameters.values())[1:])
    if hasattr(function, "__nb_signature__"):
        line, _, defaults = function.__nb_signature__[0]
    else:
        line, defaults = function.__doc__.partition("\n")[0], None
    return _parse(line[line.index("(") :], defaults or ())
