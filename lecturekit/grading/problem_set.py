"""What a graded notebook calls: show a question, check an answer, and get ready to hand in."""

import inspect
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lecturekit.errors import LecturekitError
from lecturekit.grading.answers import BORROWED, collect
from lecturekit.practice.dice import Dice
from lecturekit.practice.plain import Plain
from lecturekit.practice.question import BLANK, SHAPE, UNDECIDED, Posed, Question, Verdict
from lecturekit.practice.study import Page

ID_NAME = "student_id"
NO_ID = f"Type your id into `{ID_NAME}` and run that cell: these numbers are only an example."
FAULTS = {
    BLANK: "is not answered",
    SHAPE: "cannot be read: see its check",
    UNDECIDED: "could not be decided: write it more simply",
}


def normal_id(typed: object) -> str:
    """The id without letter case, spaces or invisible characters; "" if there is none."""
    text = unicodedata.normalize("NFKC", str(typed)) if isinstance(typed, str | int) else ""
    return "".join(c for c in text.casefold() if unicodedata.category(c)[0] not in "ZC")[:100]


@dataclass(frozen=True)
class Check:
    """One test cell: the points that a variable or function of the student's can earn."""

    answer: str
    question: Question
    points: float
    seed: str  # with {id} where the student's id goes

    def pose(self, student: str) -> Posed:
        return self.question.pose(self.seed.replace("{id}", student))

    def earned(self, verdict: Verdict) -> float:
        return round(float(self.points * verdict.score), 2)


def judge(posed: Posed, values: Plain) -> Verdict:
    if isinstance(values, dict) and BORROWED in values:
        message = f"Your function calls {values[BORROWED]}. Write this step yourself, in NumPy."
        return Verdict(0.0, message[:200], "calls a library solver")
    return posed.judge(values)


class ProblemSet:
    """Each keyword is the name under which the student answers that question.

    The id and the answers are read from the notebook's variables at each call, so none goes stale.
    """

    def __init__(self, name: str, /, **questions: Question) -> None:
        self.name, self.questions = name, questions
        self._notebook = inspect.stack(0)[1].frame.f_globals

    def inputs(self, answer: str) -> Any:
        """The student's own numbers for a question."""
        return self._posed(answer).inputs

    def show(self, answer: str) -> Page:
        prompt = self._posed(answer).prompt
        return Page(prompt if self._student else f"{prompt}\n\n*{NO_ID}*")

    def check(
        self, answer: str, points: float, inputs: Callable[[Dice], Any] | None = None
    ) -> float:
        """Show the verdict, and give the points earned. A hidden check brings its own `inputs`."""
        from IPython.display import display  # which `release` and the judges never need

        check = self.plan(answer, points, inputs)
        verdict = self._verdict(check)
        display(verdict)
        return check.earned(verdict)

    def plan(
        self, answer: str, points: float, inputs: Callable[[Dice], Any] | None = None
    ) -> Check:
        """What `check` would do with these arguments. The grader does it in two processes."""
        if answer not in self.questions:
            raise LecturekitError(f"{answer!r} is not one of {', '.join(self.questions)}.")
        question, seed = self.questions[answer], f"{self.name}/{{id}}/{answer}"
        if inputs is not None:
            question, seed = replace(question, inputs=inputs), f"{seed}/hidden"
        return Check(answer, question, points, seed)

    def ready(self) -> Page:
        verdicts = {name: self._verdict(self.plan(name, 1)) for name in self.questions}
        to_do = [] if self._student else [f"- `{ID_NAME}` is empty"]
        to_do += [
            f"- `{n}` {FAULTS[v.mistake]}" for n, v in verdicts.items() if v.mistake in FAULTS
        ]
        if to_do:
            return Page("\n".join(["**Not ready to hand in.**\n", *to_do]))
        wrong = ", ".join(f"`{name}`" for name, verdict in verdicts.items() if not verdict.ok)
        return Page(
            "**Ready to hand in**, once you have done the written answer and saved the notebook. "
            + (f"Short of full marks: {wrong}." if wrong else "Every visible check passes.")
        )

    @property
    def _student(self) -> str:
        return normal_id(collect(self._notebook.get(ID_NAME), None))

    def _posed(self, answer: str) -> Posed:
        return self.plan(answer, 1).pose(self._student)

    def _verdict(self, check: Check) -> Verdict:
        posed = check.pose(self._student)
        return judge(posed, collect(self._notebook.get(check.answer), posed.calls))
