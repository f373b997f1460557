"""Lines and curves as arrays with a row for each point. A row of NaN lifts the pen."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.path import Path
from numpy.typing import ArrayLike


def direction(degrees: ArrayLike) -> np.ndarray:
    """The unit vector at an angle, or a row for each of several angles."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=-1)


CIRCLE = direction(np.linspace(0, 360, 121))


def strokes(pieces: Iterable[ArrayLike]) -> np.ndarray:
    """Several curves as one line with breaks in it, which is quicker to draw."""
    curves = [np.asarray(piece, dtype=float) for piece in pieces]
    gap = np.full(curves[0].shape[1], np.nan)
    return np.vstack([part for curve in curves for part in (curve, gap)])


def segments(starts: ArrayLike, ends: ArrayLike) -> np.ndarray:
    """A straight stroke from each start to its end."""
    return strokes(np.stack([starts, ends], axis=1))


def stems(places: np.ndarray, heights: np.ndarray, base: ArrayLike = 0) -> np.ndarray:
    """An upright stroke at each place, from the base to its height."""
    return segments(np.c_[places, np.broadcast_to(base, len(places))], np.c_[places, heights])


def ellipses(centre: np.ndarray, hessian: np.ndarray, sizes: Iterable[float]) -> np.ndarray:
    """Level lines of a quadratic: the points centre + s with s.Hs = size², for each size."""
    curvatures, axes = np.linalg.eigh(hessian)
    return strokes(centre + size * CIRCLE / np.sqrt(curvatures) @ axes.T for size in sizes)


class Relief:
    """Heights over a grid, from which to trace level lines and the ground between two levels."""

    def __init__(self, grid: Any, heights: np.ndarray) -> None:
        self._tracer: Any = contour_generator(
            grid[0], grid[1], heights, line_type="ChunkCombinedNan", fill_type="ChunkCombinedCode"
        )

    def lines(self, levels: Iterable[float]) -> np.ndarray:
        pieces = [points for ((points,),) in map(self._tracer.lines, levels) if points is not None]
        return strokes(pieces or [np.empty((0, 2))])

    def between(self, low: float, high: float) -> Path:
        (points,), (codes,) = self._tracer.filled(low, high)
        return Path(np.empty((0, 2)) if points is None else points, codes)


def level_line(ax: Axes, w: ArrayLike, level: float) -> np.ndarray:
    """Two points of the line w.x = level that span the axes; no points if w = 0."""
    w, view = np.asarray(w, dtype=float), ax.viewLim
    if not (length := np.hypot(*w)):
        return np.empty((0, 2))
    normal, centre = w / length, view.get_points().mean(axis=0)
    foot = centre + (level / length - normal @ centre) * normal
    along = np.hypot(*view.size) * np.array([-normal[1], normal[0]])
    return np.array([foot - along, foot + along])
