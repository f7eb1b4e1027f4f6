"""Matplotlib draws from CPU arrays the very picture that it draws from NumPy's."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from support import noise

import strida

PLOTS = [
    "axes.plot(x, y), axes.plot(y), axes.plot(x[:12], m.T[:, :2]), axes.axhline(y.mean()), axes.set_xlim(x[0], x[-1])",
    "axes.scatter(x, y, s=10 * x + 1, c=y)",
    "axes.figure.colorbar(axes.imshow(m, vmin=m.min()))",
    "axes.imshow(abs(m).clip(0, 1).reshape(9, 4, 3))",
    "axes.hist(y, bins=5), axes.hist(y, bins=x[::4] - 2, weights=x, histtype='step')",
    "axes.contour(m), axes.contourf(x[:12], x[:9], m, levels=x[:6] - 0.5, alpha=0.5)",
    "axes.bar(x, y, 0.1), axes.errorbar(x, y, abs(y) / 4), axes.step(x, y), axes.fill_between(x, y, where=y > 0)",
    "axes.pcolormesh(x[:13], x[:10], m), axes.quiver(x, y, y, x)",
    "axes.boxplot(m), axes.violinplot(y)",
    "axes.hist2d(x, y, 4), axes.stem(x, y), axes.annotate('here', (x[3], y[3]))",
]


def picture(source, convert):
    inputs = {"x": np.linspace(0, 4, 25), "y": noise(25, "float64"), "m": noise((9, 12), "float64", 1)}
    canvas = FigureCanvasAgg(Figure((2, 2), dpi=60))
    axes = canvas.figure.add_subplot(xticks=[], yticks=[])
    eval(source, {"axes": axes, **{name: convert(x) for name, x in inputs.items()}})
    canvas.draw()
    return np.array(canvas.buffer_rgba())


@pytest.mark.parametrize("source", PLOTS)
def test_a_cpu_array_is_drawn(source, place):
    # Results are plotted from the CPU wherever they were computed.
    actual = picture(source, lambda x: (strida.asarray(x, device=place) * 1).to_device("cpu"))
    np.testing.assert_array_equal(actual, picture(source, np.array))


@pytest.mark.parametrize("source", ["axes.plot(x, y)", "axes.scatter(x, y)", "axes.imshow(m)", "axes.hist(y)"])
def test_a_gpu_array_is_refused(source, gpu):
    with pytest.raises(TypeError, match="to_device"):
        picture(source, lambda x: strida.asarray(x, device=gpu))
