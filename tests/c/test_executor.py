"""The ways to call the executor: axes, numbers, outputs, ids, generators and fusion."""

import ctypes as c
import math
import statistics
import threading

import interface as api
from cases import PAIRS, SHAPE, position_of, reduced, sample, split, subarrays
from formulas import ANY, MODES, ODD_ONES, WHOLE, ndtr, sigmoid
from interface import DType, Generator, Host, Value, call, on_gpu


class Calls(api.OnCpu):
    def test_a_broadcast_lays_the_smaller_input_along_the_axes(self):
        run = self.context.run
        zeros = Host((2, 3, 2), [0.0] * 12)
        self.check(run("add", zeros, Host((2,), [1, 2]), axes=[0]), [1.0] * 6 + [2.0] * 6, zeros.shape)
        self.check(run("subtract", Host((3,), [1, 2, 3]), zeros, axes=[-2]), [1, 1, 2, 2, 3, 3] * 2, zeros.shape)
        # An axis of the small one for each axis in the list, or a flat vector.
        for shape in [(2, 2), (4,)]:
            small = Host(shape, [1, 2, 3, 4])
            self.check(run("add", zeros, small, axes=[0, 2]), [1, 2] * 3 + [3, 4] * 3, zeros.shape)
            self.check(run("add", zeros, small, axes=[2, 0]), [1, 3] * 3 + [2, 4] * 3, zeros.shape)
        self.check(run("less", zeros, Host((2,), [1, -1]), axes=[0]), [True] * 6 + [False] * 6, zeros.shape, "bool")
        self.check(run("affine", zeros, 2, Host((2,), [1, 2]), axes=[0]), [1] * 6 + [2] * 6, zeros.shape)
        self.refused(api.VALUE, r"^add: .*\(2,\) cannot lie along", run, "add", zeros, Host((2,), [1, 2]), axes=[1])
        self.refused(api.VALUE, "^add: no input of lower rank", run, "add", zeros, zeros, axes=[0])
        self.refused(api.VALUE, "^add: ", run, "add", zeros, Host((2, 2), [0] * 4), axes=[0, 0])

    def test_numbers_take_the_precision_of_arrays(self):
        run, x = self.context.run, Host((2,), [1, 2], "float32")
        self.check(run("subtract", 10, x), [9, 8], dtype="float32")
        self.check(run("log_base", x, 2), [0.0, 1.0], dtype="float32", tolerance=1e-6)
        self.check(run("multiply", x, 1j), [1j, 2j], dtype="complex64")
        self.check(run("greater", x, 1.5), [False, True], dtype="bool")
        self.check(run("add", 1, 2.5), [3.5], (), "float64")
        self.check(run("pow_derivative", Host((), [2.0]), Host((2,), [2, 3])), [4.0, 12.0])
        self.refused(api.OVERFLOW, "^add: .*300", run, "add", Host((1,), [1], "int8"), 300)

    def test_integers_keep_all_64_bits(self):
        run, big, top = self.context.run, 2**62 + 1, 2**64 - 1
        x = Host((3,), [big, big - 1, -big], "int64")
        self.check(run("subtract", x, big), [0, -1, -2 * big + 2**64])
        self.check(run("bitwise_xor", Host((1,), [1], "uint64"), top), [top - 1])
        self.check(run("full", top, shape=1), [top], dtype="uint64")
        self.check(run("sequence", start=big, shape=2), [big, big + 1])
        self.check(run("axpy", Host((1,), [1], "int64"), 0, alpha=big), [big])
        for mode in ("equal", "close"):
            self.check(run("match", x, mode=mode, value=big), [True, False, False])
        self.check(run("random.integers", big, big + 1, size=1, generator=Generator(0)), [big])

    def test_every_mode_of_matching(self):
        for domain, value in [(ODD_ONES, 1.0), (WHOLE, 50)]:
            x = sample(domain)
            for number, (word, test) in enumerate(MODES.items()):
                for mode in (word, number):
                    found = self.context.run("match", x, positional=[mode, value, 0.25])
                    self.check(found, [test(one, value, 0.25) for one in x.values], SHAPE, "bool")

    def test_every_form_of_gelu(self):
        x = sample(ANY)
        self.check(self.context.run("nn.gelu", x), [one * ndtr(one) for one in x.values], SHAPE)
        found = self.context.run("nn.gelu", x, approximate="sigmoid")
        self.check(found, [one * sigmoid(1.702 * one) for one in x.values], SHAPE)

    def test_reductions_take_any_set_of_axes(self):
        x = sample(WHOLE)
        for name, function in [("sum", sum), ("argmax", position_of(max))]:
            for axes in [None, (), (1,), (2, 1), (0, 1, 2)]:
                along = (0, 1, 2) if axes is None else axes
                [wanted] = reduced(function, [x], along)
                self.check(self.context.run(name, x, axes=axes), wanted.values, wanted.shape, "int64")
                kept = tuple(1 if axis in along else length for axis, length in enumerate(SHAPE))
                self.check(self.context.run(name, x, axes=axes, keepdims=True), wanted.values, kept)

    def test_is_max_marks_one_element_in_any_dtype(self):
        x = Host((2, 3), [1, 5, 5, 7, 5, 0])
        self.check(self.context.run("is_max", x), [0, 0, 0, 1, 0, 0], (2, 3), "bool")
        self.check(self.context.run("is_max", x, axes=[0], dtype=DType("int8")), [0, 1, 1, 1, 0, 0], (2, 3), "int8")
        out = self.context.empty((2, 3), "float16")
        self.check(self.context.run("is_max", x, axes=[1], out=[out]), [0, 1, 0, 1, 0, 0], (2, 3), "float16")

    def test_pair_reductions_of_whole_arrays_and_with_one_subarray(self):
        for name, (function, *details) in PAIRS.items():
            with self.subTest(name):
                (u, v), keywords = split(details)
                self.check(self.context.run(name, u, v, **keywords), [function(u.values, v.values)], ())
                one = Host((6, 29), subarrays(v, (0, 2))[0], v.dtype)
                wanted = [function(one.values, other) for other in subarrays(u, (0, 2))]
                self.check(self.context.run(name, one, u, axes=[0, 2], keepdims=True, **keywords), wanted, (1, 7, 1))

    def test_pair_reductions_of_all_pairs(self):
        for name, (function, *details) in PAIRS.items():
            with self.subTest(name):
                (u, _), keywords = split(details)
                v = sample(details[1], 1, (6, 3, 29))
                wanted = [function(a, b) for a in subarrays(u, (0, 2)) for b in subarrays(v, (0, 2))]
                self.check(self.context.run(name, u, v, axes=[0, 2], all_pairs=True, **keywords), wanted, (7, 3))
                self.refused(api.VALUE, "cannot pair", self.context.run, name, u, v, axes=[1], all_pairs=True)

    def test_an_output_may_be_wider_strided_or_an_input(self):
        run, x = self.context.run, self.context.array([1, 4, 9, 16], dtype="int32")
        self.check(run("sqrt", x, out=[self.context.empty((2, 4), "float32")]), [1, 2, 3, 4] * 2, (2, 4), "float32")
        backwards = self.context.make("array_slice", x, 0, api.INT64_MAX, api.INT64_MIN, -1)
        run("axpy", x, x, alpha=2, out=[backwards], room=0)
        self.check(x, [48, 27, 12, 3])
        run("astype", Host((), [2.75]), out=[x], room=0)
        self.check(x, [2] * 4)

    def test_an_output_that_cannot_take_its_result_leaves_all_unwritten(self):
        run, x = self.context.run, Host((2,), [1.5, 2.5])
        reals, whole = self.context.array([7, 7]), self.context.array([7, 7], dtype="int64")
        self.refused(api.TYPE, "^modf: .*float64.*int64", run, "modf", x, out=[reals, whole])
        self.refused(api.TYPE, "^full: ", run, "full", 2.5, out=[whole])
        self.refused(api.TYPE, "^linspace: ", run, "linspace", start=0, stop=1, out=[whole])
        self.refused(api.TYPE, "^random.normal: ", run, "random.normal", out=[whole], generator=Generator(0))
        self.assertEqual(reals.tolist() + whole.tolist(), [7] * 4)
        fractions, _ = run("modf", x, out=[None, reals])
        self.assertEqual(fractions.tolist() + reals.tolist(), [0.5, 0.5, 1, 2])

    def test_fills_take_the_shape_and_dtype_of_their_output(self):
        out = self.context.empty((2, 2), "float32")
        self.check(self.context.run("sequence", start=1, step=0.5, out=[out]), [1, 1.5, 2, 2.5], (2, 2), "float32")
        drawn = self.context.run("random.uniform", 2, 3, size=[2, 2], dtype=DType("float32"), generator=Generator(5))
        self.context.run("random.uniform", 2, 3, out=[out], generator=Generator(5))
        self.assertEqual(out.tolist(), drawn.tolist())
        self.refused(api.TYPE, "needs a shape or an output", self.context.run, "ones")

    def test_a_generator_gives_one_stream_on_every_device(self):
        def draw(context, generator):
            return context.run("random.integers", 0, 2**40, size=2000, generator=generator).tolist()

        generator, state = Generator(3), (c.c_uint64 * 3)()
        first = draw(self.context, generator)
        self.assertEqual(first, draw(api.Context(api.CPU), Generator(3)))
        call("generator_get_state", generator, state)
        other = Generator(4)
        call("generator_set_state", other, state)
        second = draw(self.context, generator)
        self.assertEqual(second, draw(self.context, other))
        self.assertFalse(set(first) & set(second))

    def test_draws_with_two_arrays_and_the_callers_constants(self):
        run, count = self.context.run, 2000
        means, spreads = Host((count, 1), [10.0] * count), Host((2,), [0.0, 1.0])
        values = run("random.normal", means, spreads, generator=Generator(0)).tolist()
        self.assertEqual(values[::2], [10] * count)
        self.assertAlmostEqual(statistics.stdev(values[1::2]), 1, delta=0.1)
        dropped = run("random.alpha_dropout", means, keep=0.5, a=2, b=1, dropped=-3, generator=Generator(0))
        self.assertEqual(set(dropped.tolist()), {21, -5})
        mixed = run("random.permutation", Host((99,), list(range(99))), generator=Generator(0)).tolist()
        self.assertNotEqual(mixed, list(range(99)))
        self.assertEqual(sorted(mixed), list(range(99)))

    def test_a_chain_of_calls_is_one_kernel(self):
        values = [math.sin(k) for k in range(5000)]
        x, run, add = self.context.array(values), self.context.run, api.find("add")
        call("synchronize", self.context)
        before = api.stats().kernels_launched
        y = run("nn.sigmoid_derivative", run(add, run("cube", x), 1))
        total = run("sum", run("replace_matches", y, 0, mode="less", value=0.2))
        self.assertEqual(api.stats().kernels_launched, before)
        del y
        slopes = [sigmoid(value**3 + 1) * sigmoid(-(value**3) - 1) for value in values]
        self.check(total, [math.fsum(slope for slope in slopes if slope >= 0.2)], ())
        self.assertEqual(api.stats().kernels_launched, before + 1)

    def test_threads_share_handles_and_keep_their_own_messages(self):
        x, found = self.context.array([1.0] * 3000), {}
        barrier = threading.Barrier(4, timeout=60)

        def work(number):
            totals = {self.context.run("sum", self.context.run("multiply", x, number)).tolist()[0] for _ in range(20)}
            api.library.strida_operation_find(b"missing%d" % number, c.byref(api.int64()))
            barrier.wait()
            found[number] = totals, b"'missing%d'" % number in api.library.strida_last_error()

        threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(found, {number: ({3000 * number}, True) for number in range(4)})


