"""Operate a widget in the browser, in data coordinates, and read back its pixels."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from playwright.sync_api import Locator

from scripts.lab_driver import Lab

Position = Sequence[float]

READ_PIXELS = """(canvas, [x, y, radius]) => {
    const box = canvas.getBoundingClientRect(), density = canvas.width / box.width;
    const [left, top] = [x - box.x - radius, y - box.y - radius].map(v => Math.round(v * density));
    const size = Math.max(1, Math.round(2 * radius * density));
    const copy = new OffscreenCanvas(size, size).getContext("2d");
    copy.drawImage(canvas, -left, -top);
    return Array.from(copy.getImageData(0, 0, size, size).data);
}"""


def find_unexpected_errors(lab: Lab) -> list[str]:
    """Return the page's console errors, except anywidget's timeout, from which widgets recover."""
    return [error for error in lab.errors if "[anywidget] Failed to initialize model" not in error]


class WidgetDriver:
    """The first tdalab widget in the cell output `output`."""

    def __init__(self, lab: Lab, output: Locator) -> None:
        self.lab, self.output = lab, output
        self.root = lab.wait_for_widgets(output)

    @classmethod
    def create(cls, lab: Lab, expression: str) -> Self:
        """Show `expression` in a new cell, and bind it to ``w`` in the kernel."""
        return cls(lab, lab.run_code(f"w = {expression}\nw"))

    def evaluate(self, expression: str) -> Any:
        """Evaluate a Python `expression`, after all pending edits."""
        self.wait_until_idle()
        return self.lab.evaluate(expression)

    def wait_until_idle(self) -> None:
        """Wait until the widget has painted the response to every edit."""
        self.lab.wait_for_widgets(self.output)

    def get_panel(self, name: str) -> "PanelDriver":
        """Return the plot with this `name`."""
        return PanelDriver(self, self.root.locator(f'.tda-panel[data-name="{name}"]'))

    def get_control(self, label: str) -> Locator:
        """Return the slider, select element or handle with this `label`."""
        return self.root.locator(f'[aria-label="{label}"]').first

    def click_button(self, text: str) -> None:
        """Click the button with this `text`."""
        self.root.get_by_role("button", name=text, exact=True).click()

    def set_slider(self, label: str, fraction: float) -> None:
        """Click at `fraction` of a slider's length."""
        box = self.get_control(label).bounding_box()
        assert box
        self.get_control(label).click(position={"x": 7 + fraction * (box["width"] - 14), "y": 12})

    def get_text(self, part: str = "legend") -> str:
        """Return the text of the element with the class ``tda-<part>``."""
        self.wait_until_idle()
        return self.root.locator(f".tda-{part}").first.text_content() or ""


class PanelDriver:
    """One plot of a widget."""

    def __init__(self, widget: WidgetDriver, figure: Locator) -> None:
        self.widget, self.figure = widget, figure
        self.area = figure.locator(".tda-area")
        self.mouse = widget.lab.page.mouse

    @property
    def frame(self) -> list[float]:
        """The left, right, bottom and top of the visible area."""
        self.widget.wait_until_idle()
        return list(map(float, (self.area.get_attribute("data-frame") or "").split()))

    def to_pixel(self, position: Position) -> tuple[float, float]:
        """Convert data coordinates to page coordinates."""
        left, right, bottom, top = self.frame
        self.area.evaluate("area => area.scrollIntoView({block: 'nearest'})")
        box = self.area.bounding_box()
        assert box
        x = box["x"] + box["width"] * (position[0] - left) / (right - left)
        return x, box["y"] + box["height"] * (top - position[1]) / (top - bottom)

    def hover(self, position: Position) -> None:
        """Move the mouse to `position`."""
        self.mouse.move(*self.to_pixel(position))

    def double_click(self, position: Position) -> None:
        """Double-click at `position`."""
        self.mouse.dblclick(*self.to_pixel(position))

    def start_drag(self, start: Position | str) -> None:
        """Press the mouse button at a position, or on the handle with that label."""
        if isinstance(start, str):
            self.widget.wait_until_idle()
            self.widget.get_control(start).hover()
        else:
            self.hover(start)
        self.mouse.down()

    def drag(self, start: Position | str, end: Position, steps: int = 4) -> None:
        """Drag from a position or a handle to `end`, in `steps` mouse events."""
        self.start_drag(start)
        self.mouse.move(*self.to_pixel(end), steps=steps)
        self.mouse.up()

    def read_colors(self, position: Position, radius: float = 0) -> np.ndarray:
        """Return the (n, 4) RGBA values of the pixels around `position`."""
        pixels = self.figure.locator("canvas").evaluate(
            READ_PIXELS, [*self.to_pixel(position), radius]
        )
        return np.reshape(pixels, (-1, 4))

    def has_color(self, color: str, position: Position, radius: float = 3) -> bool:
        """Return whether `color` ("#rrggbb") occurs within `radius` pixels of `position`."""
        expected = [*bytes.fromhex(color[1:]), 255]
        return bool((np.abs(self.read_colors(position, radius) - expected).max(axis=1) < 12).any())
