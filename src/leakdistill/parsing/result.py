"""What parsing gives for one sentence."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import penman

from leakdistill.corpus import Alignment, Amr, Example, format_example

Status = Literal["ok", "repaired", "empty", "too-long"]


class NodeSpan(NamedTuple):
    """A concept or a constant, and the characters of the text that it came from, if any were found."""

    variable: str  # The concept's own, or that of the node that the constant hangs from.
    role: str | None  # The role of a constant.
    label: str
    start: int | None
    end: int | None


@dataclass(frozen=True)
class Parse:
    """A sentence's graph.

    `status` is `ok`, `repaired` if the model's output had to be mended or was cut short, or `empty` or
    `too-long` if the model was not run; the graph is then `(a / amr-empty)`. `confidence` is the geometric
    mean of the probabilities of the graph's tokens: good for ranking, but not a chance of being right.
    """

    id: str
    text: str
    status: Status
    confidence: float
    tree: Amr = field(repr=False)
    aligned: Alignment | None = field(default=None, repr=False)
    offsets: tuple[int, int] | None = None  # Of `text`, if it was cut from a longer one.
    leaked: bool = False  # The model was shown the gold graph.

    @property
    def amr(self) -> str:
        """The graph in PENMAN notation."""
        return self.tree.format()

    @property
    def graph(self) -> penman.Graph:
        graph = self.tree.to_graph()
        graph.metadata.update(id=self.id, snt=" ".join(self.text.splitlines()))
        return graph

    @property
    def alignment(self) -> list[NodeSpan] | None:
        """Each node in written order with its span, if an alignment was asked for."""
        if self.aligned is None:
            return None
        nodes, units = [], self.tree.units
        for i in self.tree.nodes:
            spans = self.aligned.get(i)
            start, end = (spans[0][0], spans[-1][1]) if spans else (None, None)
            owner, role = (
                (units[i], None) if units[i].variable else (units[units[i - 1].parent], units[i - 1].label)
            )
            nodes.append(NodeSpan(owner.variable, role, units[i].label, start, end))
        return nodes

    def to_dict(self) -> dict[str, Any]:
        """The record of `parse --format jsonl`."""
        record: dict[str, Any] = {"id": self.id, "text": self.text, "amr": self.amr}
        record |= {"confidence": round(self.confidence, 4), "status": self.status}
        if self.leaked:
            record["leaked"] = True
        if self.offsets:
            record["start"], record["end"] = self.offsets
        if (alignment := self.alignment) is not None:
            record["alignment"] = [node._asdict() for node in alignment]
        return record

    def to_example(self) -> Example:
        metadata = {"id": self.id, "snt": self.text}
        if self.offsets:
            metadata["start"], metadata["end"] = map(str, self.offsets)
        if self.status != "ok":
            metadata["status"] = self.status
        if self.leaked:
            metadata["leaked"] = "the model was shown the gold graph"
        return Example(self.text, self.tree, metadata, alignment=self.aligned)

    def to_penman(self) -> str:
        """The entry of `parse --format penman`, with the blank line that ends it."""
        return format_example(self.to_example())

    def _repr_svg_(self) -> str:
        """The picture that Jupyter shows."""
        from leakdistill.drawing.diagram import amr_diagram
        from leakdistill.drawing.svg import to_svg

        return to_svg([amr_diagram(self.to_example())])

    def __str__(self) -> str:
        return self.amr
