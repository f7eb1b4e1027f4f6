"""Programs of several kinds, written as NumPy's users write them. Each takes the module that it calls `np`.

Their random numbers come from `rng`, a NumPy generator, since Strida's streams are not NumPy's.
"""

import collections
import heapq
import math


def edge_detection(np, rng):
    image = np.uint8(rng.integers(0, 256, (40, 48, 3)))
    gray = np.dot(image[..., :3], [0.299, 0.587, 0.114]).round().astype(np.uint8)
    counts, _ = np.histogram(gray.flatten(), 256, [0, 256])
    cdf = counts.cumsum()
    equalised = np.uint8((cdf - cdf.min()) * 255 / (cdf.max() - cdf.min()))[gray]
    y, x = np.mgrid[-2:3, -2:3]
    kernel = np.exp(-(x**2 + y**2) / 2.0)
    kernel /= kernel.sum()
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(equalised, 2, mode="reflect"), kernel.shape)
    smooth = np.einsum("ijkl,kl->ij", windows, kernel)
    gy, gx = np.gradient(smooth)
    magnitude = np.hypot(gx, gy)
    direction = np.rad2deg(np.arctan2(gy, gx)) % 180
    strong = magnitude > np.percentile(magnitude, 80)
    rows, columns = np.ogrid[:40, :48]
    strong[(rows - 20) ** 2 + (columns - 24) ** 2 > 19**2] = False
    overlay = np.dstack([gray] * 3)
    overlay[strong] = (255, 0, 0)
    return overlay, np.argwhere(strong), np.digitize(direction[strong], [45, 90, 135]), np.rot90(smooth)


def classifier(np, rng):
    features = np.asarray(rng.normal(size=(120, 5)))
    labels = (features[:, 0] > 0).astype(int) + (features[:, 1] > 0.5)
    features = np.c_[np.ones(len(features)), (features - features.mean(0)) / features.std(0)]
    weights = [np.array(rng.normal(size=shape)) * np.sqrt(2 / shape[0]) for shape in [(6, 16), (16, 3)]]
    losses = []
    for _ in range(3):
        for batch in np.array_split(np.asarray(rng.permutation(120)), 4):
            x, y = features[batch], labels[batch]
            hidden = np.maximum(0, x.dot(weights[0]))
            scores = hidden @ weights[1]
            scores -= np.max(scores, axis=1, keepdims=True)
            odds = np.exp(scores) / np.sum(np.exp(scores), axis=1, keepdims=True)
            losses.append(-np.log(odds[range(len(y)), y] + np.finfo(float).eps).mean())
            odds[np.arange(y.shape[0]), y] -= 1
            back = odds @ weights[1].T
            back[hidden <= 0] = 0
            for weight, slope in zip(weights, [x.T @ back, hidden.T @ odds], strict=True):
                weight -= 0.01 * np.clip(slope, a_min=-5, a_max=5, out=slope)
    predicted = np.argmax(np.maximum(0, features @ weights[0]) @ weights[1], axis=-1)
    confusion = np.zeros((3, 3), dtype=np.int64)
    np.add.at(confusion, (labels, predicted), 1)
    totals = confusion.sum(0)
    precision = np.divide(np.diag(confusion), totals, out=np.zeros(3), where=totals != 0)
    report = f"{np.mean(predicted == labels):.1%} right, best loss {min(losses):.4f} at {np.argmin(losses)}"
    return np.array(losses), confusion, precision, np.eye(3)[labels].sum(axis=0), report


def heat_and_springs(np, _rng):
    n = 12
    x, h = np.linspace(0, 1, n + 2, retstep=True)
    second = np.diag(np.full(n, -2.0)) + np.eye(n, k=1) + np.eye(n, k=-1)
    laplacian = (np.kron(np.identity(n), second) + np.kron(second, np.identity(n))) / h**2
    xx, yy = np.meshgrid(x[1:-1], x[1:-1], indexing="ij")
    steady = np.linalg.solve(laplacian, -np.sin(np.pi * xx).ravel() * yy.ravel()).reshape(n, n)
    u = np.zeros((n + 2,) * 2)
    u[1:-1, 1:-1] = steady
    steps = 0
    while np.linalg.norm(u, np.inf) > 0.5 * np.abs(steady).sum(1).max():
        u[1:-1, 1:-1] += 0.2 * (np.diff(u, 2, axis=0)[:, 1:-1] + np.diff(u, 2, axis=1)[1:-1])
        steps += 1
    system = np.block([[np.zeros((n, n)), np.eye(n)], [second, -0.1 * np.eye(n)]])
    path = np.empty((21, 2 * n))
    path[0] = np.r_[np.sin(np.pi * x[1:-1]), np.zeros(n)]
    for i in range(1, len(path)):
        path[i] = path[i - 1] + 0.1 * system @ (path[i - 1] + 0.05 * system @ path[i - 1])
    stiffness = -second
    stiffness.flat[:: n + 1] += 0.5
    return u, steps, path, np.sqrt(np.linalg.eigvalsh(stiffness)), np.trapezoid(np.trapezoid(u, x), x)


