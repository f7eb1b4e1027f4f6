"""Walks the list of operations: each gives the right values, and refuses each kind of bad argument."""

import math
import re
import statistics
from pathlib import Path

import interface as api
from cases import CASES, MOMENTS, Case
from interface import OPERATIONS, Failure, Generator, Host, Value, arguments_of, on_gpu

# Where the dtype of the result is narrower than that of the Python values.
DTYPES = {"bitwise_count": ["uint8"], "rotl": ["uint8"], "rotr": ["uint8"], "frexp": ["float64", "int32"]}


class Walk(api.OnCpu):
    def run_case(self, name, case=None, **changes):
        case = case or CASES[name]
        generator = Generator(1) if OPERATIONS[name].flags & api.TAKES_GENERATOR else None
        results = self.context.run(name, *case.inputs, **{"generator": generator, **case.keywords, **changes})
        return results if isinstance(results, list) else [results]

    def uploaded(self, name):
        """The case with arrays in place of host values, to be run many times."""
        inputs = [
            self.context.array(x.values, x.shape, x.dtype) if isinstance(x, Host) else x for x in CASES[name].inputs
        ]
        return Case(inputs, CASES[name].keywords)


class Values(Walk):
    def check_case(self, name):
        results, expected = self.run_case(name), CASES[name].expected()
        dtypes = DTYPES.get(name, [wanted.dtype for wanted in expected])
        for result, wanted, dtype in zip(results, expected, dtypes, strict=True):
            self.check(result, wanted.values, wanted.shape, dtype, CASES[name].tolerance)

    def check_moments(self, name):
        mean, variance, *function = MOMENTS[name]
        [result] = self.run_case(name)
        values = list(map(function[0] if function else float, result.tolist()))
        for terms, wanted in [(values, mean), ([(value - mean) ** 2 for value in values], variance)]:
            standard_error = statistics.stdev(terms) / math.sqrt(len(terms))
            self.assertAlmostEqual(statistics.fmean(terms), wanted, delta=4.5 * standard_error)

    def check_family(self, family):
        for name in [name for name, operation in OPERATIONS.items() if operation.family.decode() in family]:
            with self.subTest(name):
                (self.check_moments if name in MOMENTS else self.check_case)(name)

    def test_elementwise(self):
        self.check_family(["elementwise"])

    def test_reductions(self):
        self.check_family(["reduction", "index_reduction", "statistic", "pair_reduction"])

    def test_draws(self):
        self.check_family(["random"])

    def test_others(self):
        self.check_family(["creation", "other"])


ValuesOnGpu = on_gpu(Values)


class Listing(Walk):
    def test_every_operation_has_a_case_and_a_family_that_is_walked(self):
        self.assertEqual(list(OPERATIONS), sorted(CASES))
        self.assertEqual(len(OPERATIONS), len(api.LISTED))
        families = b"elementwise reduction index_reduction statistic pair_reduction random creation other"
        self.assertEqual({operation.family for operation in api.LISTED}, set(families.split()))

    def test_ids_and_descriptions_agree(self):
        for position, (name, operation) in enumerate(OPERATIONS.items()):
            self.assertEqual(api.find(name), position + 1)
            self.assertTrue(operation.doc.endswith(b"."), name)
            names = [one.name for part in ("input", "parameter") for one in arguments_of(name, part)]
            self.assertEqual(len(set(names)), len(names), name)
            self.assertRegex(operation.signature, b".*".join([operation.name, *names]))

    def test_the_manual_names_operations_that_exist(self):
        page = (Path(__file__).parents[2] / "docs/c.md").read_text()
        cells = re.findall(r"^\|[^|]*\|(.*)\|$", page.partition("## Names for ND4J")[2].partition("\n## ")[0], re.M)
        names = set(re.findall(r"`([\w.]+)`", "".join(cells)))
        self.assertGreater(len(names), 50)
        self.assertEqual(names - set(OPERATIONS), set())

    def test_signatures(self):
        for signature in [
            "add(x1, x2; axes)",
            "var(x; axes; keepdims=false, correction=0, dtype=none)",
            "nn.gelu(input; approximate=none)",
            "random.gamma(shape, scale=1; generator; size=none, dtype=none)",
            "aminmax(x; axes; keepdims=false) -> 2",
            "concat(x, ...; axis)",
        ]:
            self.assertEqual(OPERATIONS[signature.partition("(")[0]].signature.decode(), signature)
        self.assertEqual(arguments_of("nn.gelu", "parameter")[0].words, b"none|tanh|sigmoid")
        self.assertEqual([one.is_required for one in arguments_of("random.gamma", "input")], [1, 0])
        self.assertEqual(arguments_of("nn.leaky_relu", "parameter")[0].default_value.real, 0.01)

    def test_listed_defaults_are_the_ones_that_apply(self):
        for name in OPERATIONS:
            with self.subTest(name):
                case = self.uploaded(name)
                defaults = {one.name.decode(): one.default_value for one in arguments_of(name, "parameter")}
                explicit = self.run_case(name, Case(case.inputs, defaults | case.keywords))
                for result, implicit in zip(explicit, self.run_case(name, case), strict=True):
                    self.check(result, implicit.tolist(), implicit.shape, implicit.dtype, 0)

    def test_outputs_get_the_results(self):
        for name in OPERATIONS:
            with self.subTest(name):
                case = self.uploaded(name)
                results = self.run_case(name, case)
                outputs = [self.context.empty(result.shape, result.dtype) for result in results]
                self.run_case(name, case, out=outputs, room=0)
                for output, result in zip(outputs, results, strict=True):
                    self.check(output, result.tolist(), result.shape, tolerance=1e-14)


