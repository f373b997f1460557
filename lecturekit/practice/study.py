"""Self-study: questions with hints and worked solutions, and a record of progress."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lecturekit.errors import LecturekitError
from lecturekit.practice.judges import Option, choice
from lecturekit.practice.question import BLANK, NOT_ANSWERED, UNDECIDED, Posed, Question, Verdict

Name = int | str


@dataclass(frozen=True, repr=False)
class Page:
    """Markdown that a notebook typesets and a terminal prints."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


@dataclass(frozen=True)
class Exercise:
    """A question with help. The solution is Markdown, or a function from the inputs to it."""

    question: Question
    hints: Sequence[str] = ()
    solution: str | Callable[[Any], str] = "This question has no worked solution."
    lesson: str = ""


def worked(reasoning: str, answer: str) -> str:
    """A solution that ends with the answer, as a student would type it."""
    return f"{reasoning}\n\n```python\nanswer = {answer}\n```"


def multiple_choice(
    statement: str, *options: Option, hint: str, solution: str, lesson: str, shuffle: bool = True
) -> Exercise:
    """A `choice` whose solution names the right letter, whatever the order of the options."""

    def with_letter(listed: dict[str, Option]) -> str:
        letter = next(letter for letter, option in listed.items() if not option.mistake)
        return worked(solution, f'"{letter}"')

    return Exercise(choice(statement, *options, shuffle=shuffle), [hint], with_letter, lesson)


class Homework:
    """Named exercises, posed with one seed, and how far the student has got with each."""

    def __init__(self, exercises: Mapping[Any, Exercise], seed: int | str = 0) -> None:
        self.exercises, self.seed = dict(exercises), seed
        self._posed: dict[Name, Posed] = {}
        self._verdicts = dict.fromkeys(exercises, NOT_ANSWERED)
        self._hints: Counter[Name] = Counter()
        self._tries: Counter[Name] = Counter()
        self._solutions: set[Name] = set()

    def __repr__(self) -> str:
        return f"Homework with the questions {', '.join(map(repr, self.exercises))}"

    def posed(self, name: Name) -> Posed:
        if not isinstance(name, Name) or name not in self.exercises:
            names = ", ".join(map(repr, self.exercises))
            raise LecturekitError(f"No question is called {name!r:.60}. Choose from {names}.")
        if name not in self._posed:
            self._posed[name] = self.exercises[name].question.pose(f"{self.seed}/{name}")
        return self._posed[name]

    def ask(self, name: Name) -> Page:
        """Show the question."""
        return Page(self.posed(name).prompt)

    def check(self, name: Name, answer: Any) -> Verdict:
        """Judge an answer. A function meets new inputs every time."""
        posed = self.posed(name)
        if posed.question.calls:
            posed = posed.question.pose(f"{self.seed}/{name}/{self._tries[name]}")
        self._tries[name] += 1
        self._verdicts[name] = NOT_ANSWERED  # which stands if an endless loop is interrupted
        verdict = posed.check(answer)
        if verdict.mistake == BLANK and callable(answer):
            verdict = Verdict(0, "This is not answered yet: the function returns nothing.", BLANK)
        self._verdicts[name] = verdict
        return verdict

    def hint(self, name: Name) -> Page:
        """Show one more hint than last time."""
        self.posed(name)
        hints = self.exercises[name].hints
        seen = self._hints[name] = min(self._hints[name] + 1, len(hints))
        lines = [f"**Hint {k} of {len(hints)}.** {hint}" for k, hint in enumerate(hints[:seen], 1)]
        more = "Run this again for the next hint."
        last = f"There are no more hints. `solution({name!r})` works it through."
        return Page("\n\n".join([*lines, f"*{more if seen < len(hints) else last}*"]))

    def solution(self, name: Name) -> Page:
        """Show the worked solution."""
        inputs, solution = self.posed(name).inputs, self.exercises[name].solution
        self._solutions.add(name)
        return Page("**Solution.** " + (solution(inputs) if callable(solution) else solution))

    @property
    def finished(self) -> bool:
        return all(verdict.ok for verdict in self._verdicts.values())

    def progress(self) -> Page:
        """Sum up the latest verdicts, and name the lessons to reread."""
        rows = ["| Question | Result | Help taken | Lesson |", "|:--|:--|:--|:--|"]
        missed, blank = [], []
        for name, verdict in self._verdicts.items():
            lesson, hints = self.exercises[name].lesson, self._hints[name]
            taken = [f"{hints} hint{'s' * (hints > 1)}"] * bool(hints)
            taken += ["solution"] * (name in self._solutions)
            rows.append(f"| {name} | {verdict.heading} | {', '.join(taken)} | {lesson} |")
            if verdict.mistake == BLANK:
                blank.append(lesson)
            elif not (verdict.ok or verdict.mistake == UNDECIDED) or name in self._solutions:
                missed.append(lesson)
        right = sum(verdict.ok for verdict in self._verdicts.values())
        lessons = [lesson for lesson, _ in Counter(missed or blank).most_common() if lesson]
        advice = f" Reread {', then '.join(f'`{name}`' for name in lessons)}." if lessons else ""
        return Page(f"**{right} of {len(self._verdicts)} right.**{advice}\n\n" + "\n".join(rows))
