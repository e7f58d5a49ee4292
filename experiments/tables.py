"""Tables and a plot, from the files that methods.py writes.

In the page, each table replaces what stands between <!-- NAME --> and <!-- end -->. The plot goes beside it.
"""

import argparse
import json
import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from leakdistill.scoring import Counts, bootstrap
from leakdistill.scoring.breakdown import TITLES
from leakdistill.scoring.report import total

FIRST = ["baseline", "control", "distill", "leakdistill"]
IN_DOMAIN = ("dev", "test")


def read_results(folder):
    """Parsers first, then the runs that saw the gold graph."""
    results = {file.stem: json.loads(file.read_bytes()) for file in sorted(folder.glob("*.json"))}
    if "baseline" not in results:
        raise SystemExit(f"{folder} has no baseline.json. Run methods.py first")
    names = sorted(results, key=lambda name: (results[name]["leaked"], [*FIRST, name].index(name)))
    return {name: results[name] for name in names}


def counts(result):
    triples = " ".join(result["scores"][split]["counts"] for split in IN_DOMAIN).split()
    return [Counts(*map(int, triple.split("/"))) for triple in triples]


def gain(result, baseline):
    """In Smatch points on dev and test together, with its 95% paired-bootstrap interval."""
    ours, theirs = counts(result), counts(baseline)
    samples = bootstrap.resampled_f1([ours, theirs], seed=0)
    low, high = bootstrap.interval(samples[0] - samples[1])
    return 100 * (total(ours).f1 - total(theirs).f1), 100 * low, 100 * high


def percent(score):
    return "" if score is None else f"{100 * score:.1f}"


def title(result):
    return result["title"] + " †" * result["leaked"]


def markdown(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def main_table(results):
    rows = [
        [
            title(result),
            *(percent(result["scores"][split]["smatch"]) for split in IN_DOMAIN),
            ""
            if name == "baseline"
            else "{:+.1f} ({:+.1f} to {:+.1f})".format(*gain(result, results["baseline"])),
            f"{result['minutes']:.0f}",
            result["paper"] or "",
        ]
        for name, result in results.items()
    ]
    return markdown(
        ["Run", "Dev", "Test", "Gain (95% interval)", "Minutes", "The paper's, AMR 3.0 dev"], rows
    )


def columns(results):
    """The baseline and LeakDistill, on each corpus but dev."""
    return {
        f"{results[name]['title']}, {corpus}": results[name]["scores"][corpus]
        for corpus in results["baseline"]["scores"]
        for name in ("baseline", "leakdistill")
        if corpus != "dev" and corpus in results.get(name, {}).get("scores", ())
    }


def breakdown_table(results):
    found = columns(results)
    whole = {"smatch": "Smatch", "smatch_without_wiki": "Smatch without `:wiki`", "wwlk": "WWLK"}
    rows = [[name, *(percent(scores[key]) for scores in found.values())] for key, name in whole.items()]
    rows += [[name, *(percent(s["breakdown"][key]) for s in found.values())] for key, name in TITLES.items()]
    return markdown(["Score", *found], [*rows, ["Graphs repaired", *(s["repaired"] for s in found.values())]])


def length_table(results):
    groups = results["baseline"]["scores"]["test"]["by_length"]
    rows = [
        [title(result), *(percent(result["scores"]["test"]["by_length"][name][1]) for name in groups)]
        for result in results.values()
    ]
    return markdown(["Words (sentences)", *(f"{name} ({n})" for name, (n, _) in groups.items())], rows)


def plot(results, path):
    baseline, others = results["baseline"], [r for name, r in results.items() if name != "baseline"]
    figure = Figure(figsize=(7, 1.2 + 0.4 * len(others)), layout="constrained")
    axes = figure.subplots()
    for row, result in enumerate(others):
        middle, low, high = gain(result, baseline)
        axes.plot([low, high], [row, row], color="C0")
        axes.plot(middle, row, "o", color="C0", label="ours, with its 95% interval")
        if result["paper"]:
            axes.plot(result["paper"] - baseline["paper"], row, "D", color="C1", label="the paper's")
    axes.axvline(0, color="grey", linewidth=1)
    axes.set_yticks(range(len(others)), map(title, others))
    axes.set(xlabel="Smatch points over the baseline", ylim=(len(others) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    handles = {line.get_label(): line for line in axes.get_legend_handles_labels()[0]}
    figure.legend(handles.values(), handles, loc="outside upper right", ncols=2, frameon=False)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # The same results give the same file.
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="such as experiments/results/small")
    parser.add_argument("--page", type=Path, help="a Markdown file; without it, the tables are printed")
    options = parser.parse_args(arguments)
    results = read_results(options.results)
    tables = {
        "main": main_table(results),
        "breakdown": breakdown_table(results),
        "length": length_table(results),
    }
    if not options.page:
        print(*tables.values(), sep="\n")
        return
    text = re.sub(
        rf"(?s)(<!-- ({'|'.join(tables)}) -->\n).*?(?=<!-- end -->)",
        lambda match: match[1] + tables[match[2]],
        options.page.read_text(encoding="utf-8"),
    )
    options.page.write_text(text, encoding="utf-8")
    plot(results, options.page.with_suffix(".svg"))


if __name__ == "__main__":
    main()
