"""Two more views of a WAG: as arcs over its sentence, and as the matrix Â.

In both, a node is a button that carries its number as `data-node`.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from leakdistill.drawing import canvas
from leakdistill.drawing.canvas import HEIGHT, add, add_box, add_curve, box_width, text_width
from leakdistill.drawing.diagram import Node
from leakdistill.wag import Wag

_MOST_WITH_NUMBERS = 16


def arcs_svg(wag: Wag, nodes: Sequence[Node]) -> str:
    picture, widths = canvas.new_canvas(), [box_width(node) + 4 for node in nodes]
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    rises = [16 + 5 * abs(centres[u] - centres[v]) ** 0.5 for u, v in wag.edges]
    y = 0.75 * max(rises, default=0.0)  # How high such a curve reaches.
    for (u, v), rise in zip(wag.edges, rises, strict=True):
        points = [(centres[u], y), (centres[u], y - rise), (centres[v], y - rise), (centres[v], y)]
        add_curve(picture, points, canvas.GREY, wag.directed, data_ends=f"{u} {v}")
    for i, (node, x) in enumerate(zip(nodes, centres, strict=True)):
        add_box(picture, node, x, y + HEIGHT / 2, data_node=i, role="button", tabindex=0)
    return canvas.finish(picture, sum(widths), y + HEIGHT)


def matrix_svg(wag: Wag, nodes: Sequence[Node]) -> str:
    picture, matrix, numbered = canvas.new_canvas(), wag.adjacency(), len(wag) <= _MOST_WITH_NUMBERS
    cell, edge = 30 if numbered else 17, max(text_width(node.label) for node in nodes) + 6
    size = cell * len(wag)
    add(picture, "rect", x=edge, y=edge, width=size, height=size, fill="#f4f5f8")
    for i, node in enumerate(nodes):
        middle, fill = edge + (i + 0.5) * cell + 4.5, canvas.MARKS.get(node.mark, canvas.INK)
        add(picture, "text", node.label, x=edge - 6, y=middle, fill=fill, text_anchor="end", data_node=i)
        turned = f"translate({middle:.1f} {edge - 6:.1f}) rotate(-90)"
        add(picture, "text", node.label, transform=turned, fill=fill, text_anchor="start", data_node=i)
    for v, u in np.argwhere(matrix).tolist():
        x, y, weight = edge + u * cell, edge + v * cell, f"{matrix[v, u]:.3f}"
        entry = add(picture, "g", data_node=v)
        add(entry, "title", f"{nodes[v].label}, {nodes[u].label}: {weight}")
        add(entry, "rect", x=x, y=y, width=cell - 1, height=cell - 1, fill=canvas.ACCENT, fill_opacity=weight)
        if numbered:
            short, fill = (
                f"{matrix[v, u]:.2f}".strip("0").rstrip("."),
                "#fff" if matrix[v, u] > 0.7 else canvas.INK,
            )
            add(entry, "text", short, x=x + cell / 2, y=y + cell / 2 + 3.5, font_size=11, fill=fill)
    return canvas.finish(picture, edge + size, edge + size)
