"""A linear SVM on many points: the method of multipliers, in the d + 1 unknowns z = (w, b).

For a stiffness σ, let each multiplier respond to how far its point falls short of the margin:
α(z) = clip(α + σ·(1 − yᵢf(xᵢ)), 0, C). Find the z at which these satisfy w = Σαᵢyᵢxᵢ and
Σαᵢyᵢ = 0; that z minimises the primal with its corners rounded off (`rounded_primal.py`).
Accept the multipliers, stiffen σ, and repeat.

`guess` is α(z) before clipping, row i of A is yᵢ(xᵢ, 1), and the `band` is the set of points
whose guess needs no clipping. Only they add curvature, so time and memory are linear in n.
"""

from collections.abc import Iterator

import numpy as np

from lecturekit.qp.matrices import Array, Rows
from lecturekit.svm.rounded_primal import Points, clip, crossings, newton_step

Steps = Iterator[tuple[Array, Array]]


def primal_newton(Z: Array, y: Array, C: float) -> Steps:
    """Ever better pairs (α, w). Row i of Z is yᵢxᵢ, and C may be infinite."""
    n, d = Z.shape
    if d > n:  # w lies in the span of the points
        basis, R = np.linalg.qr(Z.T)
        yield from ((alpha, basis @ w) for alpha, w in primal_newton(R.T, y, C))
        return
    A = np.empty((n, d + 1), order="F")
    A[:, :-1], A[:, -1] = Z, y
    size = float(np.einsum("ij,ij->", Z, Z)) / n or 1 / min(C, 1)
    sigma = min(5 * C, 100 / size)
    z, guess = least_squares_start(A, sigma, C)
    for alpha, better in rounds(Points(A, C, np.zeros(d + 1)), z, guess, np.zeros(n), sigma):
        yield alpha, better[:-1]
        if not alpha.item(alpha.argmax()) * size < 1e27:  # rounding swamps Σαᵢyᵢxᵢ
            return


def least_squares_start(A: Array, sigma: float, C: float) -> tuple[Array, Array]:
    """Fit yᵢf(xᵢ) = 1, then scale the fit to about where the rounded primal stops falling."""
    z = newton_step(A, sigma, np.full(len(A), -sigma).dot(A))
    fall, bend = A.dot(sigma * z), sigma * z[:-1].dot(z[:-1])
    scales = [0, 1, 1.4, 2, 3, 5, 10]
    slopes = [t * bend - clip(sigma - t * fall, C).dot(fall) for t in scales]
    t = np.interp(0, slopes, scales)
    return t * z, sigma - t * fall


def rounds(points: Points, z: Array, guess: Array, alpha: Array, sigma: float) -> Steps:
    """Pairs (α, z), until α stops moving. A rough z will do while the band is narrowing."""
    band, narrowest, spare = np.arange(0), np.inf, 8 * len(z) + 100
    rough, exact, failures = True, False, 0
    for _ in range(60):
        if not exact:
            z, guess, failed = points.minimise(z, guess, sigma, rough)
            failures += failed
        previous, alpha = alpha, clip(guess, points.C)
        yield alpha, z
        if failures > 1:  # Newton's steps are lost in rounding, and a stiffer σ is worse
            return
        if not (rough or exact) and np.abs(alpha - previous).max() <= 1e-10 * sigma:
            return  # only a full minimisation removes the rounding errors of a leap in σ
        old_band, band = band, (alpha == guess).nonzero()[0]
        rough, narrowest = len(band) < 0.8 * narrowest, min(narrowest, len(band))
        settled = len(band) <= len(z) or band.tobytes() == old_band.tobytes()
        z, guess, sigma, exact = stiffen(points, z, guess, previous, sigma, band, settled)
        count = len(band) + spare
        if exact or 2 * count + 500 > len(guess):
            continue
        # Most points are now far from the margin. Hold their multipliers, finish with the
        # nearest ones alone, and then check that the others are still on their side.
        rows = np.argpartition(np.maximum(-guess, guess - points.C), count)[:count]
        whole = clip(guess, points.C)
        nearest = points.only(rows, whole)
        for part, end in rounds(nearest, z, guess[rows], alpha[rows], sigma):
            whole[rows] = part
            yield whole, end
        misplaced = whole != np.where(points.A.dot(end) < 1, points.C, 0.0)
        misplaced[rows] = False
        if not misplaced.any():
            return
        spare *= 3


def stiffen(
    points: Points, z: Array, guess: Array, previous: Array, sigma: float, band: Rows, settled: bool
) -> tuple[Array, Array, float, bool]:
    """The next z, guesses and σ, supposing that the band stays as it is; and whether it does.

    A settled band may be the final one, so it tries the stiffest σ that rounding allows.
    """
    A, C = points.A, points.C
    alpha, push = clip(guess, C), guess - previous  # push is σ·(1 − yᵢf(xᵢ))
    most = 1e7 * alpha.item(alpha.argmax()) / sigma
    if most < 2:
        return z, alpha + push, sigma, False
    near = A[band]
    gradient, pull = points.gradient(z, alpha), push[band].dot(near)
    usual = min(most, 5 if len(band) > 3 * len(z) else 3)
    for growth in (most, usual) if settled and most > usual else (usual,):
        dz = newton_step(near, growth * sigma, gradient - growth * pull)
        new = alpha + growth * push - A.dot(growth * sigma * dz)
        if exact := len(band) > 0 and not any(map(len, crossings(guess, new, C))):
            break
    return z + dz, new, growth * sigma, exact
