"""Generated problems: pinned, varied, even, and confirmed by solvers that are not ours."""

import hashlib

import cvxpy as cp
import numpy as np
import pytest
import sympy as sp
from sklearn.svm import SVC

from lecturekit import practice
from lecturekit.practice import generators
from lecturekit.practice.dice import Dice

SEEDS = range(200)


def numbers_in(generated):
    if hasattr(generated, "X"):
        return [int(c) for c in [*generated.X.ravel(), *generated.y]]
    parts = [generated.f, *generated.h, *generated.l]
    x1, x2 = generated.variables
    terms = [x1**2, x2**2, x1, x2, sp.S.One]
    return [int(part.as_coefficients_dict().get(term, 0)) for part in parts for term in terms]


def test_dice_are_pinned():
    assert Dice("ab12").integers(0, 99, 5) == [29, 65, 51, 96, 15]
    assert Dice(7).shuffled(range(9)) == Dice("7").shuffled(range(9))


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("one_constraint", "2d233d52ac9b"),
        ("two_constraints", "90dd4a731d19"),
        ("with_equality", "61a79d78a523"),
        ("four_points", "dd77871c8ac8"),
    ],
)
def test_generators_are_pinned_and_varied(name, digest):
    drawn = [str(numbers_in(getattr(generators, name)(Dice(seed)))) for seed in range(300)]
    assert hashlib.sha256("".join(drawn).encode()).hexdigest()[:12] == digest
    assert len(set(drawn)) >= 285


def test_a_seed_of_endless_practice_is_pinned():
    objective, *constraints = np.reshape(
        numbers_in(practice.endless(1).posed("kkt").inputs), (3, 5)
    )
    assert list(objective) == [2, 1, 13, 4, 0]
    assert [list(row) for row in constraints] == [[0, 0, -1, -2, -5], [0, 0, -1, -1, -5]]


def nudged(values, seed):
    moved = np.array(values, dtype=float)
    moved[seed % len(moved)] += 0.004 * (-1) ** (seed // len(moved))
    return moved


@pytest.mark.parametrize(
    "generator", [generators.one_constraint, generators.two_constraints, generators.with_equality]
)
def test_kkt_problems_against_cvxpy(generator):
    for seed in SEEDS:
        problem = generator(Dice(seed))
        objective, *rows = np.reshape(numbers_in(problem), (-1, 5))
        x, m = cp.Variable(2), len(problem.h)
        sides = [row[2:4] @ x + row[4] for row in rows]
        constraints = [side <= 0 for side in sides[:m]] + [side == 0 for side in sides[m:]]
        cost = objective[:2] @ x**2 + objective[2:4] @ x
        cp.Problem(cp.Minimize(cost), constraints).solve(solver="CLARABEL")
        w = np.hstack([constraint.dual_value for constraint in constraints])
        z = np.concatenate([x.value, w])
        assert np.allclose(z, z.round(), atol=1e-4) and abs(z).max() < 4.01
        assert (w[:m] > 0.5).sum() == 1

        def judge(z, problem=problem, m=m):
            answer = {"x": list(z[:2]), "u": list(z[2 : 2 + m]), "v": list(z[2 + m :])}
            return practice.judge_optimum(problem, answer)

        assert judge(z).ok, seed
        assert not judge(nudged(z, seed)).ok, seed


def test_svm_problems_against_libsvm():
    for seed in SEEDS:
        dual = generators.four_points(Dice(seed))
        peer = SVC(kernel="linear", C=1e6, tol=1e-9).fit(dual.X, dual.y)
        alpha = np.zeros(4)
        alpha[peer.support_] = abs(peer.dual_coef_[0])
        assert (alpha > 0.1).sum() == 3 and np.allclose(alpha * 30, (alpha * 30).round(), atol=1e-3)
        assert practice.judge_alpha(dual, list(alpha)).ok, seed
        assert not practice.judge_alpha(dual, list(nudged(alpha, seed))).ok, seed
        assert not practice.judge_alpha(dual, list(alpha * 1.02)).ok, seed
        line = np.append(peer.coef_, peer.intercept_)
        for values, right in [(line, True), (nudged(line, seed), False)]:
            answer = {"w": list(values[:2]), "b": values[2], "margin": 1 / np.hypot(*line[:2])}
            assert practice.judge_rule(dual, answer).ok == right, seed


def test_dual_functions_against_completing_the_square():
    for seed in SEEDS:
        problem = generators.one_constraint(Dice(seed))
        (a, b, p, q, _), (_, _, m, n, c) = np.reshape(numbers_in(problem), (2, 5))
        g = f"{c}*u - ({p} + {m}*u)^2/{4 * a} - ({q} + {n}*u)^2/{4 * b}"
        assert practice.judge_dual_function(problem, g).ok, seed
        assert not practice.judge_dual_function(problem, f"{g} + u/100").ok, seed
