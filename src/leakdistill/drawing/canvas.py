"""The parts that every SVG picture is made of. Labels go in as XML text, so none can become markup."""

import math
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.cells import cell_len

from leakdistill.drawing.diagram import Node

Point = tuple[float, float]

MARGIN = 10
HEIGHT = 22  # Of a box.
INK, GREY, ACCENT = "#1f2430", "#7a8394", "#6d4fc2"
MARKS = {"unaligned": "#7a4b00", "wrong": "#c21f1f", "missing": "#0b5fc2"}
COLOURS = (
    "#ffd9a8", "#b9e0ff", "#c5ecb8", "#ffc7d3", "#ddd0ff",
    "#fff1a0", "#aeeae0", "#e8d3b9", "#f7c6f2", "#d9e6a0",
)  # fmt: skip

_CELL = 7.9  # A monospaced font's width at 13 pixels. With it, a label's size is known without the font.
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Show the characters that XML forbids: a control character by its symbol, the others by U+FFFD."""
    return _NOT_XML.sub(lambda match: chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd", text)


def text_width(text: str) -> float:
    return cell_len(printable(text)) * _CELL


def box_width(node: Node) -> float:
    return text_width(node.label) + {"concept": 18, "constant": 12}.get(node.shape, 8)


def colour(group: int | None) -> str:
    return "#ffffff" if group is None else COLOURS[group % len(COLOURS)]


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    """Add an element. Write `class_` for `class`, and `stroke_width` for `stroke-width`."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        if value is not None:
            shown = f"{round(value, 1):g}" if isinstance(value, float) else str(value)
            element.set(name.rstrip("_").replace("_", "-"), shown)
    element.text = text and printable(text)
    return element


def add_box(parent: Element, node: Node, x: float, y: float, **attributes: object) -> Element:
    """A node's label in its box, centred on (x, y)."""
    classes = " ".join(filter(None, [node.shape, node.mark, "" if node.group is None else f"g{node.group}"]))
    group, width = add(parent, "g", class_=classes, **attributes), box_width(node)
    if node.mark:
        add(group, "title", node.mark)
    outline = INK if node.shape in ("concept", "constant") else "none"
    add(
        group,
        "rect",
        x=x - width / 2,
        y=y - HEIGHT / 2,
        width=width,
        height=HEIGHT,
        rx=HEIGHT // 2 if node.shape == "concept" else 3,
        fill=colour(node.group),
        stroke=MARKS.get(node.mark, outline),
        stroke_width=2 if node.mark in ("wrong", "missing") else None,
        stroke_dasharray="4 3" if node.mark in ("unaligned", "missing") else None,
    )
    style = "italic" if node.shape == "role" else None
    add(group, "text", node.label, x=x, y=y + 4.5, fill=MARKS.get(node.mark, INK), font_style=style)
    return group


def add_curve(parent: Element, points: list[Point], stroke: str, arrow: bool = False, **more: object) -> None:
    """A cubic curve through the first and the last of four points."""
    start, *rest = (f"{x:.1f} {y:.1f}" for x, y in points)
    add(parent, "path", d=f"M{start}C{' '.join(rest)}", fill="none", stroke=stroke, **more)
    if arrow:
        (x0, y0), (x, y) = points[-2:]
        angle = math.atan2(y - y0, x - x0)
        back = (f"{x - 7 * math.cos(angle + a):.1f} {y - 7 * math.sin(angle + a):.1f}" for a in (0.45, -0.45))
        add(parent, "path", d=f"M{x:.1f} {y:.1f}L{'L'.join(back)}Z", fill=stroke)


def new_canvas() -> Element:
    font = {"font-family": "Menlo, 'DejaVu Sans Mono', Consolas, monospace", "font-size": "13"}
    return Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "text-anchor": "middle"} | font)


def finish(canvas: Element, width: float, height: float, groups: Iterable[int | None] = ()) -> str:
    """Give the picture its size and background. Hovering over one of a group lights up the rest."""
    across, down = math.ceil(width + 2 * MARGIN), math.ceil(height + 2 * MARGIN)
    canvas.attrib |= {
        "width": str(across),
        "height": str(down),
        "viewBox": f"-{MARGIN} -{MARGIN} {across} {down}",
    }
    canvas.insert(
        0, add(Element("g"), "rect", x=-MARGIN, y=-MARGIN, width=across, height=down, fill="#ffffff")
    )
    if used := sorted({group for group in groups if group is not None}):
        selectors = ",".join(f".linked:has(.g{n}:is(:hover,:focus)) .g{n}" for n in used)
        add(canvas, "style", f"{selectors}{{filter:saturate(3) drop-shadow(0 0 2px {INK})}}")
    return tostring(canvas, encoding="unicode")
