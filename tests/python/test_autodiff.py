"""The gradient tape: its functions, views, writes, memory and errors. test_gradient_rules.py walks the operations."""

import cmath
import collections
import math
import threading
import types

import numpy as np
import pytest
from gradient_check import check_gradients
from support import LAYOUTS, Meter, assert_close, assert_equal, fusion, host, noise, stored

import strida
from strida import custom_vjp, grad, stop_gradient, value_and_grad, vjp

pytestmark = pytest.mark.usefixtures("device")

# One size for the CPU's immediate path, and one for the planner.
SHAPES = [(4, 6), (40, 60)]


def test_value_and_gradient():
    x = noise(3000)
    value, gradient = value_and_grad(lambda x: strida.sum(strida.sin(x) * x))(stored(x))
    assert_close(value, np.sum(np.sin(x) * x), scale=3000)
    assert_close(gradient, np.cos(x) * x + np.sin(x), scale=1)


def test_numbers_and_any_order():
    cube = lambda x: x**3  # noqa: E731
    assert [grad(cube)(2.0), grad(grad(cube))(2.0), grad(grad(grad(cube)))(2.0)] == [12, 12, 6]
    assert grad(grad(grad(grad(cube))))(2.0) == 0


def test_powers_with_an_exponent_of_zero():
    by_base = grad(strida.pow)
    assert by_base(0.0, strida.asarray(0.0)) == 0
    assert grad(by_base, 1)(4.0, 0.0) == 0.25


def test_nested_gradients_keep_their_variables_apart():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(3.0) == 6


def test_argnums_keywords_and_aux():
    def function(a, scale, b, *, shift):
        return strida.sum(a * b * scale + shift), {"largest": a.max()}

    a, b = strida.asarray([1.0, 2.0]), strida.asarray([3.0, 4.0])
    (value, aux), (by_b, by_a) = value_and_grad(function, (-1, 0), has_aux=True)(a, 2, b, shift=1)
    assert (value, aux["largest"], by_a.tolist(), by_b.tolist()) == (24, 2, [6, 8], [2, 4])
    by_b, aux = grad(function, 2, has_aux=True)(a, 2, b, shift=1)
    assert (by_b.tolist(), aux["largest"]) == ([2, 4], 2)


def test_nested_containers():
    pair = collections.namedtuple("pair", "w b")
    tree = {"layers": [pair(strida.ones(2), 3.0), None], "unused": (strida.ones((2, 0)), strida.ones(3, "float32"))}
    gradient = grad(lambda tree: strida.sum(tree["layers"][0].w * tree["layers"][0].b))(tree)
    layer, nothing = gradient["layers"]
    assert (type(layer), layer.w.tolist(), layer.b, nothing) == (pair, [3, 3], 2, None)
    assert_equal(gradient["unused"][0], np.zeros((2, 0)))
    assert_equal(gradient["unused"][1], np.zeros(3, "float32"))


def test_other_names_for_an_argument_are_constants():
    x = strida.full(2000, 3.0)
    assert_equal(grad(lambda y: strida.sum(x * y))(x), np.full(2000, 3.0))
    by_a, by_b = grad(lambda a, b: strida.sum(a * a + b), (0, 1))(x, x)
    assert (by_a[0], by_b[0]) == (6, 1)


def test_gradients_are_separate_writable_arrays():
    by_a, by_b = grad(lambda a, b: strida.sum(a + b), (0, 1))(strida.ones(2000), strida.ones(2000))
    by_a += 1
    assert (by_a[0], by_b[0]) == (2, 1)
    cotangent = strida.ones(3)
    (gradient,) = vjp(lambda x: x, strida.ones(3))[1](cotangent)
    gradient[...] = 5
    assert cotangent.tolist() == [1, 1, 1]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_gradient_has_its_arguments_dtype(dtype):
    gradient = grad(lambda x: strida.sum(x * strida.ones((5000, 2))))(strida.ones(2, dtype))
    assert_equal(gradient, np.full(2, 5000).astype(gradient.dtype))
    assert gradient.dtype == strida.ones(1, dtype).dtype


