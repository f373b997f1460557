"""The one mechanism behind every figure.

A figure is defined once: controls, fixed parts, moving parts, and a `draw` function that places
the moving parts for a state and says in a sentence what they show. The fixed parts are rendered
once and cached; each new picture draws only the moving parts over that cache.
"""

import copy
import functools
import io
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from lecturekit.errors import LecturekitError
from lecturekit.views.controls import Control, Slider
from lecturekit.views.style import DPI, HEIGHT, INK, STYLE, WIDTH

State = dict[str, Any]
A = TypeVar("A", bound=Artist)
P = ParamSpec("P")


class Live:
    """A figure with controls. In a notebook it shows as a widget, elsewhere as a still picture.

    `alt` describes the picture for someone who cannot see it. The first slider is the main one,
    which also moves on exported pages. `widths` has the relative width of each panel. `extra` is
    state that has no control, such as a set of points; it is replaced, never changed in place.

    Whoever defines a figure sets:

    - `draw(**state) -> sentence`, which must depend on the state alone;
    - `buttons[label] = lambda state: changes`, if there is more to press than Reset;
    - `follow(before, name, value) -> changes`, if moving one control moves others;
    - `drag(state, x, y, pressed) -> changes`, if the first panel answers to the pointer.
    """

    draw: Callable[..., str]

    def __init__(
        self, alt: str, *controls: Control, widths: tuple[float, ...] = (1,), **extra: Any
    ) -> None:
        self.alt = alt
        self.controls = {control.name: control for control in controls}
        self.state: State = {control.name: control.value for control in controls} | extra
        self.buttons: dict[str, Callable[[State], State]] = {}
        self.follow: Callable[[State, str, Any], State] = lambda before, name, value: {}
        self.drag: Callable[[State, float, float, bool], State] | None = None
        self.figure = Figure((WIDTH / DPI, HEIGHT / DPI), DPI, layout="constrained")
        self.axes: list[Axes] = list(
            self.figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
        )
        self._canvas = FigureCanvasAgg(self.figure)
        self._moving: list[Artist] = []

    def moving(self, artist: A) -> A:
        """Mark a part as one that `draw` changes."""
        artist.set_animated(True)
        artist.set_in_layout(False)
        self._moving.append(artist)
        return artist

    def line(self, ax: Axes, *style: str, **properties: Any) -> Any:
        """An empty moving line or set of markers, for `draw` to fill with `set_data`."""
        return self.moving(ax.plot([], [], *style, **properties)[0])

    def _cache_fixed_parts(self) -> None:
        self._canvas.draw()
        self.figure.set_layout_engine("none")
        self._moving.sort(key=Artist.get_zorder)
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)

    # Each of these gives the same figure in another state, and leaves this one as it is.

    def _with(self, changes: State) -> "Live":
        other = copy.copy(self)
        other.state = self.state | changes
        return other

    def at(self, **values: Any) -> "Live":
        """The figure after these controls have been moved, in order."""
        live = self
        for name, value in values.items():
            if name not in self.controls:
                known = ", ".join(self.controls)
                raise LecturekitError(f"This figure has no control {name!r}; it has {known}.")
            if not isinstance(control := self.controls[name], Slider):
                if value not in control.stops:
                    raise LecturekitError(f"{name} must be one of: {', '.join(control.stops)}.")
            elif not (low := control.stops[0]) <= value <= (high := control.stops[-1]):
                raise LecturekitError(f"{name} runs from {low:g} to {high:g} in this figure.")
            live = live._with({name: value} | live.follow(live.state, name, value))
        return live

    def press(self, button: str) -> "Live":
        """The figure after one of its buttons has been pressed."""
        return self._with(self.buttons[button](self.state))

    def pointer(self, x: float, y: float, pressed: bool) -> "Live":
        """The figure after the pointer has gone down at, or been dragged to, data point (x, y)."""
        return self._with(self.drag(self.state, x, y, pressed)) if self.drag else self

    @property
    def sentence(self) -> str:
        """What the current state means."""
        return self.draw(**self.state)

    @property
    def settings(self) -> str:
        return ",  ".join(
            f"{c.label}{' =' if isinstance(c, Slider) else ':'} {c.text(self.state[c.name])}"
            for c in self.controls.values()
        )

    def paint(self) -> tuple[np.ndarray, str]:
        """The RGBA pixels of the current state, which last until the next, and its sentence."""
        sentence = self.sentence
        self._canvas.restore_region(self._background)
        for artist in self._moving:
            self.figure.draw_artist(artist)
        return np.asarray(self._canvas.buffer_rgba()), sentence

    def render(self) -> tuple[Image.Image, str]:
        """The picture of the current state, and its sentence."""
        pixels, sentence = self.paint()
        return Image.fromarray(pixels).convert("RGB"), sentence

    def still(self) -> Image.Image:
        """The picture with its settings and sentence beneath, for where no kernel runs."""
        picture, sentence = self.render()
        lines = textwrap.wrap(self.settings, 104) + textwrap.wrap(sentence, 104)
        page = Image.new("RGB", (WIDTH, HEIGHT + 22 * len(lines) + 12), "white")
        page.paste(picture)
        pen, font = ImageDraw.Draw(page), ImageFont.truetype(str(findfont("DejaVu Sans")), 16)
        for row, line in enumerate(lines):
            pen.text((12, HEIGHT + 4 + 22 * row), line, INK, font)
        return page

    def __repr__(self) -> str:
        return self.sentence

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        from lecturekit.views.widget import Panel, show

        data = {"text/plain": self.sentence, "image/png": encode(self.still(), "png")}
        return data | show(lambda: Panel(self)), {
            "image/png": {"alt": f"{self.alt} {self.sentence}"}
        }


def encode(picture: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def figure(define: Callable[P, Live]) -> Callable[P, Live]:
    """Decorate a figure's definition: it runs in the kit's style, whatever the notebook has set."""

    @functools.wraps(define)
    def build(*args: P.args, **kwargs: P.kwargs) -> Live:
        with matplotlib.style.context(["default", STYLE]):
            live = define(*args, **kwargs)
            live._cache_fixed_parts()
        return live

    return build
