"""The notations in which corpora give alignments. Each reader returns token positions by unit.

For "The boy sleeps" and `(s / sleep-01 :ARG0 (b / boy))`, the boy is written:

    inline   (b / boy~e.1)
    ISI      # ::alignments 1-1.1       token-path; `.r` after the path means the relation into it
    JAMR     # ::alignments 1-2|0.0     span|path+path; paths count from 0 and pass over re-entrancies
             # ::node  0.0  boy  1-2
    LEAMR    {"tokens": [1], "nodes": ["1.1"]}, in JSON files beside the corpus
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from leakdistill.corpus.amr import Amr, Kind, Markers, unquote
from leakdistill.corpus.blocks import Field
from leakdistill.errors import InputError

_ISI = re.compile(r"(\d{1,9})-(\d+(?:\.\d+)*)(\.r)?")
_JAMR = re.compile(r"\*?(\d{1,9}-\d{1,9})\|(\S+)")
_NODE = re.compile(r"(\S+)\s+(.+?)(?:\s+(\d{1,9}-\d{1,9}))?")


def tree_paths(amr: Amr, first: int = 1, references: bool = True) -> dict[str, int]:
    """The unit at each path, such as `1.2.1` for the first child of the root's second child."""
    paths, children = {0: str(first)}, Counter[int]()
    for source, relation, _ in amr.edges():
        if references or amr.units[relation + 1].kind is not Kind.REFERENCE:
            paths[relation + 1] = f"{paths[source]}.{first + children[source]}"
            children[source] += 1
    return {path: unit for unit, path in paths.items()}


def check_range(positions: Iterable[int], tokens: int, line: int | None) -> None:
    for position in positions:
        if not 0 <= position < tokens:
            cause = f"an alignment names token {position}, but the sentence has {tokens} (counted from 0)"
            raise InputError(cause, line=line)


def read_comments(amr: Amr, fields: Sequence[Field], tokens: int) -> Markers:
    """Read ISI's paths, or else `::node` lines, or else JAMR's spans, which those lines may contradict."""
    items = [item for field in fields if field.key == "alignments" for item in field.value.split()]
    nodes = [field for field in fields if field.key == "node"]
    if nodes and not any(map(_ISI.fullmatch, items)) and (found := _read_nodes(amr, nodes, tokens)):
        return found
    markers: Markers = {}
    for field in fields:
        if field.key != "alignments":
            continue
        isi, jamr = tree_paths(amr), tree_paths(amr, first=0, references=False)
        for item in field.value.split():
            if match := _ISI.fullmatch(item):
                check_range([int(match[1])], tokens, field.line)
                unit = _find(isi, match[2], field.line) - bool(match[3])
                if unit < 0:
                    raise InputError(f"the alignment {item} names a relation above the root", line=field.line)
                markers.setdefault(unit, []).append(int(match[1]))
            elif match := _JAMR.fullmatch(item):
                for path in match[2].split("+"):
                    span = _span(match[1], tokens, field.line)
                    markers.setdefault(_find(jamr, path, field.line), []).extend(span)
            else:
                cause = f"cannot read the alignment {item!r}. Expected ISI's 3-1.2 or JAMR's 3-4|0.1"
                raise InputError(cause, line=field.line)
    return markers


def _read_nodes(amr: Amr, fields: Sequence[Field], tokens: int) -> Markers:
    """A `::node` line has a path or a variable, a label and perhaps a span.

    Tools number a node's children in different orders, so the label must agree. Where it does not, the
    line goes to a free node with that label, at the same depth if there is one.
    """
    paths = tree_paths(amr, first=0, references=False)
    depth = {unit: path.count(".") for path, unit in paths.items()}
    free = {unit: unquote(amr.units[unit].label).lower() for unit in amr.nodes}
    markers: Markers = {}
    lines = []
    for field in fields:
        if not (match := _NODE.fullmatch(field.value)):
            raise InputError("a ::node line needs an id and a label", line=field.line)
        name, label = match[1], unquote(match[2]).lower()
        named = paths.get(name, amr.variables.get(name, -1))
        lines.append((free.get(named) != label, field.line, name, label, named, match[3]))
    for _, line, name, label, named, span in sorted(lines, key=lambda entry: entry[:2]):
        alike = [unit for unit in free if free[unit] == label]
        if alike:
            unit = min(alike, key=lambda unit: (unit != named, depth[unit] != name.count(".")))
            del free[unit]
            if span:
                markers[unit] = _span(span, tokens, line)
        elif span:
            raise InputError(f"the graph has no node {label!r} for the ::node line {name}", line=line)
    return markers


def read_leamr(amr: Amr, entries: Iterable[Mapping[str, Any]], tokens: int) -> Markers:
    paths = tree_paths(amr)
    markers: Markers = {}
    for entry in entries:
        check_range(entry["tokens"], tokens, None)
        units = [_find(paths, path, None) for path in entry.get("nodes", ())]
        for source, _, target in entry.get("edges", ()):
            relation = _leamr_relation(amr, _find(paths, source, None), _find(paths, target, None))
            # A re-entrancy's words, such as a pronoun, stand for the reference and not for its role.
            units.append(relation + str(entry.get("type")).startswith("reentrancy"))
        for unit in units:
            if not str(entry.get("type")).startswith("reentrancy") or amr.units[unit].kind is Kind.REFERENCE:
                markers.setdefault(unit, []).extend(entry["tokens"])
    return markers


def _leamr_relation(amr: Amr, source: int, target: int) -> int:
    for edge in amr.edges():
        if (edge.source, edge.target) in ((source, target), (target, source)) or (
            (edge.source, edge.relation + 1) == (source, target)
        ):
            return edge.relation
    labels = amr.units[source].label, amr.units[target].label
    raise InputError("an alignment names an edge from {} to {}, but the graph has none".format(*labels))


def _find(paths: Mapping[str, int], path: str, line: int | None) -> int:
    if path not in paths:
        raise InputError(f"the alignment's path {path} leads to no node", line=line)
    return paths[path]


def _span(text: str, tokens: int, line: int) -> list[int]:
    start, end = map(int, text.split("-"))
    if start >= end:
        raise InputError(f"the alignment's span {text} is empty", line=line)
    check_range([start, end - 1], tokens, line)
    return list(range(start, end))