def test_control_flow(capsys):
    def newton_root(a):
        x = a
        while abs(x * x - a) > 1e-15 and x.item() > 0:
            x = (x + a / x) / 2
        print(x, f"{x:.1f}", int(x), x.tolist())
        return x

    assert_close(grad(newton_root)(4.0), np.float64(0.25))
    assert capsys.readouterr().out.split()[1:3] == ["2.0", "2"]


def test_stop_gradient():
    assert grad(lambda x: x * stop_gradient({"x": x})["x"])(3.0) == 3
    with pytest.raises(TypeError, match=r"^stop_gradient: .* not SimpleNamespace"):
        stop_gradient([1.0, types.SimpleNamespace(x=strida.ones(1))])


def test_vjp_can_be_called_again():
    x = strida.asarray([1.0, 2.0])
    value, pullback, aux = vjp(lambda a, b: ({"p": a * b, "s": a.sum()}, "aux"), x, x + 1, has_aux=True)
    assert (value["p"].tolist(), aux) == ([2, 6], "aux")
    assert [g.tolist() for g in pullback({"s": 1.0, "p": [1.0, 0.0]})] == [[3, 1], [1, 0]]
    assert [g.tolist() for g in pullback({"p": strida.ones(2), "s": None})] == [[2, 3], [1, 2]]


