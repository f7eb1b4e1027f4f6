"""A compiler launcher that takes objects from a finished build, so that each test need not compile Strida again.

An object is taken only if its command and the contents of all that it read are the same, but for -Werror and for where
the sources and Python's packages lie. Anything else is compiled. ccache cannot do this, since pip builds in a new
folder each time and with its own copy of nanobind.
"""

import hashlib
import json
import os
import re
import shutil
import sys


def roots_in(arguments):
    """The folders that differ between builds, by name. Packages come first, since they may be inside the checkout."""
    roots = {}
    for argument in arguments:
        if match := re.match(r"(/.*/site-packages)/", argument):
            roots["<packages>"] = match[1]
    for argument in arguments:
        if argument.startswith("-I") and os.path.isdir(f"{argument[2:]}/strida"):
            roots.setdefault("<source>", os.path.dirname(argument[2:]))
    return roots


def portable(text, roots):
    for name, folder in roots.items():
        text = text.replace(folder, name)
    return text


def digest(path):
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


def record_path(index, arguments, roots):
    compiler, *options = arguments
    kept = [
        portable(option, roots)
        for before, option in zip(arguments, options, strict=False)
        if not {before, option} & {"-o", "-MT", "-MF"} and option not in ("-MD", "-Werror")
    ]
    return os.path.join(index, hashlib.sha256(repr([os.path.realpath(compiler), kept]).encode()).hexdigest())


def write_index(index, compilations):
    for compilation in compilations:
        roots = roots_in(compilation.arguments)
        moving = {portable(path, roots): path for path in compilation.inputs if portable(path, roots) != path}
        built = os.path.getmtime(compilation.output) if moving else 0
        if moving and all(os.path.exists(path) and os.path.getmtime(path) <= built for path in moving.values()):
            with open(record_path(index, compilation.arguments, roots), "w") as file:
                json.dump([compilation.output, {name: digest(path) for name, path in moving.items()}], file)


def built_object(index, arguments):
    roots = roots_in(arguments)
    try:
        with open(record_path(index, arguments, roots)) as file:
            output, inputs = json.load(file)
        for path, expected in inputs.items():
            root, _, rest = path.partition("/")
            if digest(os.path.join(roots[root], rest)) != expected:
                return None
    except FileNotFoundError:
        return None
    return output


if __name__ == "__main__":
    _, index, *command = sys.argv
    if output := built_object(index, command):
        shutil.copyfile(output, command[command.index("-o") + 1])
    else:
        with open(os.path.join(index, "compiled.log"), "a") as log:
            print(command[-1], file=log)
        os.execvp(command[0], command)
