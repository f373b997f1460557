"""Grading one submission: run its code elsewhere, and judge what comes back here."""

import contextlib
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from lecturekit.grading.confinement import NoSandbox, Sandbox, Unconfined
from lecturekit.grading.files import Cell, Ungradable, printable, read_cells
from lecturekit.grading.limits import CODE_BYTES, MB, OUTPUT_BYTES, WRITTEN_CHARACTERS, Limits
from lecturekit.grading.master import TEXT_STUB, Master
from lecturekit.grading.problem_set import ID_NAME, Check, judge, normal_id
from lecturekit.grading.runner import Run, Stopped
from lecturekit.grading.submissions import Submission
from lecturekit.practice.question import BLANK, NOT_ANSWERED, SHAPE, UNDECIDED, Verdict

NOT_FOUND = "(The answer's cell is missing. Look for the answer in the notebook.)"
ELSEWHERE = "(The answer's cell is blank. This text is from elsewhere in the notebook.)"
TYPED_ID = re.compile(rf"\s*{ID_NAME}\s*=\s*[\"']?\s*\w")
# The judges' short names for mistakes, where a reader needs more
MISTAKES = {
    SHAPE: "result of the wrong form",
    "exception": "raises an exception",
    "formula": "wrong formula",
    "value": "wrong value",
}


@dataclass
class Part:
    """The outcome of one check or one written answer."""

    question: str
    kind: str  # "visible", "hidden" or "written"
    out_of: float
    points: float | None  # None until a person has marked it
    message: str = ""  # for the student
    mistake: str = ""
    answer: str = ""  # for the person who marks it


@dataclass
class Result:
    submission: Submission
    student_id: str = ""
    failure: str = ""  # the status of a submission that could not be graded
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cells: list[tuple[str, str]] = field(default_factory=list)  # what went wrong, and the output

    @property
    def student(self) -> str:
        return self.student_id or self.submission.name or PurePosixPath(self.submission.file).stem

    @property
    def status(self) -> str:
        waiting = any(part.points is None for part in self.parts)
        return self.failure or ("to mark" if waiting else "graded")

    @property
    def total(self) -> float | None:
        return None if self.failure else sum(part.points or 0 for part in self.parts)

    def points(self, question: str) -> float | None:
        marks = [part.points for part in self.parts if part.question == question]
        return None if not marks or None in marks else sum(filter(None, marks))

    def forget_feedback(self) -> None:
        """Once the page is written, a large class need not hold its text in memory."""
        self.cells.clear()
        for part in self.parts:
            part.message = part.answer = ""


def score(
    submission: Submission, master: Master, launcher: Sandbox | Unconfined, limits: Limits
) -> Result:
    result = Result(submission)
    try:
        cells = read_cells(submission.read())
        _require_gradable(cells, master)
        with contextlib.closing(Run(launcher, limits)) as run:
            _run_notebook(cells, run, result)
            # Hidden checks go last, or a function could repeat their inputs in a visible one.
            for check, hidden in sorted(master.checks, key=lambda pair: pair[1]):
                result.parts.append(_check(check, hidden, run, result))
        result.parts += [_written(name, cells, master) for name in master.written]
    except NoSandbox:
        raise
    except Exception as error:  # whatever one file does, the batch goes on
        result.failure = error.status if isinstance(error, Ungradable) else "not run"
        result.parts = []
        result.notes.append(f"{result.failure}: {error}")
    return result


def _require_gradable(cells: list[Cell], master: Master) -> None:
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    if len(code) > CODE_BYTES:
        raise Ungradable("too large", f"it has more than {CODE_BYTES // MB} MB of code")
    names = re.findall(r"ProblemSet\(\s*[\"']([^\"'\n]{1,100})[\"']", code)
    if names and master.name not in names:
        raise Ungradable("wrong assignment", f"this is {names[0]}, not {master.name}")
    answers = {check.answer for check, _ in master.checks}
    defined = answers & set(re.findall(r"\w+", code))
    if not names and 2 * len(defined) < len(answers):
        raise Ungradable("wrong assignment", f"it lacks most of the answers to {master.name}")


def _run_notebook(cells: list[Cell], run: Run, result: Result) -> None:
    """The id comes first, then every cell in order, then again those that lacked a name."""
    code = [(n, c.source) for n, c in enumerate(cells, 1) if c.is_code and c.source.strip()]
    id_cell = next((pair for pair in code if TYPED_ID.match(pair[1])), None)
    code.sort(key=lambda pair: pair != id_cell)
    too_early, has_begun = [], False
    for number, source in code:
        if not _run_cell(number, source, run, result):
            too_early.append((number, source))
        if ID_NAME in source:
            _read_id(run, result, may_change=not has_begun)
        has_begun |= ".check(" in source
    for number, source in too_early:
        _run_cell(number, source, run, result, again=True)
    if not result.student_id:
        _read_id(run, result, may_change=True)
    if not result.student_id:
        result.notes.append("missing id: graded on the example numbers")


