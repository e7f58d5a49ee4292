"""A diagram as SVG: the sentence, and under it the graph as a tree, with dashed curves for re-entrancies."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from leakdistill.drawing import canvas
from leakdistill.drawing.canvas import HEIGHT, Point, add, add_box, add_curve, box_width
from leakdistill.drawing.diagram import Diagram, Node
from leakdistill.drawing.layout import place

_ROW = 46
_GAP = 12
_SENTENCE_WIDTH = 560  # A sentence may be this wide, even above a narrower graph.


def to_svg(diagrams: Sequence[Diagram], focusable: bool = False) -> str:
    """One picture, with the diagrams one below the other. `focusable` lets the keyboard reach the words."""
    picture, width, height = canvas.new_canvas(), 0.0, -float(_ROW)
    for diagram in diagrams:
        part = add(picture, "g", class_="linked", transform=f"translate(0 {height + _ROW:g})")
        across, down = _add_diagram(part, diagram, focusable)
        width, height = max(width, across), height + _ROW + down
    return canvas.finish(picture, width, height, (word.group for d in diagrams for word in d.words))


def _add_diagram(parent: Element, diagram: Diagram, focusable: bool) -> Point:
    # A role is a box in the tree like any other, which is what keeps labels apart.
    boxes: list[Node] = list(diagram.nodes)
    children: list[list[int]] = [[] for _ in boxes]
    lines = []
    for source, target, role, in_tree in diagram.links:
        stroke = canvas.MARKS[role.mark] if role and role.mark else None
        if role:
            children[source].append(len(boxes))
            lines.append((source, len(boxes), True, False, stroke))
            source = len(boxes)
            boxes.append(role)
            children.append([])
        children[source] += [target] * in_tree
        lines.append((source, target, in_tree, diagram.directed, stroke))
    below = {child for found in children for child in found}
    # A word with no link stays in the sentence.
    roots = [
        i for i, node in enumerate(diagram.nodes) if i not in below and (children[i] or node.shape != "word")
    ]
    places = place(list(map(box_width, boxes)), children, roots, _GAP)
    width = max((x + box_width(boxes[i]) / 2 for i, (x, _) in places.items()), default=0.0)

    across, top = _add_sentence(parent, diagram.words, max(width, _SENTENCE_WIDTH), focusable)
    left = max(0.0, across - width) / 2
    centres = {i: (left + x, top + HEIGHT / 2 + row * _ROW) for i, (x, row) in places.items()}
    bottom = max((y + HEIGHT / 2 for _, y in centres.values()), default=top)
    for source, target, in_tree, arrow, stroke in lines:
        if in_tree:
            (x0, y0), (x1, y1) = centres[source], centres[target]
            y0, y1 = y0 + HEIGHT / 2, y1 - HEIGHT / 2
            add_curve(
                parent, [(x0, y0), (x0, y0 + 12), (x1, y1 - 14), (x1, y1)], stroke or canvas.GREY, arrow
            )
        else:
            points = _across(centres[source], centres[target], box_width(boxes[target]))
            add_curve(parent, points, stroke or canvas.ACCENT, arrow, stroke_dasharray="5 3")
            bottom = max(bottom, points[1][1], points[2][1])
    for i, (x, y) in centres.items():
        add_box(parent, boxes[i], x, y)
    return max(width, across), bottom


def _across(start: Point, end: Point, width: float) -> list[Point]:
    """Leave towards the target, and arrive off its centre, where its own lines do not."""
    (x0, y0), (x1, y1) = start, end
    side = 1 if x0 >= x1 else -1
    leaving, arriving = -1 if y1 < y0 else 1, -1 if y1 > y0 else 1  # 1 is a box's lower edge.
    x0, y0 = x0 - side * 8, y0 + leaving * HEIGHT / 2
    x1, y1 = x1 + side * width / 4, y1 + arriving * HEIGHT / 2
    reach = min(40.0, 8 + abs(x1 - x0) / 8)
    return [(x0, y0), (x0, y0 + leaving * reach), (x1 + side * reach, y1 + arriving * reach), (x1, y1)]


def _add_sentence(parent: Element, words: Sequence[Node], limit: float, focusable: bool) -> Point:
    """Returns its width, and where the graph may start."""
    x = y = widest = 0.0
    for word in words:
        width = box_width(word)
        if x and x + width > limit:
            x, y = 0.0, y + HEIGHT + 3
        stop = 0 if focusable and word.group is not None else None
        add_box(parent, word, x + width / 2, y + HEIGHT / 2, tabindex=stop)
        widest, x = max(widest, x + width), x + width + 2
    return widest, y + _ROW if words else 0.0
