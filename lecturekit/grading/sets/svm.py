"""Problem set 2: the SVM dual by hand."""

import math

import numpy as np

from lecturekit.practice.coding import TOLERANCE, Case, code, read_pair, require
from lecturekit.practice.dice import Dice
from lecturekit.practice.generators import balanced, labels, matrix
from lecturekit.practice.judges import judge_numbers, judge_parts, show
from lecturekit.practice.plain import Plain
from lecturekit.practice.question import RIGHT, Question, Verdict
from lecturekit.practice.reading import read_array, read_number
from lecturekit.practice.svm_judges import (
    judge_alpha,
    judge_bias,
    judge_dual_objective,
    optimum,
    tabulate,
)
from lecturekit.svm import SVMDual, svm_dual


def sandwiched_point(dice: Dice) -> SVMDual:
    """Three points on a line, with the odd label in the middle, and the kernel (xz + 1)²."""
    middle, label = dice.integer(-1, 1), dice.choice([-1, 1])
    left, right = middle - dice.integer(1, 2), middle + dice.integer(1, 2)
    points = dice.shuffled([([left], label), ([middle], -label), ([right], label)])
    X, y = zip(*points, strict=True)
    return svm_dual(X, y, kernel="poly", degree=2, gamma=1, coef0=1)


def judge_sandwich(dual: SVMDual, answer: Plain) -> Verdict:
    return judge_parts(
        answer,
        objective=lambda formula: judge_dual_objective(dual, formula),
        alpha=lambda alpha: judge_alpha(dual, alpha),
        b=lambda b: judge_bias(dual, b),
    )


def pair_and_track(dice: Dice) -> tuple[SVMDual, int]:
    """A point of each class, and the height of the track along which a third one slides."""
    negative = matrix(dice, 1, 2)[0]
    positive = negative + [dice.integer(1, 2), dice.nonzero(2)]
    return svm_dual([positive, negative], [1, -1]), int(positive[1]) + dice.nonzero(3)


def state_newcomer(inputs: tuple[SVMDual, int]) -> str:
    return f"{tabulate(inputs[0])}\n\nThe newcomer is $x_3 = (t, {inputs[1]})$, with $y_3 = +1$."


def judge_newcomer(inputs: tuple[SVMDual, int], answer: Plain) -> Verdict:
    pair, height = inputs
    start, end = optimum(pair).decision_function([[0, height], [1, height]])
    return judge_parts(
        answer,
        alpha=lambda alpha: judge_alpha(pair, alpha),
        t=lambda t: judge_numbers((1 - start) / (end - start), t),
    )


def multipliers_case(dice: Dice, n: int, d: int) -> Case:
    """n points in d dimensions, and a feasible alpha whose w is not zero."""
    while True:
        X, y = matrix(dice, n, d), labels(dice, n)
        alpha = balanced(dice, y, 3) / 8
        if ((alpha * y) @ X).any():
            return dict(X=X, y=y, alpha=alpha)


def judge_multiple(case: Case, value: Plain) -> Verdict:
    """Along the ray the objective is a parabola through 0, or a straight line."""
    t, dual = read_number(value), svm_dual(case["X"], case["y"])
    once, twice = (dual.dual_value(k * case["alpha"]) for k in (1, 2))
    if math.isclose(twice, 2 * once):
        return RIGHT if t == math.inf else Verdict(0, "This ray has no top.", "misses w = 0")
    if not 0 < t < 1e12:
        return Verdict(0, f"It returned {show(t)}, but the top is at a finite t > 0.", "value")
    below, here, above = (dual.dual_value(k * t * case["alpha"]) for k in (0.5, 1, 1.5))
    if abs(above - below) <= TOLERANCE * abs(here):
        return RIGHT
    better = "larger" if above > below else "smaller"
    return Verdict(
        0, f"It returned {show(t)}, but a {better} t does better.", f"t must be {better}"
    )


def margin_case(dice: Dice, n: int, d: int) -> Case:
    """n points in d >= n - 1 dimensions, none of them in the affine span of the others."""
    while True:
        X = matrix(dice, n, d)
        if np.linalg.matrix_rank(X[1:] - X[0]) == n - 1:
            return dict(K=X @ X.T, y=labels(dice, n))


def judge_on_margin(case: Case, value: Plain) -> Verdict:
    K, y = case.values()
    alpha, b = read_pair(value, "alpha, b")
    alpha, b = read_array(alpha, y.shape, "alpha"), read_array(b, (), "b")
    return require({"Σαy = 0": abs(alpha @ y), "y·f(x) = 1": abs(y * (K @ (alpha * y) + b) - 1)})


def kernel_case(dice: Dice, n: int, d: int) -> Case:
    X, y, alpha = multipliers_case(dice, n, d).values()
    return dict(K=X @ X.T, y=y, alpha=alpha)


def judge_bias_range(case: Case, value: Plain) -> Verdict:
    """At each end of the range, the worst point of one class is exactly on the margin."""
    K, y, alpha = case.values()
    ends = zip(read_array(value, [2], "(low, high)"), [1, -1], ["low", "high"], strict=True)
    for b, label, end in ends:
        worst = min((y * (K @ (alpha * y) + b))[y == label])
        if abs(worst - 1) > TOLERANCE:
            message = f"With b = {show(b)}, the least y·f(x) in class {label:+} is {show(worst)}."
            return Verdict(0, message, f"wrong {end} end")
    return RIGHT


sandwich = Question(sandwiched_point, tabulate, judge_sandwich)
newcomer = Question(pair_and_track, state_newcomer, judge_newcomer)
best_multiple = code(
    "Write best_multiple(X, y, alpha).",
    lambda dice: [multipliers_case(dice, *size) for size in [(2, 1), (3, 2), (5, 2)]],
    judge_multiple,
)
on_margin = code(
    "Write on_margin(K, y).",
    lambda dice: [margin_case(dice, *size) for size in [(2, 2), (3, 3), (3, 2)]],
    judge_on_margin,
)
bias_range = code(
    "Write bias_range(K, y, alpha).",
    lambda dice: [kernel_case(dice, *size) for size in [(2, 1), (4, 2), (6, 2)]],
    judge_bias_range,
)
