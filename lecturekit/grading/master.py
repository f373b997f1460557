"""A master notebook: its checks, its written questions, and the cells that students may see."""

import ast
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from lecturekit.errors import LecturekitError
from lecturekit.grading.files import Cell, Ungradable, read_cells
from lecturekit.grading.problem_set import Check, ProblemSet

# nbgrader's markers, and the same in any letter case at the start of a line
MARKER = re.compile(r"(?:^\W*|(?=BEGIN|END))(?i:(begin|end)\s+(solution|hidden test|mark scheme))")
TEXT_STUB = "YOUR ANSWER HERE"


class Master:
    """Reading a master runs its setup cells, which are the code cells before the first answer."""

    def __init__(self, path: Path) -> None:
        try:
            cells = read_cells(path.read_bytes())
        except Ungradable as error:
            raise LecturekitError(f"{path} cannot be read: {error}") from None
        self.released: list[Cell] = []
        self.setup: list[str] = []
        self.checks: list[tuple[Check, bool]] = []  # each with whether it is hidden
        self.written: dict[str, float] = {}  # name -> points
        self.points: dict[str, float] = {}  # of every question, in order
        self._namespace: dict[str, Any] = {}
        self._in_setup = True
        for number, cell in enumerate(cells, 1):
            try:
                self._add(replace(cell, id=cell.id or f"cell-{number}"))
            except Exception as error:
                raise LecturekitError(f"{path}, cell {number}: {error}") from error
        if not self.checks or self._in_setup:
            raise LecturekitError(f"{path} is not a master: it has no solutions or no test cells.")
        if not any(MARKER.search(line) for cell in cells for line in cell.source.splitlines()):
            raise LecturekitError(f"{path} is not a master: it has no BEGIN SOLUTION line.")

    @property
    def total(self) -> float:
        return sum(self.points.values())

    def _add(self, cell: Cell) -> None:
        role, source = cell.role, _without_secrets(cell)
        if role.get("task"):
            raise LecturekitError("make this task a 'Manually graded answer' cell")
        if role.get("grade") and role.get("solution"):
            if role["grade_id"] in self.points:
                raise LecturekitError(f"the name {role['grade_id']!r} is used twice")
            self.written[role["grade_id"]] = self.points[role["grade_id"]] = role["points"]
        elif role.get("grade"):
            hidden = not ast.parse(source).body
            self._add_check(cell.source, role["points"], hidden)
            if hidden:
                return
        if role.get("solution"):
            self._in_setup = False
        elif self._in_setup and cell.is_code and not role.get("grade"):
            self.setup.append(source)
            exec(re.sub(r"(?m)^[%!].*", "", source), self._namespace)
        self.released.append(replace(cell, source=source))

    def _add_check(self, source: str, points: float, hidden: bool) -> None:
        match ast.parse(source).body:
            case [
                ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), "check") as method) as call)
            ] if isinstance(self._namespace.get(owner), ProblemSet) and not _silenced(source, call):
                method.attr = "plan"
                check = eval(compile(ast.Expression(call), "<test cell>", "eval"), self._namespace)
            case _:
                raise LecturekitError(
                    "a test cell must be one call, such as ps.check('answer', points=2), "
                    "on a ProblemSet made before the first answer"
                )
        if check.points != points:
            raise LecturekitError(f"the call gives {check.points} points, and the cell {points}")
        self.name: str = self._namespace[owner].name
        self.checks.append((check, hidden))
        self.points[check.answer] = self.points.get(check.answer, 0) + points


def _silenced(source: str, call: ast.Call) -> bool:
    """After a semicolon a cell shows no value, and nbgrader gives such a cell full marks."""
    return (
        source.splitlines()[(call.end_lineno or 1) - 1].encode()[call.end_col_offset :].strip()[:1]
        == b";"
    )


def _without_secrets(cell: Cell) -> str:
    """The source without its marked regions. As in nbgrader, an unmarked answer goes entirely."""
    is_code, is_answer = cell.is_code, cell.role.get("solution")
    kept: list[str] = []
    inside, has_solution = "", False
    for line in cell.source.split("\n"):
        marker = MARKER.search(line)
        if not marker:
            kept += [] if inside else [line]
            continue
        begins, region = marker[1].upper() == "BEGIN", marker[2].upper()[:4]
        if inside != ("" if begins else region):
            raise LecturekitError(f"{marker[0]!r} has no partner, or is inside another region")
        inside = region if begins else ""
        if begins and region == "SOLU":
            if not is_answer:
                raise LecturekitError("it has a solution, but is not marked as an answer cell")
            has_solution = True
            indent = line[: len(line) - len(line.lstrip())]
            if indent or not is_code:
                kept.append(f"{indent}...  # your code here" if is_code else TEXT_STUB)
    if inside:
        raise LecturekitError("a BEGIN line has no END line")
    source = "\n".join(kept).strip("\n")
    if is_answer and not (has_solution and source):
        return "# your code here" if is_code else TEXT_STUB
    return source
