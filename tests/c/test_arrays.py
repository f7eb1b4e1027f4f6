"""Contexts and arrays: making, reading, viewing and sharing them, and the errors of each."""

import ctypes as c
import re
import unittest
from pathlib import Path

import interface as api
from interface import CODE, CPU, CUDA, INT64_MAX, INT64_MIN, Context, call, fetch, integers, library, on_gpu, pointer

HEADER = (Path(__file__).parents[2] / "include/strida/strida.h").read_text()
FLOAT64 = CODE["float64"]

Tensor = api.struct(
    data=pointer,
    device_type=api.int32,
    device_index=api.int32,
    ndim=api.int32,
    code=c.c_uint8,
    bits=c.c_uint8,
    lanes=c.c_uint16,
    shape=c.POINTER(api.int64),
    strides=c.POINTER(api.int64),
    byte_offset=c.c_uint64,
)
Managed = api.struct(
    major=api.uint32, minor=api.uint32, context=pointer, deleter=api.Release, flags=c.c_uint64, tensor=Tensor
)


class Arrays(api.OnCpu):
    def export(self, array, flags=0):
        data = pointer()
        exported = fetch("export_begin", pointer(), self.context, array, flags, c.byref(data))
        return data.value, exported

    def memory(self, values):
        """An array, and the address of its elements on the context's device."""
        owner = self.context.array(values)
        address, exported = self.export(owner)
        self.addCleanup(call, "export_end", exported)
        return owner, address

    def wrap(self, address, shape, strides=None, flags=0, release=None):
        arguments = len(shape), integers(shape), strides and integers(strides), flags, c.cast(release, pointer), 77
        return self.context.make("array_wrap", address, FLOAT64, *arguments)

    def test_every_dtype_goes_there_and_back(self):
        for dtype in api.DTYPES:
            size = library.strida_dtype_size(CODE[dtype])
            self.assertEqual(size, 1 if dtype == "bool" else int(re.sub(r"\D", "", dtype)) // 8)
            self.assertEqual(library.strida_dtype_name(CODE[dtype]).decode(), dtype)
            data = c.create_string_buffer(bytes([1] * size + [0] * size + [1] * size), 3 * size)
            array = self.context.make("array_from_host", data, CODE[dtype], 1, integers([3]), None)
            back = c.create_string_buffer(3 * size)
            call("array_to_host", self.context, array, CODE[dtype], back, len(back))
            self.assertEqual((array.dtype, back.raw), (dtype, data.raw))

    def test_strided_host_memory_is_copied(self):
        data = (c.c_double * 8)(*range(8))
        last = c.addressof(data) + 7 * 8
        array = self.context.make("array_from_host", last, FLOAT64, 2, integers([2, 2]), integers([-1, -4]))
        data[7] = 100
        self.check(array, [7, 3, 6, 2], (2, 2))
        self.check(self.context.make("array_from_host", None, FLOAT64, 1, integers([0]), None), [])
        self.check(self.context.make("array_from_host", data, FLOAT64, 0, None, None), [0], ())

    def test_views_share_elements(self):
        make, x = self.context.make, self.context.array(range(6), (2, 3))
        views = [
            (make("array_slice", x, -1, 1, INT64_MAX, 1), [1, 2, 4, 5], (2, 2)),
            (make("array_slice", x, 1, INT64_MAX, INT64_MIN, -2), [2, 0, 5, 3], (2, 2)),
            (make("array_slice", x, 0, -1, INT64_MIN, INT64_MIN), [3, 4, 5], (1, 3)),
            (make("array_transpose", x, 0, None), [0, 3, 1, 4, 2, 5], (3, 2)),
            (make("array_transpose", x, 2, integers([0, -1])), range(6), (2, 3)),
            (make("array_reshape", x, 2, integers([-1, 2])), range(6), (3, 2)),
            (make("array_broadcast", x, 3, integers([2, 2, 3])), [*range(6)] * 2, (2, 2, 3)),
        ]
        self.context.run("negative", x, out=[x])
        del x
        for view, values, shape in views:
            self.check(view, [-value for value in values], shape)
        self.assertEqual((views[-1][0].info.flags, views[-1][0].info.strides[:3]), (api.READ_ONLY, [0, 3, 1]))

    def test_copies_between_contexts(self):
        cpu, other = Context(CPU), Context(self.context.kind)
        x = cpu.array([1, 2, 3])
        copies = [x]
        for source, target in [(cpu, self.context), (self.context, other), (other, cpu)]:
            copies.append(api.Array(target, fetch("array_to_device", pointer(), source, copies[-1], target).value))
        for position, copy in enumerate(copies):
            copy.context.run("add", copy, position, out=[copy])
        for position, copy in enumerate(copies):
            self.check(copy, [1 + position, 2 + position, 3 + position])

    def test_eval_and_synchronize_start_deferred_work(self):
        x = self.context.array([1.0] * 5000)
        y, z = self.context.run("add", x, 1), self.context.run("add", x, 2)
        before = api.stats().kernels_launched
        call("eval", self.context, (pointer * 2)(y.address, z.address), 2)
        self.assertEqual(api.stats().kernels_launched, before + 1)
        product = self.context.run("multiply", y, z)
        call("synchronize", self.context)
        self.assertEqual(api.stats().kernels_launched, before + 2)
        self.check(product, [6] * 5000)

    def test_the_last_reference_frees_the_memory(self):
        before = api.stats().bytes_in_use
        x = self.context.array([1.0] * 5000)
        address = x.address
        call("array_retain", x)
        del x
        self.assertGreaterEqual(api.stats().bytes_in_use, before + 40000)
        call("array_release", address)
        self.assertEqual(api.stats().bytes_in_use, before)

    def test_wrapped_memory_is_shared_and_released_once(self):
        owner, address = self.memory(range(6))
        released = []
        release = api.Release(released.append)
        columns = self.wrap(address + 8, (2, 2), (1, 3), release=release)
        self.check(columns, [1, 4, 2, 5], (2, 2))
        self.context.run("multiply", columns, 10, out=[columns])
        self.check(owner, [0, 10, 20, 3, 40, 50])
        view = self.context.make("array_transpose", columns, 0, None)
        del columns
        self.assertEqual(released, [])
        del view
        call("synchronize", self.context)
        self.assertEqual(released, [77])
        self.refused(api.BUFFER, "aligned", self.wrap, address + 1, (2,), release=release)
        self.refused(api.VALUE, "too big", self.wrap, address, (3,), (INT64_MAX,), release=release)
        self.refused(api.VALUE, "null", self.wrap, None, (3,), release=release)
        self.assertEqual(released, [77])
        frozen = self.wrap(address, (6,), flags=api.READ_ONLY)
        self.refused(api.VALUE, "read-only", self.context.run, "zeros", out=[frozen])
        self.refused(api.BUFFER, "read-only", self.export, frozen)
        same, exported = self.export(frozen, api.READ_ONLY)
        call("export_end", exported)
        self.assertEqual(same, address)

    def test_a_borrow_lets_work_on_shared_memory_fuse(self):
        owner, address = self.memory([2.0] * 5000)
        x = self.wrap(address, (5000,))
        borrow = fetch("borrow_begin", pointer(), self.context, x)
        before = api.stats().kernels_launched
        y = self.context.run("add", self.context.run("square", x), x)
        self.assertEqual(api.stats().kernels_launched, before)
        call("borrow_end", borrow)
        self.assertEqual(api.stats().kernels_launched, before + 1)
        self.context.run("zeros", out=[owner])
        self.check(y, [6] * 5000)

    def test_dlpack_out_and_in(self):
        x = self.context.make("array_transpose", self.context.array(range(6), (2, 3)), 0, None)
        managed = fetch("array_to_dlpack", c.POINTER(Managed)(), self.context, x)
        tensor = managed[0].tensor
        self.assertEqual(
            (managed[0].major, tensor.device_type, tensor.code, tensor.bits), (1, self.context.kind, 2, 64)
        )
        self.assertEqual((tensor.shape[:2], tensor.strides[:2]), ([3, 2], [1, 3]))
        shared = self.context.make("array_from_dlpack", managed)
        self.context.run("add", shared, 1, out=[shared])
        self.check(x, [1, 4, 2, 5, 3, 6], (3, 2))
        legacy = fetch("array_to_legacy_dlpack", pointer(), self.context, x)
        frozen = self.context.make("array_from_legacy_dlpack", legacy)
        self.assertEqual((frozen.tolist(), frozen.info.flags), (x.tolist(), api.READ_ONLY))
        self.refused(api.BUFFER, "read-only", fetch, "array_to_legacy_dlpack", pointer(), self.context, frozen)

    def test_a_foreign_tensor_is_deleted_only_once_it_is_taken(self):
        _owner, address = self.memory(range(4))
        deleted, shape = [], integers([3])
        tensor = Tensor(address, self.context.kind, 0, 1, 2, 64, 1, shape, None, 8)
        managed = Managed(major=2, deleter=api.Release(deleted.append), tensor=tensor)
        self.refused(api.BUFFER, "version 2", self.context.make, "array_from_dlpack", c.byref(managed))
        managed.major, managed.tensor.device_type = 1, CPU + CUDA - self.context.kind
        self.refused(api.DEVICE, "the tensor is on", self.context.make, "array_from_dlpack", c.byref(managed))
        managed.tensor.device_type = self.context.kind
        self.assertEqual(deleted, [])
        self.check(self.context.make("array_from_dlpack", c.byref(managed)), [1, 2, 3])
        call("synchronize", self.context)
        self.assertEqual(deleted, [c.addressof(managed)])

    def test_bad_shapes_dtypes_and_flags(self):
        make, x, data = self.context.make, self.context.array(range(6), (2, 3)), (c.c_double * 6)()
        for shape in [(2**40, 2**40), (INT64_MAX,), (-1,), (0, INT64_MIN)]:
            self.refused(api.VALUE, "^empty: ", self.context.empty, shape)
            self.refused(api.VALUE, "", make, "array_from_host", data, FLOAT64, len(shape), integers(shape), None)
            self.refused(api.VALUE, "", make, "array_broadcast", x, len(shape) + 2, integers([*shape, 2, 3]))
        for stride in (INT64_MAX, INT64_MIN):
            self.refused(
                api.VALUE, "too big", make, "array_from_host", data, FLOAT64, 1, integers([3]), integers([stride])
            )
        for ndim in (-1, 33, INT64_MAX):
            self.refused(api.ARGUMENT, "count", make, "array_empty", FLOAT64, ndim, integers([1]))
        for dtype in (-1, 0, 16):
            self.refused(api.ARGUMENT, "is not a dtype", make, "array_empty", dtype, 0, None)
            self.refused(api.ARGUMENT, "is not a dtype", call, "array_to_host", self.context, x, dtype, data, 48)
            self.assertEqual((library.strida_dtype_size(dtype), library.strida_dtype_name(dtype)), (0, None))
        self.refused(api.VALUE, "47 bytes cannot hold", call, "array_to_host", self.context, x, FLOAT64, data, 47)
        self.refused(api.BUFFER, "aligned", call, "array_to_host", self.context, x, FLOAT64, c.addressof(data) + 1, 48)
        self.refused(api.VALUE, "^reshape: ", make, "array_reshape", x, 1, integers([5]))
        self.refused(api.VALUE, "^transpose: ", make, "array_transpose", x, 2, integers([0, 0]))
        self.refused(api.VALUE, "step", make, "array_slice", x, 0, 0, 1, 0)
        for axis in (2, -3, INT64_MIN):
            self.refused(api.AXIS, "out of range", make, "array_slice", x, axis, 0, 1, 1)
        self.refused(api.ARGUMENT, "flags", self.export, x, 2)

    def test_running_out_of_memory_is_a_status(self):
        self.refused(api.OUT_OF_MEMORY, "", lambda: self.export(self.context.empty((2**50,))))
        self.check(self.context.run("ones", shape=2), [1, 1])


ArraysOnGpu = on_gpu(Arrays)


class Interface(api.OnCpu):
    def test_versions(self):
        self.assertIn(f"STRIDA_ABI_VERSION = {library.strida_abi_version()} ", HEADER)
        self.assertRegex(library.strida_version(), rb"^\d+\.\d+\.\d+$")

    def test_these_tests_declare_every_function(self):
        self.assertEqual(set(re.findall(r"STRIDA_C_API strida_status\s+strida_(\w+)", HEADER)), set(api.PROTOTYPES))

    def test_no_function_takes_null_for_a_pointer_that_it_needs(self):
        x, generator, one, data = self.context.array([1.0]), api.Generator(0), integers([1]), (c.c_double * 1)()
        result, state, context = c.byref(pointer()), (c.c_uint64 * 3)(), self.context
        request, info = api.sized(api.Call, name=b"copy"), c.byref(api.sized(api.ArgumentInfo))
        for name, *arguments in [
            ("device_count", CPU, result),
            ("context_create", CPU, 0, None, 0, result),
            ("context_describe", context, None, None, None),
            ("synchronize", context),
            ("array_describe", x, c.byref(api.sized(api.ArrayInfo))),
            ("array_empty", context, FLOAT64, 1, one, result),
            ("array_from_host", context, c.addressof(data), FLOAT64, 1, one, None, result),
            ("array_wrap", context, c.addressof(data), FLOAT64, 1, one, None, 0, None, None, result),
            ("array_to_host", context, x, FLOAT64, data, 8),
            ("array_to_device", context, x, context, result),
            ("eval", context, (pointer * 1)(x.address), 1),
            ("array_slice", context, x, 0, 0, 1, 1, result),
            *[(f"array_{view}", context, x, 1, one, result) for view in ("transpose", "reshape", "broadcast")],
            ("export_begin", context, x, 0, result, result),
            *[(name, context, x, result) for name in ("borrow_begin", "array_to_dlpack", "array_to_legacy_dlpack")],
            *[(f"array_from_{form}", context, c.byref(Managed()), result) for form in ("dlpack", "legacy_dlpack")],
            ("generator_create", 0, result),
            *[(f"generator_{verb}_state", generator, state) for verb in ("get", "set")],
            *[("array_retain", x), ("context_retain", context), ("generator_retain", generator)],
            ("operation_count", result),
            ("operation_find", b"add", result),
            ("operation_describe", 1, c.byref(api.sized(api.OperationInfo))),
            *[(f"operation_{part}", api.find("sum"), 0, info) for part in ("input", "parameter")],
            ("execute", context, c.byref(request), result, 1),
            ("get_stats", c.byref(api.sized(api.Stats))),
        ]:
            for position, argument in enumerate(arguments):
                if argument is None or isinstance(argument, int):
                    continue
                before, after = arguments[:position], arguments[position + 1 :]
                self.refused(api.ARGUMENT, f"^strida_{name}: .* is null", call, name, *before, None, *after)
                if isinstance(argument, api.Handle):
                    wrong = generator if argument is x else x
                    self.refused(api.ARGUMENT, "not a handle of that type", call, name, *before, wrong, *after)

    def test_releasing_null_does_nothing(self):
        x, generator = self.context.array([1.0]), api.Generator(0)
        for name in ("array_release", "context_release", "generator_release", "export_end", "borrow_end"):
            call(name, None)
            self.refused(api.ARGUMENT, "not a handle of that type", call, name, generator if "array" in name else x)

    def test_a_description_fills_only_the_members_that_it_knows(self):
        later = api.sized(api.struct(**dict(api.ArrayInfo._fields_), addition=api.int64), addition=5)
        fetch("array_describe", later, self.context.empty((2, 3)))
        self.assertEqual((later.struct_size, later.size, later.addition), (c.sizeof(later), 6, 5))
        self.refused(api.ARGUMENT, "struct_size", fetch, "get_stats", api.Stats(struct_size=8))

    def test_bad_contexts(self):
        for arguments in [(0, 0, None, 0), (3, 0, None, 0), (CPU, 1, None, 0), (CPU, 0, 1, 0), (CPU, 0, None, 1)]:
            self.refused(api.ARGUMENT, "^strida_context_create: ", fetch, "context_create", pointer(), *arguments)
        for arguments in [(CUDA, -1, None, 0), (CUDA, 0, None, 2), (CUDA, 0, 1, api.NEW_STREAM)]:
            self.refused(api.ARGUMENT, "^strida_context_create: ", fetch, "context_create", pointer(), *arguments)
        self.refused(api.DEVICE, "", fetch, "context_create", pointer(), CUDA, 1000, None, 0)

    @unittest.skipUnless(api.HAS_GPU, "no GPU")
    def test_streams_and_memory_of_the_wrong_device(self):
        gpu, kind, stream = Context(CUDA, api.NEW_STREAM), api.int32(), pointer()
        call("context_describe", gpu, c.byref(kind), None, c.byref(stream))
        self.assertEqual((kind.value, bool(stream)), (CUDA, True))
        sharing = Context(CUDA, stream=stream)
        self.assertEqual(fetch("context_describe", pointer(), sharing, None, None).value, stream.value)
        x = gpu.array([1.0])
        self.check(sharing.run("add", x, 1), [2])
        del sharing
        self.refused(api.DEVICE, "^exp: runs on cpu, but got an array on cuda:0", self.context.run, "exp", x)
        self.refused(api.DEVICE, "^exp: runs on cuda:0", gpu.run, "exp", x, out=[self.context.empty((1,))])
        self.refused(api.DEVICE, "the array is on cuda:0", self.context.make, "array_transpose", x, 0, None)
        on_host = (c.c_double * 1)()
        self.refused(api.VALUE, "", gpu.make, "array_wrap", on_host, FLOAT64, 0, None, None, 0, None, None)