class BadArguments(Walk):
    def check_refusals(self, name):
        operation, case = OPERATIONS[name], self.uploaded(name)
        inputs, parameters = arguments_of(name, "input"), arguments_of(name, "parameter")

        def refused(status, pattern, given=case.inputs, **changes):
            self.refused(status, pattern, self.run_case, name, Case(given, case.keywords), **changes)

        if not operation.flags & api.VARIADIC:
            refused(api.TYPE, "inputs", [*case.inputs, *[1] * (len(inputs) + 1 - len(case.inputs))])
        if inputs and inputs[0].is_required:
            refused(api.TYPE, f"^{name}: got 0 inputs", [])
        for position in range(len(case.inputs)):
            before, after = case.inputs[:position], case.inputs[position + 1 :]
            refused(api.TYPE, f"^{name}: .* must be an array", [*before, "word", *after])
            refused(api.ARGUMENT, "array is null", [*before, Value(kind=api.ARRAY), *after])
            refused(api.ARGUMENT, "not a handle of that type", [*before, self.context, *after])
        refused(api.TYPE, "parameter", unheard_of=1)
        for parameter in parameters:
            key = parameter.name.decode()
            refused(api.TYPE, f"^{name}: {key} must be", **{key: self.context.empty((1,))})
            if parameter.is_required:
                refused(api.TYPE, f"^{name}: {key} must be .* but got nothing", **{key: None})
        refused(api.TYPE if operation.axes == api.NO_AXES else api.AXIS, f"^{name}: ", axes=[40])
        refused(api.TYPE, "generator", generator=None if operation.flags & api.TAKES_GENERATOR else Generator(1))
        for room in (0, operation.result_count + 1):
            refused(api.TYPE, "room for", room=room)

        results = self.run_case(name, case)
        others = [None] * (len(results) - 1)
        shape, dtype = results[0].shape, results[0].dtype
        frozen = self.context.make("array_broadcast", self.context.empty((), dtype), len(shape), api.integers(shape))
        refused(api.VALUE, f"^{name}: .*read-only", out=[frozen, *others])
        refused(api.VALUE, f"^{name}: .*does not fit", out=[self.context.empty((11, 13), dtype), *others])
        refused(api.TYPE, "outputs", out=[*results, results[0]])
        if dtype != "bool" and name not in ("zeros", "eye"):  # which take the output's dtype
            refused(api.TYPE, f"^{name}: .*cast", out=[self.context.empty(shape, "bool"), *others])

    def test_each_kind_is_refused(self):
        for name in OPERATIONS:
            with self.subTest(name):
                self.check_refusals(name)

    def survives(self, name, case, **changes):
        """It gives results that can be read, or else an error that names the operation."""
        try:
            for result in self.run_case(name, case, **changes):
                if result.info.size < 10**5:
                    api.call("eval", self.context, (api.pointer * 1)(result.address), 1)
        except Failure as failure:
            self.assertNotIn(failure.status, (api.ARGUMENT, api.OTHER), f"{name}: {failure}")

    def test_any_dtype_and_shape_is_taken_or_refused(self):
        arrays = [self.context.array([1, 0, 3, 2], (2, 2), dtype) for dtype in api.DTYPES]
        arrays += [self.context.array([1.0] * math.prod(shape), shape) for shape in [(), (0,), (2, 0, 3), (1,) * 32]]
        for name, case in CASES.items():
            for array in arrays if case.inputs else []:
                for axes in (None, [], [0], [1, 0]) if OPERATIONS[name].axes else [None]:
                    self.survives(name, Case([array] * len(case.inputs), case.keywords), axes=axes)

    def test_extreme_numbers_are_taken_or_refused(self):
        for name in OPERATIONS:
            case = self.uploaded(name)
            for extreme in (api.INT64_MIN, -1, 0, api.INT64_MAX, 2**64 - 1, math.nan, math.inf, 1j, [], [2**62, 4]):
                for parameter in arguments_of(name, "parameter"):
                    self.survives(name, case, **{parameter.name.decode(): extreme})
                if case.inputs:
                    self.survives(name, Case([*case.inputs[:-1], extreme], case.keywords))
