"""The logistic likelihood for any number of classes, with or without Firth's penalty.

`x` holds the design by columns, (p, n), and `y` the class of each row; class 0 is the baseline.
Coefficients run class by class. Firth's penalty is half the log determinant of the information.
"""

import math

from handful.core.types import Booleans, Floats, Integers
from handful.numerics.compiled import Function, kernel, part

_MAX_STEPS = 400
_SETTLED = 1e-10  # log-likelihood still to gain; the last step, taken unseen, removes most of it


def _part(function: Function) -> Function:
    return part(function, fastmath={"reassoc", "contract"})  # reordered sums can be vectorised


@_part
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_part
def _apply(matrix: Floats, vector: Floats, out: Floats) -> None:
    for i in range(len(vector)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        out[i] = total


@_part
def _add(target: Floats, keep: float, share: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = (keep * target[i] if keep else 0.0) + share * source[i]


@_part
def _weighted_dot(a: Floats, b: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += a[i] * b[i] * weights[i]
    return total


@_part
def _add_product(target: Floats, keep: float, share: float, a: Floats, b: Floats) -> None:
    for i in range(len(target)):
        target[i] = (keep * target[i] if keep else 0.0) + share * a[i] * b[i]


@_part
def _invert(matrix: Floats, diagonal: Floats) -> float:
    """Invert in place and return the log determinant; -inf unless positive definite."""
    size = len(matrix)
    for k in range(size):
        diagonal[k] = matrix[k, k]
    log_determinant = 0.0
    for k in range(size):
        pivot = matrix[k, k]
        if not pivot > 1e-13 * abs(diagonal[k]) + 1e-200:
            return -math.inf
        log_determinant += math.log(pivot)
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                factor = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant


@_part
def _probabilities(x: Floats, y: Integers, weights: Floats, beta: Floats, chance: Floats) -> float:
    """Fill `chance`, (classes, n), and return the log-likelihood."""
    p, n = x.shape
    classes = len(chance)
    for a in range(classes):
        for r in range(p if a else 1):
            _add(chance[a], 1.0 * (r > 0), beta[(a - 1) * p + r] if a else 0.0, x[r])
    total, product = 0.0, 1.0
    for i in range(n):
        if weights[i] == 0:  # absent from this resample: whatever `chance` holds is never counted
            continue
        top = 0.0
        for a in range(1, classes):
            top = max(top, chance[a, i])
        total += weights[i] * (chance[y[i], i] - top)
        scale = 0.0
        for a in range(classes):
            chance[a, i] = math.exp(chance[a, i] - top) if chance[a, i] < top else 1.0
            scale += chance[a, i]
        share = 1 / scale
        for a in range(classes):
            chance[a, i] *= share
        for _ in range(int(weights[i])):  # one logarithm serves hundreds of rows
            product *= scale
            if product > 1e250:
                total, product = total - math.log(product), 1.0
    return total - math.log(product)


@_part
def _information(
    x: Floats,
    y: Integers,
    weights: Floats,
    chance: Floats,
    score: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """Fill `out` with the information, and `score` with each row's residuals."""
    p, n = x.shape
    for a in range(1, len(chance)):
        for b in range(1, a + 1):
            for i in range(n):
                score[a, i] = (y[i] == a) - chance[a, i]
                scratch[i] = weights[i] * chance[a, i] * ((a == b) - chance[b, i])
            u, v = (a - 1) * p, (b - 1) * p
            for r in range(p):
                for s in range(r + 1):
                    entry = _weighted_dot(x[r], x[s], scratch)
                    out[u + r, v + s] = out[u + s, v + r] = entry
                    out[v + s, u + r] = out[v + r, u + s] = entry


@_part
def _gradient(
    x: Floats,
    weights: Floats,
    firth: bool,
    chance: Floats,
    inverse: Floats,
    score: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """Fill `out`, after adding the penalty's part to each row's `score`."""
    p, n = x.shape
    classes = len(chance)
    for a in range(1, classes if firth else 0):
        for b in range(1, a + 1):
            u, v = (a - 1) * p, (b - 1) * p
            for r in range(p):
                for s in range(r + 1):
                    entry = inverse[u + r, v + s] + inverse[u + s, v + r]
                    entry *= (0.5 if r == s else 1.0) * (0.5 if a == b else 1.0)
                    _add_product(scratch, 1.0 * (r > 0), entry, x[r], x[s])
            for c in range(1, classes):
                same, is_a, is_b = 1.0 * (a == b), 1.0 * (a == c), 1.0 * (b == c)
                for i in range(n):
                    of_c, of_b = chance[c, i], chance[b, i]
                    change = (is_a - of_c) * (same - of_b) - of_b * (is_b - of_c)
                    score[c, i] += scratch[i] * chance[a, i] * change
    for at in range(len(out)):
        out[at] = _weighted_dot(x[at % p], score[1 + at // p], weights)


@_part
def _curvature(
    information: Floats, extra: Floats, held: Booleans, jitter: float, out: Floats
) -> None:
    for i in range(len(held)):
        for j in range(len(held)):
            out[i, j] = 0.0 if held[i] or held[j] else information[i, j] + extra[i, j]
        out[i, i] += 1.0 if held[i] else jitter


@_part
def _learn(extra: Floats, step: Floats, fall: Floats, expected: Floats) -> None:
    """Update the penalty's share of the curvature from the gradient's `fall` over a step (BFGS)."""
    foreseen, seen = _dot(expected, step), _dot(fall, step)
    if foreseen > 0 and seen > 0.01 * foreseen:
        for i in range(len(step)):
            for j in range(len(step)):
                extra[i, j] += fall[i] * fall[j] / seen - expected[i] * expected[j] / foreseen


@kernel
def evaluate(
    x: Floats,
    y: Integers,
    weights: Floats,
    firth: bool,
    beta: Floats,
    by_row: Floats,
    gradient: Floats,
    information: Floats,
    inverse: Floats,
) -> float:
    """Fill `gradient` and `information`, and return the log-likelihood."""
    chance, score, scratch = by_row[0], by_row[1], by_row[1, 0]  # the baseline has no score
    value = _probabilities(x, y, weights, beta, chance)
    _information(x, y, weights, chance, score, scratch, information)
    if firth:
        for i in range(len(beta)):
            _add(inverse[i], 0.0, 1.0, information[i])
        value += _invert(inverse, gradient) / 2
    _gradient(x, weights, firth, chance, inverse, score, scratch, gradient)
    return value


@kernel
def maximize(
    x: Floats,
    y: Integers,
    counts: Floats,
    firth: bool,
    held: Booleans,
    directions: Floats,
    betas: Floats,
    logliks: Floats,
    by_row: Floats,
    matrices: Floats,
    vectors: Floats,
) -> None:
    """`Likelihood.maximize`, compiled, in place on `betas`. The last three are room to work in.

    `counts` says how often each row of data appears, in one line or a line for each search.
    """
    size = len(held)
    extra, curvature, information, inverse = matrices[0], matrices[1], matrices[2], matrices[3]
    gradient, fall, step, work = vectors[0], vectors[1], vectors[2], vectors[3]
    for job in range(len(betas)):
        beta, weights = betas[job], counts[job % len(counts)]
        for i in range(size):
            _add(extra[i], 0.0, 0.0, beta)
        best, gain = -math.inf, 0.0
        logliks[job] = -math.inf
        for turn in range(_MAX_STEPS):
            value = evaluate(x, y, weights, firth, beta, by_row, gradient, information, inverse)
            if not value > best - 1e-13 * abs(best):
                if turn == 0 or (gain < 1e-7 and firth):
                    logliks[job] = best
                    break
                _add(step, 0.5, 0.0, step)
                _add(beta, 1.0, -1.0, step)
                continue
            for i in range(size):
                gradient[i] *= not held[i]
            if firth and turn:
                _curvature(information, extra, held, 0.0, curvature)
                _apply(curvature, step, work)
                _add(fall, 1.0, -1.0, gradient)
                _learn(extra, step, fall, work)
            for attempt in range(3):
                _curvature(information, extra, held, 1e-9 * (attempt == 2), inverse)
                if _invert(inverse, work) > -math.inf:
                    break
                for i in range(size):
                    _add(extra[i], 0.0, 0.0, gradient)
            _apply(inverse, gradient, step)
            _add(fall, 0.0, 1.0, gradient)
            if len(directions):
                direction = directions[job]
                _apply(inverse, direction, work)
                _add(step, 1.0, -_dot(direction, step) / _dot(direction, work), work)
            best, gain, longest = value, _dot(step, gradient) / 2, 0.0
            for i in range(size):
                longest = max(longest, abs(step[i]) / (4 + abs(beta[i])))
            _add(step, 1 / max(longest, 1.0), 0.0, gradient)
            _add(beta, 1.0, 1.0, step)
            if gain < _SETTLED + 1e-15 * abs(value):
                # A flat likelihood with large Newton steps has no finite maximum.
                endless = not firth and not len(directions) and (attempt > 0 or longest > 0.001)
                logliks[job] = -math.inf if endless else value + gain
                break