VIEWS = {
    "transposed": lambda x: x.T,
    "flattened_transpose": lambda x: x.T.reshape(-1),
    "regrouped": lambda x: x.reshape(2, -1, 3).transpose(2, 0, 1),
    "reversed_steps": lambda x: x[::-2, 1::3],
    "flipped": lambda x: x[::-1],
    "element": lambda x: x[2, 3] * x[0, -1],
    "broadcast": lambda x: strida.broadcast_to(x[1, None, :, None], (3, x.shape[1], 2)),
    "diagonal": lambda x: strida.diagonal(x, 1),
    "overlapping_slices": lambda x: x[1:] * x[:-1] + x[0] + x.sum(0),
    "view_of_a_result": lambda x: (x.T * 2)[1:, ::-1].T,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("view", VIEWS)
def test_views(view, shape):
    check_gradients(lambda x: VIEWS[view](x) ** 2, noise(shape))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arguments_in_any_layout(layout):
    x = noise((40, 60), "float64")
    gradient = grad(lambda x: strida.sum(x[1:].reshape(-1) ** 2) + strida.sum(x @ x.T[:, :1]))(
        LAYOUTS[layout](strida, x)
    )
    expected = 2 * x + x[0]
    expected[0] = x[0] + x.sum(0)
    assert_close(gradient, expected, scale=60)


def fills_a_buffer(x):
    y = strida.zeros((x.shape[0] + 2, x.shape[1]))
    alias = y[1:]
    y[1:-1] = strida.sin(x)
    y[0] = x[0, 0]
    return alias * y[:-1]


def updates_in_place(x):
    y = strida.exp(x)
    y *= x
    y[1:] += y[:-1]
    y[0, 1] = 7.0
    return y


def writes_its_argument(x):
    y = x * x
    x[::2] = 0
    return y + strida.sin(x)


def steps_through_rows(x):
    y = x.copy()
    for row in range(1, 4):
        y[row] = strida.tanh(y[row - 1] * y[row])
    return y


def overwrites_everything(x):
    y = strida.sin(x)
    z = y * y
    y[...] = x[0]
    strida.multiply(y, z, out=y)
    return y


WRITES = [fills_a_buffer, updates_in_place, writes_its_argument, steps_through_rows, overwrites_everything]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("function", WRITES)
def test_writes(function, shape):
    check_gradients(lambda x: function(x.copy()), noise(shape))


def test_writes_without_fusion():
    with fusion(False):
        check_gradients(updates_in_place, noise(SHAPES[1]))


def test_a_write_to_an_argument_stays_inside():
    x = strida.ones((40, 60))
    grad(lambda x: writes_its_argument(x).sum())(x)
    assert x.min() == 1


@pytest.mark.parametrize("size", [5, 5000])
def test_later_writes_leave_saved_values_alone(size):
    values = noise(size, "float64")
    x, scale = stored(values), stored(values + 1)
    y, pullback = vjp(lambda x: strida.exp(x * x * scale), x)
    for array in (x, scale, y):
        array[...] = 0
    assert_close(pullback(strida.ones(size))[0], np.exp(values**2 * (values + 1)) * 2 * values * (values + 1), 64)


def test_writes_through_foreign_memory_leave_saved_values_alone():
    shared, exported = np.full(5000, 2.0), strida.full(5000, 3.0, device="cpu")
    x = strida.ones(5000, device="cpu")
    _, pullback = vjp(lambda x: x * strida.from_dlpack(shared) * exported, x)
    shared[:] = np.asarray(exported)[:] = 0
    assert_equal(pullback(strida.ones_like(x))[0], np.full(5000, 6.0))


@pytest.mark.parametrize("key", [..., [0, 2, 1]])
def test_a_write_into_shared_memory_is_an_error(key):
    memory = np.zeros(3)
    written, read = strida.from_dlpack(memory), strida.from_dlpack(memory)

    def function(x):
        written[key] = x
        return read.sum()

    with pytest.raises(TypeError, match=r"^grad: cannot differentiate .* memory that another library shares"):
        grad(function)(strida.ones(3, device="cpu"))
    assert not memory.any()
    assert grad(lambda x: function(stop_gradient(x)) * x[0])(strida.ones(3, device="cpu")).tolist() == [3, 0, 0]


def test_synchronize_does_not_copy_saved_values():
    x, scale = stored(noise(100_000)), stored(noise(100_000, seed=1))
    _, pullback = vjp(lambda a: a * scale, strida.asarray(1.0, "float32"))
    meter = Meter()
    scale[...] = 0
    assert meter.extra_bytes == scale.nbytes
    assert_close(pullback(x)[0], np.dot(host(x), noise(100_000, seed=1)), scale=100_000)


def test_a_copy_of_an_expression_is_stored_once_it_is_reused():
    x = stored(noise(100_000))
    constant = stop_gradient(strida.exp(x))
    for _ in range(3):
        strida.eval(constant * x)
    assert "exp" not in str(strida.explain(constant * x))


def test_a_backward_pass_fuses():
    x = stored(noise(100_000))
    meter = Meter()
    gradient = grad(lambda x: strida.sum(0.5 * x * (1 + strida.tanh(0.8 * (x + 0.04 * x * x * x)))))(x)
    assert len(strida.explain(gradient)) == 1
    strida.eval(gradient)
    assert meter.peak_extra_bytes < 1.1 * x.nbytes


def test_arguments_and_saved_values_are_not_copied():
    a, b = stored(noise((200, 200))), stored(noise((200, 200), seed=1))
    _, pullback = vjp(strida.matmul, a, b)
    before = strida.stats()["kernels_launched"]
    strida.eval(*pullback(a))
    assert strida.stats()["kernels_launched"] - before == 2


def test_the_tape_is_freed_as_the_backward_pass_goes():
    in_use = []

    @custom_vjp
    def probe(x):
        return x

    def note(_, gradient):
        strida.eval(gradient)
        in_use.append(meter.extra_bytes)
        return (gradient,)

    probe.defvjp(lambda x: (x, None), note)

    def chain(x):
        x = probe(x)
        for _ in range(30):
            x = strida.tanh(x @ weights)
        return probe(x).sum()

    x, weights = stored(noise((500, 100))), stored(noise((100, 100)) / 10)
    meter = Meter()
    grad(chain)(x)
    at_start, at_end = in_use
    assert at_start >= 29 * x.nbytes
    assert at_end <= 4 * x.nbytes
    assert meter.extra_bytes == 0


def test_threads():
    results = {}

    def differentiate(power):
        results[power] = [grad(lambda x: strida.sum(x**power))(strida.ones(3000))[0].item() for _ in range(30)]

    def with_a_worker(x):
        worker = threading.Thread(target=lambda: results.update(tripled=3 * x))
        worker.start()
        worker.join()
        return results["tripled"]

    threads = [threading.Thread(target=differentiate, args=(power,)) for power in (3, 4, 5)]
    for thread in threads:
        thread.start()
    assert grad(with_a_worker)(1.0) == 3
    for thread in threads:
        thread.join()
    assert [results[power] for power in (3, 4, 5)] == [[power] * 30 for power in (3, 4, 5)]


def test_across_devices(gpu):
    gradient = grad(lambda x: strida.sum(x.to_device(gpu) ** 2))(strida.ones(3, device="cpu"))
    assert (gradient.device, gradient.tolist()) == ("cpu", [2, 2, 2])


def test_custom_vjp():
    def clipped(limit, tree, scale=2.0, *, _unused=None):
        return tree["x"] * scale, tree["unused"]

    function = custom_vjp(clipped, nondiff_argnums=[0])
    function.defvjp(
        lambda limit, tree, scale: (clipped(limit, tree, scale), {"scale": scale}),
        lambda limit, kept, g: ({"x": strida.clip(g[0] * kept["scale"], -limit, limit), "unused": None}, None),
    )
    tree = {"x": strida.ones(2), "unused": strida.ones(1)}
    assert function(5, tree)[0].tolist() == [2, 2]
    gradient = grad(lambda tree: strida.sum(function(5, tree=tree)[0] * [1, 10]))(tree)
    assert (gradient["x"].tolist(), gradient["unused"].tolist()) == ([2, 5], [0])


@pytest.mark.parametrize("shape", SHAPES)
def test_second_derivatives_follow_the_residuals_of_custom_vjp(shape):
    sine = custom_vjp(strida.sin)
    function = custom_vjp(lambda x: sine(x))
    sine.defvjp(lambda x: (strida.sin(x), strida.cos(x)), lambda cosine, g: (g * cosine,))
    function.defvjp(lambda x: (strida.sin(x), x), lambda x, g: vjp(sine, x)[1](g))
    check_gradients(function, noise(shape))


def test_custom_vjp_can_leave_the_library_and_call_itself():
    sine = custom_vjp(lambda x: strida.asarray(np.sin(host(x))))
    sine.defvjp(lambda x: (sine(x), sine(x + np.pi / 2)), lambda cosine, g: (g * cosine,))
    check_gradients(sine, noise(5), order=3)


def test_custom_vjp_can_keep_a_pullback_and_an_index():
    function = custom_vjp(strida.sin)
    function.defvjp(
        lambda x: (function(x), (vjp(strida.sin, x)[1], (..., slice(None)))), lambda kept, g: kept[0](g[kept[1]])
    )
    check_gradients(function, noise(5))


@pytest.mark.parametrize("size", [1, 2000])
def test_an_outer_gradient_follows_what_a_custom_rule_closes_over(size):
    def outer(a):
        function = custom_vjp(lambda x: x)
        function.defvjp(lambda x: (x * a, a), lambda a, g: (g * a,))
        value, gradient = value_and_grad(lambda x: function(x).sum())(strida.full(size, 3.0))
        return value + gradient.sum()

    assert_equal(grad(outer)(strida.ones(size)), np.full(size, 4.0))


def test_custom_vjp_errors():
    def with_closure(x, y=None):
        function = custom_vjp(lambda y: x * y)
        function.defvjp(lambda y: (x * y, None), lambda _, g: (g,))
        return function(x if y is None else y)

    with pytest.raises(TypeError, match=r"^custom_vjp: .*pass it as an argument"):
        grad(with_closure)(1.0)
    with pytest.raises(TypeError, match=r"^custom_vjp: .*pass it as an argument"):
        grad(lambda y: grad(with_closure)(1.0, y))(1.0)
    function = custom_vjp(lambda x: x.sum())
    with pytest.raises(TypeError, match="defvjp"):
        grad(function)(1.0)
    function.defvjp(lambda x: (x.sum(), None), lambda _, g: (g,))
    with pytest.raises(ValueError, match=r"^custom_vjp: argument 0 has shape \(3,\), but its gradient has shape \(\)"):
        grad(function)(strida.ones(3))
    function.defvjp(lambda x: (x.sum(), None), lambda _, g: g)
    with pytest.raises(TypeError, match=r"^custom_vjp: expected a sequence of 1"):
        grad(function)(strida.ones(3))
    function.defvjp(lambda x: (x.sum(), None), lambda _, g: None)
    with pytest.raises(TypeError, match=r"^custom_vjp: the rule must return a tuple"):
        grad(function)(strida.ones(3))


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x: x, r"0-d array, but returned float64 of shape \(4,\)"),
        (lambda x: strida.argmax(x), "but returned int64"),
        (lambda x: (x.sum(), 1), "has_aux"),
        (lambda x: strida.abs(x * 1j).sum(), "abs of complex128"),
        (lambda x: (x * 1j).imag.sum(), "complex128"),
        (lambda x: x.view("float32").sum(), "view of float64 as float32"),
        (lambda x: strida.special.gammainc(x, 1.0).sum(), "no gradient rule for gammainc by its input 0"),
        (lambda x: strida.linalg.eigvals(x.reshape(2, 2)).real.sum(), "complex128|eig"),
        (lambda x: np.asarray(x.to_device("cpu")).sum(), "stop_gradient"),
    ],
)
def test_what_cannot_be_differentiated_is_an_error(function, complaint):
    with pytest.raises(TypeError, match=f"^grad: .*({complaint})"):
        grad(function)(strida.ones(4))
    assert grad(strida.sum)(strida.ones(1)) == 1


