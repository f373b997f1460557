"""A figure on the screen: its controls, its picture and its sentence."""

import html
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets
from IPython.core.getipython import get_ipython
from PIL import Image

from lecturekit.views.controls import Control, Slider
from lecturekit.views.live import Live, encode
from lecturekit.views.style import BLUE, HEIGHT, WIDTH

CSS = f"""<style>
.lk-figure {{ max-width: {WIDTH}px; --jp-widgets-font-size: 16px; }}
.lk-figure .widget-label {{ width: auto; flex: none; padding-right: 6px; }}
.lk-figure .widget-button, .lk-figure .widget-toggle-button {{ width: auto; }}
.lk-figure .widget-toggle-buttons {{ display: flex; align-items: baseline; gap: 8px; }}
.lk-figure .widget-toggle-button.mod-active {{ background: {BLUE}; color: white; }}
.lk-figure .noUi-handle {{ border: 2px solid var(--jp-brand-color1); }}
.lk-figure .noUi-handle:focus {{ outline: 2px solid var(--jp-brand-color1); outline-offset: 2px; }}
.lk-figure img {{ width: 100%; aspect-ratio: {WIDTH} / {HEIGHT}; margin: 0; }}
.lk-sentence {{ font-size: 17px; line-height: 1.35; min-height: 2.7em; }}
</style>"""
IN_FORMULA = re.compile(r"(?<=[=≈<>≤≥]) | (?=[=≈<>≤≥])|(?<=\d,) (?=[−\d])")  # no line breaks here


class StopSlider(widgets.IntSlider):
    """A core slider that does not echo each move back to the browser, ahead of the picture."""

    value = traitlets.CInt(0).tag(sync=True, echo_update=False)


class Panel:
    """One showing of a figure, with a state of its own."""

    def __init__(self, live: Live) -> None:
        self.start = self.live = live
        self._refreshing = False
        self._drag_began = 0.0
        self.inputs: dict[str, Any] = {}
        self.readouts: dict[str, Any] = {}
        self.buttons = {
            label: widgets.Button(description=label) for label in [*live.buttons, "Reset"]
        }
        for button in self.buttons.values():
            button.on_click(self._pressed)
        self.image = widgets.Image(format="jpeg", layout={"grid_area": "1 / 1"})
        self.caption = widgets.HTML()
        layers = [self.image]
        if live.drag:
            from lecturekit.views.pointer import Pointer

            self.pointer = Pointer(layout={"grid_area": "1 / 1"})
            self.pointer.observe(self._dragged, "drag")
            layers.append(self.pointer)
        controls = [*map(self._control, live.controls.values())]
        bar = widgets.HBox(
            [*controls, widgets.HBox([*self.buttons.values()])], layout={"flex_flow": "row wrap"}
        )
        style = widgets.HTML(CSS, layout={"display": "none"})
        self.box = widgets.VBox([style, bar, widgets.GridBox(layers), self.caption])
        self.box.add_class("lk-figure")
        self._go(live)

    def _control(self, control: Control) -> Any:
        # A slider counts stops. One that held the value would round it in the browser and send
        # that back, moving an optimum of 4/3 to 1.35.
        if isinstance(control, Slider):
            field = StopSlider(
                max=len(control.stops) - 1, readout=False, layout={"flex": "1", "width": "auto"}
            )
            place = {"width": "66px", "margin": "2px 2px 2px 8px"}  # clear of a focused handle
            readout = self.readouts[control.name] = widgets.HTML(layout=place)
            size = {"flex": f"1 1 {190 + 8 * len(control.label)}px", "max_width": "470px"}
            row = widgets.HBox([field, readout], layout=size)
        else:
            row = field = widgets.ToggleButtons(
                options=[(option, k) for k, option in enumerate(control.stops)],
                layout={"margin": "0 16px 0 2px"},
            )
        field.description = control.label
        field.observe(partial(self._moved, control), "value")
        self.inputs[control.name] = field
        return row

    def _moved(self, control: Control, change: Any) -> None:
        if not self._refreshing:
            self._go(self.live.at(**{control.name: control.stops[change.new]}))

    def _pressed(self, button: Any) -> None:
        label = button.description
        self._go(self.start if label == "Reset" else self.live.press(label))

    def _dragged(self, change: Any) -> None:
        began, *fractions = change.new
        ax, live = self.live.axes[0], self.live
        pixels = np.reshape(fractions, (2, 2)) * (WIDTH, HEIGHT)
        if not ax.bbox.contains(*pixels[0]):
            return
        first, now = ax.transData.inverted().transform(pixels.clip(ax.bbox.min, ax.bbox.max))
        if began != self._drag_began:
            self._drag_began, live = began, live.pointer(first[0], first[1], pressed=True)
        if (now != first).any():
            live = live.pointer(now[0], now[1], pressed=False)
        self._go(live)

    def _go(self, live: Live) -> None:
        pixels, sentence = live.paint()
        self.live = live
        picture = Image.frombuffer("RGBX", (WIDTH, HEIGHT), pixels, "raw", "RGBX", 0, 1)  # no copy
        # JPEG with full colour detail stays sharp, and takes a fifth of PNG's time to make.
        self.image.value = encode(picture, "jpeg", quality=90, subsampling=0)
        text = html.escape(IN_FORMULA.sub("\N{NO-BREAK SPACE}", sentence))
        self.caption.value = f'<div class="lk-sentence" role="status">{text}</div>'
        self._refreshing = True
        for name, control in live.controls.items():
            self.inputs[name].value = control.index(live.state[name])
            if name in self.readouts:
                self.readouts[name].value = control.text(live.state[name])
        self._refreshing = False

    def close(self) -> None:
        close_all(self.box)


def close_all(widget: Any) -> None:
    """Close a widget with everything that it holds."""
    for child in getattr(widget, "children", ()):
        close_all(child)
    widget.close()
    widget.layout.close()
    if hasattr(widget, "style"):
        widget.style.close()


_shown: dict[str, tuple[str, list[Any]]] = {}  # cell -> (its latest run, the panels of that run)


def show(open_panel: Callable[[], Any]) -> dict[str, Any]:
    """The widget's part of an output. A panel has a `box` to show, and a `close` method.

    ipywidgets keeps every widget alive, so running a cell again closes those of its last run.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        return {}
    panel, request = open_panel(), kernel.get_parent()
    if cell := request.get("metadata", {}).get("cellId"):
        run, panels = _shown.get(cell, ("", []))
        while panels and run != request["msg_id"]:
            panels.pop().close()
        _shown[cell] = request["msg_id"], [*panels, panel]
    bundle = panel.box._repr_mimebundle_()
    del bundle["text/plain"]
    return bundle