def _read_id(run: Run, result: Result, may_change: bool) -> None:
    """The id that counts is the one for which the notebook showed its first question."""
    with contextlib.suppress(Stopped):
        typed = normal_id(run.value(ID_NAME))
        if may_change or not result.student_id:
            result.student_id = typed
        elif typed != result.student_id:
            result.notes.append(f"a later cell changes the id to {typed}: ignored")


def _run_cell(number: int, source: str, run: Run, result: Result, again: bool = False) -> bool:
    """Note any trouble. False if the cell lacks a name, which a later cell may define."""
    where = f"cell {number} ({source.strip().splitlines()[0][:40]})"
    try:
        reply = run.cell(source, again)
    except Stopped as stop:
        note, output = f"{where} {stop}, and was left out", ""
    else:
        error, output = (printable(str(reply.get(key) or "")) for key in ("error", "output"))
        if error.startswith("NameError") and not again:
            return False
        if error:
            note = f"{where} raised {error[:200]}"
        elif isinstance(printed := reply.get("printed"), int) and printed > MB:
            note = f"{where} printed {printed:,} bytes: output cut to {OUTPUT_BYTES:,}"
        else:
            return True
    if len(result.cells) < 20:
        result.notes.append(note)
        result.cells.append((note, output[:OUTPUT_BYTES]))
    return True


def _check(check: Check, hidden: bool, run: Run, result: Result) -> Part:
    part = Part(check.answer, "hidden" if hidden else "visible", check.points, None)
    posed = check.pose(result.student_id)
    try:
        values = run.value(check.answer, posed.calls)
    except Stopped as stop:
        result.notes.append(f"{check.answer} {stop} in its {part.kind} check")
        part.points, part.message, part.mistake = 0.0, f"Your code {stop}.", "did not finish"
        return part
    try:
        verdict = judge(posed, values)
    except Exception as error:  # the fault is the judge's
        verdict = Verdict(0.0, type(error).__name__, UNDECIDED)
    if verdict.mistake == UNDECIDED:
        result.notes.append(f"{check.answer} could not be judged: {printable(verdict.message)}")
        part.answer = printable(f"{part.kind} check: {values}")[:WRITTEN_CHARACTERS]
        return part
    part.points = check.earned(verdict)
    part.mistake = printable(MISTAKES.get(verdict.mistake, verdict.mistake.replace("-", " ")))
    part.message = _discreet(part.mistake) if hidden else printable(verdict.message)
    return part


def _discreet(mistake: str) -> str:
    """A verdict's message can quote the hidden inputs. The name of the mistake cannot."""
    if mistake == BLANK:
        return NOT_ANSWERED.message
    return f"It did not pass every hidden case ({mistake})." if mistake else ""


def _written(name: str, cells: list[Cell], master: Master) -> Part:
    """All that the student typed between the question and whatever follows its answer cell.

    A cell is placed by its labels or its text, so the answer is found even if it is in a new
    cell, or the metadata is gone. If there is none, a person sees any text that has no place.
    """
    places = {clue: place for place, given in enumerate(master.released) for clue in _clues(given)}
    home = places["id", name]
    places["text", master.released[home].source.strip()] = home
    taken = {places["id", other] - step for other in master.written for step in (0, 1)}
    place, found, typed, stray = -1, False, [], []
    for cell in cells:
        text, clues = cell.source.strip(), _clues(cell)
        place = next((places[clue] for clue in clues if clue in places), place)
        found |= place == home
        if place in (home - 1, home) and ("text", text) not in places:
            typed.append(text)
        elif text and not (cell.is_code or place in taken or places.keys() & clues):
            stray.append(text)
    answer = "\n\n".join(dict.fromkeys(typed)).replace(TEXT_STUB, "").strip()
    if stray and not answer:
        answer = "\n\n".join([ELSEWHERE, *stray])
    answer = answer[:WRITTEN_CHARACTERS]
    if found and not answer:
        return Part(name, "written", master.written[name], 0.0, NOT_ANSWERED.message, BLANK)
    return Part(name, "written", master.written[name], None, answer=answer or NOT_FOUND)


def _clues(cell: Cell) -> list[tuple[str, str]]:
    return [("text", cell.source.strip()), *(("id", label) for label in cell.labels)]
