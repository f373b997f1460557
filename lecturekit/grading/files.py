"""Reading notebooks that may be damaged: as plain JSON, which need not pass nbformat's schema."""

import json
from dataclasses import dataclass
from typing import Any

from lecturekit.errors import LecturekitError
from lecturekit.grading.limits import NOTEBOOK_NODES


class Ungradable(LecturekitError):
    """A submission that gets a status and a reason in place of a total."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw"
    source: str
    id: str
    role: dict[str, Any]  # nbgrader's metadata
    attachments: dict[str, Any]

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @property
    def labels(self) -> list[str]:
        """Its nbgrader id and its cell id, as far as they have survived."""
        return [str(label) for label in (self.role.get("grade_id"), self.id) if label]


def read_cells(data: bytes) -> list[Cell]:
    """The cells of a notebook. Only their type and source have to be in order."""
    if data.count(b"[") + data.count(b"{") > NOTEBOOK_NODES:
        raise Ungradable("too large", f"it has more than {NOTEBOOK_NODES:,} parts")
    try:
        return [_cell(cell) for cell in json.loads(data)["cells"]]
    except (ValueError, RecursionError) as error:
        raise Ungradable("unreadable", f"it is cut short, or is not a notebook: {error}") from None
    except (TypeError, KeyError, AttributeError):
        raise Ungradable("unreadable", "it is JSON, but not a version 4 notebook") from None


def _cell(cell: dict) -> Cell:
    role = dict((cell.get("metadata") or {}).get("nbgrader") or {})
    source = printable("".join(cell.get("source") or "").replace("\r\n", "\n"))
    return Cell(cell["cell_type"], source, cell.get("id", ""), role, cell.get("attachments", {}))


def printable(text: str) -> str:
    """The text without the halves of characters that JSON and file names can carry."""
    return text.encode(errors="replace").decode()
