"""Problem set 3: a solver, applied to the Palmer penguins."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lecturekit.datasets import penguins
from lecturekit.practice.coding import (
    TOLERANCE,
    Case,
    as_expected,
    code,
    dual_of,
    read_pair,
    require,
)
from lecturekit.practice.dice import Dice
from lecturekit.practice.generators import balanced
from lecturekit.practice.judges import judge_numbers, judge_parts, show
from lecturekit.practice.plain import Plain
from lecturekit.practice.question import RIGHT, Question, Verdict
from lecturekit.practice.reading import read_array, read_parts
from lecturekit.qp import QP, solve_qp
from lecturekit.svm import decision_rule, fit_svm, svm_dual

MOST_STEPS = 3000


class Birds(NamedTuple):
    """Standardised bill length and depth. Chinstrap is +1, and Adélie is −1."""

    X: np.ndarray
    y: np.ndarray
    C: float
    X_new: np.ndarray
    y_new: np.ndarray


@cache
def _colony() -> tuple[np.ndarray, np.ndarray]:
    X, species = penguins(("Adelie", "Chinstrap"), ("bill_length_mm", "bill_depth_mm"))
    return ((X - X.mean(axis=0)) / X.std(axis=0)).round(3), np.where(species == "Chinstrap", 1, -1)


def birds(dice: Dice, chinstraps: int = 30, adelies: int = 50) -> Birds:
    """A training sample, and the rest of the colony."""
    X, y = _colony()
    counts = {1: chinstraps, -1: adelies}
    chosen = [dice.shuffled(np.flatnonzero(y == label))[:n] for label, n in counts.items()]
    rows = dice.shuffled(chosen[0] + chosen[1])
    C = dice.choice([0.5, 1.0, 2.0])
    return Birds(X[rows], y[rows], C, np.delete(X, rows, axis=0), np.delete(y, rows))


def _feasible(dice: Dice, y: np.ndarray, C: float) -> np.ndarray:
    """Multipliers strictly between 0 and C, with the same sum in each class."""
    weights = balanced(dice, y, 4)
    return C * weights / 2 ** int(weights.max()).bit_length()


def _outside(alpha: np.ndarray, case: Case) -> dict[str, np.ndarray | float]:
    return {"α ≥ 0": -alpha, "α ≤ C": alpha - case["C"], "Σαy = 0": abs(alpha @ case["y"])}


def step_case(dice: Dice, n: int, C: float, same_class: bool) -> Case:
    """n birds of each species, with a feasible alpha and a pair to move."""
    X, y, *_ = birds(dice, n, n)
    X = X.round(1)
    j = 1 + list(y[1:] == y[0]).index(same_class)
    i, j = dice.shuffled([0, j])
    return dict(K=(X @ X.T).round(2), y=y, C=C, alpha=_feasible(dice, y, C), i=i, j=j)


def _can_improve(dual: QP, alpha: np.ndarray, pair: list[int]) -> bool:
    """The objective is concave, so a step is best when no feasible nudge has a positive slope."""
    gradient = dual.Q[pair] @ alpha - 1
    for sign in 1, -1:
        direction = sign * dual.a[pair] * [1, -1]
        nudged = alpha[pair] + TOLERANCE * direction
        inside = (nudged >= 0).all() and (nudged <= dual.upper[pair]).all()
        if inside and gradient @ direction < -TOLERANCE:
            return True
    return False


def judge_step(case: Case, value: Plain) -> Verdict:
    alpha, pair = read_array(value, case["y"].shape, "the new alpha"), [case["i"], case["j"]]
    others = np.delete(alpha - case["alpha"], pair)
    verdict = require({"the rule that only i and j move": abs(others)} | _outside(alpha, case))
    if verdict.ok and _can_improve(dual_of(case), alpha, pair):
        message = f"It returned {show(alpha)}, but this pair can raise the objective further."
        return Verdict(0, message, "not the best step")
    return verdict


def gap_case(dice: Dice, n: int, C: float) -> Case:
    """n birds of each species, with a feasible alpha that is not optimal."""
    X, y, *_ = birds(dice, n, n)
    X, alpha = X.round(1), _feasible(dice, y, C)
    rule = decision_rule(svm_dual(X, y, C=C), alpha)
    return dict(K=(X @ X.T).round(2), y=y, C=C, alpha=alpha, b=rule.b, expected=rule.gap)


def training_case(dice: Dice, chinstraps: int, adelies: int, C: float) -> Case:
    X, y, *_ = birds(dice, chinstraps, adelies)
    return dict(K=(X @ X.T).round(6), y=y, C=C)


def judge_training(case: Case, value: Plain) -> Verdict:
    """Take the steps again, and see where they lead."""
    y, dual = case["y"], dual_of(case)
    claimed, steps = read_pair(value, "alpha, steps")
    if not isinstance(steps, list) or len(steps) > MOST_STEPS:
        return Verdict(0, f"Expected a list of at most {MOST_STEPS} steps.", "too many steps")
    alpha = np.zeros(len(y))
    for number, (i, j, t) in enumerate(read_array(steps, [len(steps), 3], "steps"), 1):
        if i == j or not {i, j} <= set(range(len(y))):
            return Verdict(0, f"Step {number} does not name two different birds.", "bad pair")
        pair = [int(i), int(j)]
        alpha[pair] += t * y[pair] * [1, -1]
        if not require(_outside(alpha, case)).ok or _can_improve(dual, alpha, pair):
            message = f"Step {number} is not the best feasible step for its pair."
            return Verdict(0, message, "not the best step")
    if abs(alpha - read_array(claimed, y.shape, "alpha")).max() > TOLERANCE:
        return Verdict(0, "The steps do not lead to the alpha returned.", "steps do not match")
    reached, best = -dual.value(alpha), -solve_qp(dual, method="barrier").value
    if reached >= 0.999 * best:
        return RIGHT
    message = f"Its dual value is {show(reached)}, and the optimum is {show(best)}."
    return Verdict(0.5 * (reached >= 0.99 * best), message, "stops short of the optimum")


def state_birds(sample: Birds) -> str:
    return (
        f"You have {len(sample.y)} birds to train on, {len(sample.y_new)} new birds, "
        f"and $C = {sample.C:g}$. Your first bird is at ${tuple(sample.X[0].tolist())}$."
    )


def judge_classifier(sample: Birds, answer: Plain) -> Verdict:
    """The errors are those of the student's own line, so a nearby line costs nothing."""
    X, y, C, X_new, y_new = sample
    parts = read_parts(answer, ["w", "b", "errors"])
    w, b = read_array(parts["w"], [2], "w"), read_array(parts["b"], (), "b")
    reached = w @ w / 2 + C * (1 - y * (X @ w + b)).clip(0).sum()
    best = fit_svm(X, y, C=C).primal_value
    if reached > 1.01 * best:
        message = f"This line's primal value is {show(reached)}, and the optimum is {show(best)}."
        return Verdict(0.25 * (reached <= 1.1 * best), message, "not the optimal line")
    errors = np.sum(y_new * (X_new @ w + b) <= 0)
    return judge_parts(
        {"line": True, "errors": parts["errors"]},
        line=lambda _: RIGHT,
        errors=lambda count: judge_numbers(errors, count),
    )


pair_step = code(
    "Write pair_step(K, y, C, alpha, i, j).",
    lambda dice: [
        step_case(dice, *size)
        for size in [(1, 4, False), (2, 1, False), (2, 1, True), (3, 0.25, True)]
    ],
    judge_step,
)
duality_gap = code(
    "Write duality_gap(K, y, C, alpha, b).",
    lambda dice: [gap_case(dice, *size) for size in [(1, 0.25), (2, 1), (4, 0.5)]],
    as_expected,
)
train = code(
    "Write train(K, y, C).",
    lambda dice: [training_case(dice, *size) for size in [(1, 1, 1), (3, 3, 1), (15, 25, 1)]],
    judge_training,
)
classifier = Question(birds, state_birds, judge_classifier)
