"""A picture of a run: its loss terms, β and dev Smatch, by update."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_POINTS = 200  # Updates are averaged into this many, at most.
_PANELS = {"loss per token": ("nll", "leak", "kl"), "β": ("beta",), "dev Smatch": ("dev_smatch",)}


def curves_svg(metrics: Sequence[Mapping[str, float]]) -> str:
    """`metrics` are the lines of metrics.jsonl."""
    logged = {name for line in metrics for name in line}
    panels = {
        title: found for title, names in _PANELS.items() if (found := [n for n in names if n in logged])
    }
    figure = Figure(figsize=(7, 2.3 * len(panels)))
    figure.subplots_adjust(top=0.97, right=0.97, bottom=0.2 / len(panels))
    for axes, (title, names) in zip(
        figure.subplots(len(panels), squeeze=False, sharex=True)[:, 0], panels.items(), strict=True
    ):
        for name in names:
            points = np.array([(line["step"], line[name]) for line in metrics if name in line])
            steps, values = np.array(
                [p.mean(axis=0) for p in np.array_split(points, min(_POINTS, len(points)))]
            ).T
            scale = 100 if name == "dev_smatch" else 1
            axes.plot(steps, scale * values, marker="o" if len(points) < 50 else "", label=name)
        axes.set_ylabel(title)
        axes.grid(alpha=0.3)
        if names[0] in _PANELS["loss per token"]:
            axes.legend(loc="upper right")
            axes.set_ylim(bottom=0)
    axes.set_xlabel("update")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    with io.StringIO() as file, rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()