def prices(np, rng):
    returns = np.array(rng.normal(0.001, 0.02, (300, 4)))
    price = 100 * np.cumprod(1 + returns, axis=0)
    gappy = price[:, 0].copy()
    gappy[np.asarray(rng.choice(300, 20, replace=False))] = np.nan
    known = ~np.isnan(gappy)
    days = np.arange(gappy.size)
    filled = np.interp(days, days[known], gappy[known])
    carried = gappy[np.maximum.accumulate(np.where(known, days, 0))]
    average = np.convolve(filled, np.ones(20) / 20, mode="valid")
    crossings = np.where(np.diff(np.sign(filled[19:] - average)))[0]
    drawdown = 1 - price / np.maximum.accumulate(price)
    slope, intercept = np.polyfit(days, np.log(filled), 1)
    monthly = np.add.reduceat(returns, np.arange(0, 300, 21))
    centred = returns[:, 0] - returns[:, 0].mean()
    autocorrelation = np.correlate(centred, centred, "full")[len(centred) - 1 :][:10] / centred.var() / len(centred)
    correlation = np.corrcoef(returns, rowvar=False)
    worst = np.unravel_index(drawdown.argmax(), drawdown.shape)
    regime = np.select([drawdown[:, 0] > 0.1, drawdown[:, 0] > 0.02], [2, 1], default=0)
    with np.printoptions(precision=3, suppress=True):
        text = str(correlation[np.triu_indices(4, k=1)])
    summary = [np.nanmedian(gappy), np.nanstd(gappy, ddof=1), math.exp(intercept), round(slope * 252, 6)]
    return carried, crossings, monthly, autocorrelation, worst, np.unique(regime, return_counts=True), text, summary


def graphs(np, rng):
    points = np.array(rng.random((25, 2)))
    distance = np.linalg.norm(points[:, None] - points[None, :], axis=-1)
    np.fill_diagonal(distance, np.inf)
    nearest = np.argsort(distance, axis=1)[:, :3]
    weight = np.full_like(distance, np.inf)
    np.put_along_axis(weight, nearest, np.take_along_axis(distance, nearest, 1), 1)
    weight = np.minimum(weight, weight.T)

    shortest = weight.copy()
    shortest[np.diag_indices_from(shortest)] = 0
    for k in range(len(shortest)):
        np.minimum(shortest, np.add.outer(shortest[:, k], shortest[k]), out=shortest)

    best, queue = {}, [(0.0, 0)]
    while queue:
        cost, node = heapq.heappop(queue)
        if node not in best:
            best[node] = cost
            for other in np.flatnonzero(np.isfinite(weight[node])):
                heapq.heappush(queue, (cost + weight[node, other], other))
    assert np.allclose([best[node] for node in sorted(best)], shortest[0, sorted(best)])

    links = np.isfinite(weight).astype(float)
    rank = np.ones(25) / 25
    for _ in range(10):
        rank = 0.15 / 25 + 0.85 * (links / links.sum(axis=0)) @ rank
    degrees = collections.Counter(links.sum(1).astype(int).tolist())
    rest = np.delete(np.delete(links, rank.argmax(), 0), rank.argmax(), 1)
    return shortest, rank, sorted(degrees.items()), np.trace(np.linalg.matrix_power(rest, 3)) // 6


def puzzles(np, rng):
    is_prime = np.ones(500, dtype=bool)
    is_prime[:2] = False
    for n in range(2, int(np.sqrt(len(is_prime))) + 1):
        if is_prime[n]:
            is_prime[n * n :: n] = False
    primes = is_prime.nonzero()[0]

    board = np.array(rng.random((16, 16)) < 0.4)
    for _ in range(4):
        around = sum(np.roll(board, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
        board = (around == 3) | (board & (around == 2))
    picture = "\n".join("".join("#" if cell else "." for cell in row) for row in board[:4])

    first, second = np.frombuffer(b"kitten", np.uint8), np.frombuffer(b"sitting", np.uint8)
    table = np.ndarray((len(first) + 1, len(second) + 1), dtype=np.intc)
    table[:, 0], table[0] = range(table.shape[0]), range(table.shape[1])
    for i, j in np.ndindex(len(first), len(second)):
        table[i + 1, j + 1] = min(table[i, j + 1] + 1, table[i + 1, j] + 1, table[i, j] + (first[i] != second[j]))

    c = np.add.outer(1j * np.linspace(-1, 1, 15), np.linspace(-2, 0.5, 21))
    z, escape = np.zeros_like(c), np.zeros(c.shape, np.uint8)
    with np.errstate(over="ignore", invalid="ignore"):
        for step in range(12):
            inside = abs(z) < 2
            z[inside] = z[inside] ** 2 + c[inside]
            np.putmask(escape, inside, step)

    gaps = np.ediff1d(primes)
    starts = np.r_[0, np.flatnonzero(gaps[1:] != gaps[:-1]) + 1]
    assert np.array_equal(np.repeat(gaps[starts], np.diff(np.append(starts, gaps.size))), gaps)
    return np.bincount(gaps), np.insert(primes[:4], 0, 1), picture, table, escape, "%d edits" % table[-1, -1]  # noqa: UP031


PROGRAMS = [edge_detection, classifier, heat_and_springs, prices, graphs, puzzles]
