"""strida.h as ctypes sees it, and a thin layer over that. STRIDA_LIBRARY names the shared library.

These tests use the standard library alone, as a binding in another language would have nothing of ours but the header.
"""

import ctypes as c
import dataclasses
import math
import os
import unittest

library = c.CDLL(os.environ.get("STRIDA_LIBRARY", "libstrida.so"))

OK, ARGUMENT, NOT_FOUND, TYPE, VALUE, AXIS, INDEX, OVERFLOW, LINALG, DEVICE, OUT_OF_MEMORY, BUFFER, OTHER = range(13)
CPU, CUDA = 1, 2
READ_ONLY = NEW_STREAM = TAKES_GENERATOR = 1
VARIADIC = 2
NO_AXES, BROADCAST_AXES, SET_OF_AXES, ONE_AXIS = range(4)
NONE, ARRAY, BOOL, INTEGER, UNSIGNED, REAL, COMPLEX, INTEGERS, DTYPE, WORD = range(10)
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
]
CODE = {name: position + 1 for position, name in enumerate(DTYPES)}

pointer, text, int32, uint32, int64 = c.c_void_p, c.c_char_p, c.c_int32, c.c_uint32, c.c_int64
Release = c.CFUNCTYPE(None, pointer)


def struct(**members):
    return type("Struct", (c.Structure,), {"_fields_": list(members.items())})


def sized(kind, **members):
    return kind(struct_size=c.sizeof(kind), **members)


Value = struct(
    name=text, kind=int32, reserved=int32, integer=int64, real=c.c_double, imaginary=c.c_double, pointer=pointer
)
Call = struct(
    struct_size=int64,
    name=text,
    id=int64,
    inputs=c.POINTER(Value),
    input_count=int64,
    outputs=c.POINTER(pointer),
    output_count=int64,
    axes=c.POINTER(int64),
    axis_count=int64,
    parameters=c.POINTER(Value),
    parameter_count=int64,
    generator=pointer,
)
ArrayInfo = struct(
    struct_size=int64,
    dtype=int32,
    device_kind=int32,
    device_index=int32,
    flags=uint32,
    size=int64,
    ndim=int64,
    shape=c.POINTER(int64),
    strides=c.POINTER(int64),
)
OperationInfo = struct(
    struct_size=int64,
    name=text,
    family=text,
    signature=text,
    doc=text,
    input_count=int64,
    parameter_count=int64,
    result_count=int64,
    axes=int32,
    flags=uint32,
)
ArgumentInfo = struct(struct_size=int64, name=text, words=text, accepts=int32, is_required=int32, default_value=Value)
Stats = struct(struct_size=int64, kernels_launched=int64, kernels_compiled=int64, bytes_in_use=int64, peak_bytes=int64)

# The functions that return a status, without "strida_".
PROTOTYPES = {
    "device_count": [int32, pointer],
    "context_create": [int32, int32, pointer, uint32, pointer],
    "context_describe": [pointer] * 4,
    "synchronize": [pointer],
    "array_describe": [pointer] * 2,
    "array_empty": [pointer, int32, int64, pointer, pointer],
    "array_from_host": [pointer, pointer, int32, int64, pointer, pointer, pointer],
    "array_to_host": [pointer, pointer, int32, pointer, int64],
    "array_to_device": [pointer] * 4,
    "eval": [pointer, pointer, int64],
    "array_slice": [pointer, pointer, int64, int64, int64, int64, pointer],
    **{f"array_{view}": [pointer, pointer, int64, pointer, pointer] for view in ("transpose", "reshape", "broadcast")},
    "array_wrap": [pointer, pointer, int32, int64, pointer, pointer, uint32, pointer, pointer, pointer],
    "export_begin": [pointer, pointer, uint32, pointer, pointer],
    "borrow_begin": [pointer] * 3,
    **{f"array_{way}_{form}": [pointer] * 3 for way in ("to", "from") for form in ("dlpack", "legacy_dlpack")},
    "generator_create": [c.c_uint64, pointer],
    "generator_get_state": [pointer] * 2,
    "generator_set_state": [pointer] * 2,
    "operation_count": [pointer],
    "operation_find": [text, pointer],
    "operation_describe": [int64, pointer],
    "operation_input": [int64, int64, pointer],
    "operation_parameter": [int64, int64, pointer],
    "execute": [pointer, pointer, pointer, int64],
    "get_stats": [pointer],
    "export_end": [pointer],
    "borrow_end": [pointer],
    **{f"{kind}_{verb}": [pointer] for kind in ("array", "context", "generator") for verb in ("retain", "release")},
}
for function_name, argument_types in PROTOTYPES.items():
    getattr(library, f"strida_{function_name}").argtypes = argument_types
