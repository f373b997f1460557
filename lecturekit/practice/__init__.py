"""Questions that are judged by the mathematics, and homework built from them."""

from lecturekit.lazy import on_first_use

_NAMES = {
    "question": ["Question", "Verdict", "fixed"],
    "study": ["Exercise", "Homework"],
    "course": ["homework", "endless"],
    "judges": ["Mistake", "Option", "choice", "judge_numbers", "judge_parts"],
    "coding": ["code", "agrees_with"],
    "algebra": ["judge_formula"],
    "derivation": ["judge_derivation"],
    "kkt_judges": ["state", "judge_lagrangian", "judge_optimum"],
    "dual_judges": ["judge_dual_function"],
    "svm_judges": ["tabulate", "judge_dual_objective", "judge_alpha", "judge_bias", "judge_rule"],
    "numeric": ["ROUNDING_NOTE"],
    "generators": [],
}
__all__, __getattr__, __dir__ = on_first_use(__name__, _NAMES)
