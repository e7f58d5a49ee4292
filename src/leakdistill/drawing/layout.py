"""Where the boxes of a tree go, so that none overlaps another.

Each subtree is known by its outline: how far it reaches to the left and right on each row. Siblings are
pushed together until their outlines nearly touch, and their parent is centred above them.
"""

from collections.abc import Sequence

_Outline = list[tuple[float, float]]


def place(
    widths: Sequence[float], children: Sequence[Sequence[int]], roots: Sequence[int], gap: float
) -> dict[int, tuple[float, int]]:
    """The centre and the row of each box under the roots. The leftmost box starts at 0.

    >>> place([40, 20, 60], [[1, 2], [], []], roots=[0], gap=10)
    {0: (35.0, 0), 1: (10.0, 1), 2: (60.0, 1)}
    """
    order = list(roots)
    for box in order:
        order += children[box]
    outlines: dict[int, _Outline] = {}
    offsets: dict[int, float] = {}  # From the parent's centre.

    def pack(siblings: Sequence[int]) -> _Outline:
        joined: _Outline = []
        for box in siblings:
            outline = outlines.pop(box)
            shift = max((a[1] + gap - b[0] for a, b in zip(joined, outline, strict=False)), default=0.0)
            offsets[box] = shift
            for row, (left, right) in enumerate(outline):
                joined[row : row + 1] = [
                    (joined[row][0] if row < len(joined) else left + shift, right + shift)
                ]
        middle = offsets[siblings[-1]] / 2 if siblings else 0.0
        for box in siblings:
            offsets[box] -= middle
        return [(left - middle, right - middle) for left, right in joined]

    for box in reversed(order):
        outlines[box] = [(-widths[box] / 2, widths[box] / 2), *pack(children[box])]
    start = -min((left for left, _ in pack(roots)), default=0.0)
    places = {root: (start + offsets[root], 0) for root in roots}
    for box in order:
        x, row = places[box]
        places |= {child: (x + offsets[child], row + 1) for child in children[box]}
    return places