library.strida_last_error.restype = library.strida_version.restype = library.strida_dtype_name.restype = text
library.strida_dtype_size.restype = int64


class Failure(Exception):
    def __init__(self, status):
        super().__init__(library.strida_last_error().decode())
        self.status = status


def call(name, *arguments):
    if status := getattr(library, f"strida_{name}")(*arguments):
        raise Failure(status)


def fetch(name, result, *arguments):
    """Calls a function whose last argument is the address of its result."""
    call(name, *arguments, c.byref(result))
    return result


def integers(values):
    return (int64 * len(values))(*values)


class Handle:
    def __init__(self, address):
        self._as_parameter_ = pointer(address)
        self.address = address
        self.release = getattr(library, f"strida_{type(self).__name__.lower()}_release")

    def __del__(self):
        self.release(self.address)


class Generator(Handle):
    def __init__(self, seed):
        super().__init__(fetch("generator_create", pointer(), seed).value)


@dataclasses.dataclass
class Host:
    """Elements in C order, on their way to or from an array."""

    shape: tuple
    values: list
    dtype: str = "float64"


@dataclasses.dataclass
class DType:
    name: str


def carrier_of(dtype):
    """The dtype that holds every value of `dtype`, and its C type, of which a complex number takes two."""
    if dtype == "bool":
        return dtype, c.c_bool
    if "int" in dtype:
        return ("uint64", c.c_uint64) if dtype[0] == "u" else ("int64", int64)
    return "complex128" if "complex" in dtype else "float64", c.c_double


class Array(Handle):
    def __init__(self, context, address):
        super().__init__(address)
        self.context = context
        self.info = fetch("array_describe", sized(ArrayInfo), self)
        self.shape = tuple(self.info.shape[: self.info.ndim])
        self.dtype = DTYPES[self.info.dtype - 1]

    def tolist(self):
        """The elements in C order."""
        carrier, element = carrier_of(self.dtype)
        data = (element * (self.info.size * (2 if carrier == "complex128" else 1)))()
        call("array_to_host", self.context, self, CODE[carrier], data, c.sizeof(data))
        return list(map(complex, data[::2], data[1::2])) if carrier == "complex128" else list(data)


def to_value(given, name, keep):
    """`keep` gets what the value points to."""
    value = Value(name=name and name.encode())
    if isinstance(given, Value):
        given.name = value.name or given.name
        return given
    if isinstance(given, Handle):
        value.kind, value.pointer = ARRAY, given.address
    elif isinstance(given, int):
        value.kind = BOOL if isinstance(given, bool) else UNSIGNED if given > INT64_MAX else INTEGER
        value.integer = given
    elif isinstance(given, float | complex):
        value.kind, value.real, value.imaginary = REAL if isinstance(given, float) else COMPLEX, given.real, given.imag
    elif isinstance(given, DType):
        value.kind, value.integer = DTYPE, CODE[given.name]
    elif given is not None:
        is_word = isinstance(given, str)
        keep.append(c.create_string_buffer(given.encode()) if is_word else integers(given))
        value.kind, value.integer, value.pointer = WORD if is_word else INTEGERS, len(given), c.addressof(keep[-1])
    return value


