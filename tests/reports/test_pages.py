import re
from xml.etree import ElementTree

from hypothesis import given

from leakdistill.scoring.differences import differences
from leakdistill.scoring.matching import match
from leakdistill.scoring.triples import smatch_triples
from tests.support import HOSTILE, HOSTILE_TEXT, Page, amr, graphs, write


def marked(html, mark):
    return re.findall(rf'class="\w+ {mark}">.*?<text[^>]*>(.*?)</text>', html)


@given(graphs(), graphs())
def test_the_marks_are_the_triples_that_smatch_did_not_match(predicted, gold):
    counts = match(smatch_triples(predicted), smatch_triples(gold))
    sides = differences(predicted, gold, "smatch", False, 1000)
    for graph, size, side in zip((predicted, gold), (counts.predicted, counts.gold), sides, strict=True):
        repeats = 1 + len(graph.variables) + len(list(graph.edges())) - size
        assert 0 <= len(side.units) + side.top - (size - counts.matched) <= repeats


def test_an_inverted_edge_and_an_ignored_wiki_are_no_mistakes():
    predicted, gold = amr('(b / boy :wiki "x" :ARG0-of (g / go-02))'), amr("(g / go-02 :ARG0 (b / boy))")
    assert differences(predicted, gold, "smatch", True, 1000) == ((set(), True), (set(), True))


def test_the_report_goes_from_worst_to_best_and_marks_mistakes(run, tmp_path):
    entry = "# ::id {0}\n# ::snt Sentence {0}\n{1}\n\n".format
    gold = write(
        tmp_path / "gold", HOSTILE + entry("b", "(s / sing-01 :ARG0 (b / bird))") + entry("c", "(z / zoo)")
    )
    ours = write(
        tmp_path / "ours", HOSTILE + entry("b", "(s / sing-01 :ARG0 (c / cat))") + entry("c", "(z / zoo")
    )
    out, _ = run("score", ours, gold, "--report", tmp_path / "page.html", "--breakdown")
    html = (tmp_path / "page.html").read_text()
    page = Page(html)
    order = [page.texts.index(text) for text in ("Sentence c", "Sentence b", HOSTILE_TEXT)]
    assert order == sorted(order)
    assert (marked(html, "wrong"), marked(html, "missing")) == (["cat"], ["TOP", "zoo", "bird"])
    assert re.search(r"Smatch (\S+) on", out)[1] in page.texts
    assert {"Smatch by length", "Concepts"} <= set(page.texts)
    assert not {"script", "img", "i"} & set(page.tags)
    assert "overwrite the input" in run("score", ours, gold, "--report", gold, status=2)[1]


def test_a_runs_folder_has_a_picture_of_it(trained):
    texts = set(ElementTree.parse(trained / "curves.svg").getroot().itertext())
    assert {"nll", "leak", "kl", "β", "dev Smatch"} <= texts