CallsOnGpu = on_gpu(Calls)


class MalformedCalls(api.OnCpu):
    def test_unknown_names_and_ids(self):
        run = self.context.run
        self.refused(api.NOT_FOUND, "^strida_execute: no operation is called 'relu'; try nn.relu$", run, "relu")
        self.refused(api.NOT_FOUND, "try pow or random.power$", api.find, "power")
        self.refused(api.NOT_FOUND, "called ''$", run, "")
        self.refused(api.NOT_FOUND, "called 'zzz", run, "z" * 10000)
        for unknown in (-1, len(api.LISTED) + 1, api.INT64_MIN):
            self.refused(api.NOT_FOUND, "no operation has the id", run, unknown)
        self.refused(api.ARGUMENT, "neither a name nor an id", run, 0)
        for position in (-1, 2):
            info = api.sized(api.ArgumentInfo)
            self.refused(api.INDEX, "out of range", api.fetch, "operation_input", info, api.find("add"), position)

    def test_bad_members(self):
        for member, value, status, pattern in [
            ("id", 1, api.ARGUMENT, "both a name and an id"),
            ("struct_size", 0, api.ARGUMENT, "struct_size"),
            ("struct_size", 2**40, api.ARGUMENT, "struct_size"),
            *[(f"{part}_count", -1, api.ARGUMENT, "negative") for part in ("input", "output", "axis", "parameter")],
            *[(f"{part}_count", 2**60, api.TYPE, f"{part}s for") for part in ("input", "output", "parameter")],
            ("axis_count", 2**60, api.ARGUMENT, "limit is 32"),
            ("axis_count", 1, api.ARGUMENT, "axes is null"),
            ("inputs", None, api.ARGUMENT, "inputs is null"),
            ("generator", self.context.address, api.ARGUMENT, "not a handle of that type"),
        ]:

            def edit(request, member=member, value=value):
                setattr(request, member, value)

            self.refused(status, pattern, self.context.run, "add", 1, 2, edit=edit)

    def test_bad_values(self):
        for value in [
            *(Value(kind=-1), Value(kind=10), Value(kind=api.REAL, reserved=1), Value(kind=api.BOOL, integer=2)),
            *(Value(kind=api.DTYPE, integer=0), Value(kind=api.DTYPE, integer=2**32 + 1), Value(kind=api.WORD)),
            *(Value(kind=api.INTEGERS, integer=1), Value(kind=api.INTEGERS, integer=-1), Value(b"x", api.REAL)),
        ]:
            self.refused(api.ARGUMENT, "^strida_execute: ", self.context.run, "exp", value)

    def test_bad_parameters(self):
        run, x = self.context.run, Host((1,), [1.0])
        self.refused(api.TYPE, "^sum: keepdims is given twice", run, "sum", x, positional=[True], keepdims=True)
        self.refused(api.TYPE, "^sum: keepdims must be true or false, but got 2", run, "sum", x, keepdims=2)
        self.refused(api.TYPE, "^eye: k must be an integer, but got 1.5", run, "eye", shape=[2, 2], k=1.5)
        self.refused(api.OVERFLOW, "^eye: ", run, "eye", shape=[2, 2], k=2**63)
        self.refused(api.TYPE, "^sort: takes one axis", run, "sort", x, axes=[])
        self.refused(api.TYPE, "^nn.relu: .*complex128", run, "nn.relu", Host((1,), [1j], "complex128"))
        self.refused(api.VALUE, "^zeros: .*too big", run, "zeros", shape=[2**40, 2**40])
        self.refused(api.VALUE, "from 0 to 1", run, "random.merge", x, x, p=1.5, generator=Generator(0))
        self.refused(api.INDEX, "^take: ", run, "take", x, Host((1,), [1], "int64"))
        self.refused(api.LINALG, "^linalg.solve: ", run, "linalg.solve", Host((1, 1), [0.0]), x)
        for word in ("erf", -1, 3):
            self.refused(api.VALUE, r"one of none\|tanh\|sigmoid", run, "nn.gelu", x, approximate=word)

    def test_a_call_from_a_later_header_runs_unless_it_asks_for_more(self):
        later = api.sized(api.struct(**dict(api.Call._fields_), addition=api.int64), name=b"random.random")
        generator, result = Generator(0), api.pointer()
        later.generator = generator.address
        call("execute", self.context, c.byref(later), c.byref(result), 1)
        self.assertEqual(api.Array(self.context, result.value).shape, ())
        later.addition = 1
        self.refused(api.ARGUMENT, "newer than", call, "execute", self.context, c.byref(later), c.byref(result), 1)
        self.assertIsNone(result.value)