class Context(Handle):
    def __init__(self, kind, flags=0, stream=None):
        super().__init__(fetch("context_create", pointer(), kind, 0, stream, flags).value)
        self.kind = kind

    def make(self, name, *arguments):
        """Calls a function that takes a context and gives an array."""
        return Array(self, fetch(name, pointer(), self, *arguments).value)

    def empty(self, shape, dtype="float64"):
        return self.make("array_empty", CODE[dtype], len(shape), integers(shape))

    def array(self, values, shape=None, dtype="float64"):
        shape = (len(values),) if shape is None else shape
        assert len(values) == math.prod(shape)
        carrier, element = carrier_of(dtype)
        if carrier == "complex128":
            values = [part for value in values for part in (value.real, value.imag)]
        data = (element * len(values))(*values)
        array = self.make("array_from_host", data, CODE[carrier], len(shape), integers(shape), None)
        return array if carrier == dtype else self.run("astype", array, dtype=DType(dtype))

    def run(self, name, *inputs, axes=None, out=(), generator=None, positional=(), room=None, edit=None, **named):
        """`name` may be an id, `room` is the count of results, and `edit` changes the call last."""
        inputs = [self.array(one.values, one.shape, one.dtype) if isinstance(one, Host) else one for one in inputs]
        keep = []
        values = [to_value(one, None, keep) for one in inputs]
        parameters = [to_value(one, key, keep) for key, one in [*((None, one) for one in positional), *named.items()]]
        request = sized(Call, **({"name": name.encode()} if isinstance(name, str) else {"id": name}))
        request.inputs, request.input_count = (Value * len(values))(*values), len(values)
        request.parameters, request.parameter_count = (Value * len(parameters))(*parameters), len(parameters)
        request.outputs, request.output_count = (pointer * len(out))(*(one and one.address for one in out)), len(out)
        if axes is not None:
            request.axes, request.axis_count = integers(axes), len(axes)
        request.generator = generator and generator.address
        if edit:
            edit(request)
        if room is None:
            room = OPERATIONS[name].result_count if name in OPERATIONS else 1
        addresses = (pointer * room)()
        call("execute", self, c.byref(request), addresses, room)
        results = [Array(self, address) for address in addresses]
        return results[0] if room == 1 else results


def find(name):
    return fetch("operation_find", int64(), name.encode()).value


def arguments_of(name, part):
    """Descriptions of an operation's "input"s or "parameter"s."""
    count = getattr(OPERATIONS[name], f"{part}_count")
    return [fetch(f"operation_{part}", sized(ArgumentInfo), find(name), position) for position in range(count)]


def stats():
    return fetch("get_stats", sized(Stats))


LISTED = [
    fetch("operation_describe", sized(OperationInfo), position + 1)
    for position in range(fetch("operation_count", int64()).value)
]
OPERATIONS = {operation.name.decode(): operation for operation in LISTED}
HAS_GPU = fetch("device_count", int32(), CUDA).value > 0


def is_close(found, wanted, tolerance):
    if isinstance(wanted, int) or found == wanted:
        return found == wanted
    if wanted != wanted:
        return found != found
    return math.isfinite(abs(wanted)) and abs(found - wanted) <= tolerance * max(1, abs(wanted))


class OnCpu(unittest.TestCase):
    """The base of the tests. `on_gpu` makes the same ones for the GPU."""

    def setUp(self):
        self.context = Context(CPU)

    def check(self, array, values, shape=None, dtype=None, tolerance=1e-10):
        self.assertEqual(array.shape, (len(values),) if shape is None else shape)
        self.assertEqual(array.dtype, dtype or array.dtype)
        self.assertEqual(array.info.device_kind, array.context.kind)
        for position, (found, wanted) in enumerate(zip(array.tolist(), values, strict=True)):
            if not is_close(found, wanted, tolerance):
                self.fail(f"element {position} is {found}, and not {wanted}")

    def refused(self, status, pattern, function, /, *arguments, **keywords):
        with self.assertRaisesRegex(Failure, pattern) as caught:
            function(*arguments, **keywords)
        self.assertEqual(caught.exception.status, status, str(caught.exception))


def on_gpu(tests):
    def set_up(self):
        self.context = Context(CUDA, NEW_STREAM)

    made = type(f"{tests.__name__}OnGpu", (tests,), {"setUp": set_up, "__module__": tests.__module__})
    return unittest.skipUnless(HAS_GPU, "no GPU")(made)
