"""A judge for lines of working, which names the first line that is wrong."""

import re
from collections.abc import Iterator, Sequence

import sympy as sp

from lecturekit.errors import LecturekitError
from lecturekit.practice.algebra import judge_formula
from lecturekit.practice.judges import Mistake
from lecturekit.practice.plain import Plain, is_blank
from lecturekit.practice.question import RIGHT, UNDECIDED, Verdict
from lecturekit.practice.reading import NAME, read_formula, spelling, spellings

MAX_FORMULAS = 30
_ARROW = re.compile("=>|->|[⇒⟹→;]")
_DERIVATIVE = re.compile(r"[d∂]L\s*/\s*[d∂](\w+)")
FALSE_EQUATION = Verdict(0, "That equation does not hold here.", "false-equation")


def judge_derivation(
    start: sp.Expr,
    answer: Plain,
    *mistakes: Mistake,
    where: Sequence[sp.Rel] = (),
    eliminate: Sequence[sp.Symbol] = (),
) -> Verdict:
    """Lines that each equal `start` given `where`, the last of them free of `eliminate`.

    A line may be a chain, a = b = c, or any other true equation, such as 4x = u or dL/dx = 0. An
    unfinished or faulty derivation earns up to half the credit, for the symbols it has eliminated.
    """
    symbols = start.free_symbols.union(*(condition.free_symbols for condition in where))
    known = {mistake.name for mistake in mistakes}

    def judge(sides: list[Plain], continues: bool) -> Iterator[tuple[Verdict, sp.Expr | None]]:
        """The verdict on each side, with its formula if it is meant to equal `start`."""
        verdicts = [judge_formula(start, side, *mistakes, where=where) for side in sides]
        formulas = [read_formula(side, symbols) for side in sides]
        if continues or verdicts[0].ok or verdicts[0].mistake in {UNDECIDED, *known}:
            yield from zip(verdicts, formulas, strict=True)
            return
        for side in sides[1:]:
            verdict = judge_formula(formulas[0], side, where=where, symbols=symbols)
            yield verdict if verdict.ok or verdict.mistake == UNDECIDED else FALSE_EQUATION, None

    latest, credit, undecided = None, 0.0, ""
    for line, sides, continues in _read_statements(answer, start, spellings(symbols)):
        try:
            judged = list(judge(sides, continues))
        except LecturekitError as error:
            raise LecturekitError(f"Line {line}: {error}") from error
        for verdict, formula in judged:
            if verdict.mistake == UNDECIDED:
                undecided = undecided or f"Line {line}: {verdict.message}"
            elif not verdict.ok:
                fault = f"Line {line} is {'the first that is ' * (line > 1)}wrong."
                return Verdict(credit, f"{fault} {verdict.message}", verdict.mistake)
            elif formula is not None:
                latest = formula
                credit = len(set(eliminate) - latest.free_symbols) / max(len(eliminate), 1) / 2
    if undecided:
        return Verdict(credit, undecided, UNDECIDED)
    if latest is None:
        message = "Every equation holds, but none gives the formula. Now put that into the formula."
        return Verdict(0, message, "unfinished")
    if names := " and ".join(sorted(map(str, latest.free_symbols & set(eliminate)))):
        return Verdict(credit, f"Every line is right. Go on, and remove {names}.", "unfinished")
    return RIGHT


def _read_statements(
    answer: Plain, start: sp.Expr, names: dict[str, sp.Symbol]
) -> list[tuple[int, list[Plain], bool]]:
    """Each statement's line number, its sides, and whether it claims to equal `start`.

    It does if it has one side, or begins with = or a label such as g(u) = and does not end in = 0.
    """

    def derivative(found: re.Match[str]) -> str:
        return f"({start.diff(names[found[1]])})" if found[1] in names else found[0]

    typed = answer.splitlines() if isinstance(answer, str) else answer
    lines = [line for line in (typed if isinstance(typed, list) else [typed]) if not is_blank(line)]
    statements = []
    for number, line in enumerate(lines, 1):
        for text in _ARROW.split(_DERIVATIVE.sub(derivative, spelling(str(line)))):
            first, *rest = (side.strip() for side in text.split("="))
            if rest and re.fullmatch(NAME, first):
                stem = re.split(r"[*(]", first)[0]  # x* and x(u) are x
                first = stem if stem in names else ""
            if sides := [side for side in [first, *rest] if not is_blank(side)]:
                continues = len(sides) == 1 or (not first and sides[-1] != "0")
                statements.append((number, sides, continues))
    if not 0 < sum(len(sides) for _, sides, _ in statements) <= MAX_FORMULAS:
        raise LecturekitError(f"Expected a list of at most {MAX_FORMULAS} formulas, one a line.")
    return statements