def test_a_write_of_bits_is_an_error():
    def function(x):
        y = x * 2
        y.view("int64")[0] = 0
        return y.sum()

    with pytest.raises(TypeError, match=r"^grad: cannot differentiate an assignment"):
        grad(function)(strida.ones(4))


def test_a_missing_rule_that_no_gradient_reaches_is_no_error():
    gradient, _ = grad(lambda x: (x * 2, strida.special.gammainc(x, 1.0)), has_aux=True)(1.0)
    assert gradient == 2


@pytest.mark.parametrize("exp", [math.exp, lambda x: cmath.exp(x).real])
def test_a_python_number_warns(exp):
    with pytest.warns(UserWarning, match="no gradient flows"):
        grad(lambda x: x * exp(x))(1.0)


def test_bad_arguments():
    with pytest.raises(TypeError, match=r"^grad: needs real floating-point arrays .* int64"):
        grad(strida.sum)(strida.arange(3))
    with pytest.raises(TypeError, match=r"^grad: cannot choose argument 1 "):
        grad(strida.sum, 1)(1.0)
    with pytest.raises(ValueError, match="twice"):
        grad(strida.add, (1, -1))(1.0, 2.0)
    with pytest.raises(TypeError, match=r"^grad: expected arrays"):
        grad(strida.sum)({"name": "text"})
    with pytest.raises(ValueError, match=r"^vjp: output 0 has shape \(2,\), but its gradient has shape \(3,\)"):
        vjp(strida.exp, strida.ones(2))[1](strida.ones(3))
    with pytest.raises(ZeroDivisionError):
        grad(lambda x: x * (1 // 0))(1.0)
