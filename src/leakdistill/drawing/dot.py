"""A diagram in Graphviz's DOT language."""

from leakdistill.drawing.canvas import colour, printable
from leakdistill.drawing.diagram import Diagram


def to_dot(diagram: Diagram, caption: str) -> str:
    kind, arrow = ("digraph", "->") if diagram.directed else ("graph", "--")
    lines = [f"label={_quoted(caption)}", "labelloc=t"]
    for i, node in enumerate(diagram.nodes):
        shape, style = "ellipse" if node.shape == "concept" else "box", "filled" + ",dashed" * bool(node.mark)
        look = f'shape={shape}, style="{style}", fillcolor="{colour(node.group)}"'
        lines.append(f"n{i} [label={_quoted(node.label)}, {look}]")
    for source, target, role, _ in diagram.links:
        lines.append(f"n{source} {arrow} n{target}" + (f" [label={_quoted(role.label)}]" if role else ""))
    return f"{kind} {{\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    """Graphviz expands backslash escapes and HTML entities, even inside quotes."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": ""}
    return '"' + printable(text).translate(str.maketrans(escapes)) + '"'
