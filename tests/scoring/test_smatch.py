from itertools import pairwise, permutations

import penman
import pytest
import smatch
from hypothesis import given, settings
from hypothesis import strategies as st

from leakdistill import read_corpus, score
from leakdistill.scoring import matching
from leakdistill.scoring.matching import match
from leakdistill.scoring.problem import Problem
from leakdistill.scoring.triples import Triples, smatch_triples
from tests.support import amr, cases, graphs

CONVENTIONS = st.sampled_from(["smatch", "amr-evaluation"])

# Where the smatch package is wrong, the right counts, worked out from the definition.
CORRECTED = {
    "p06": [4, 4, 4], "p08": [2, 3, 3], "p09": [2, 3, 3], "p10": [3, 3, 3], "p11": [3, 4, 4],
    "p12": [4, 4, 4], "p14": [4, 4, 4], "p15": [2, 3, 3], "p16": [2, 3, 2], "p19": [4, 4, 4],
    "p21": [3, 3, 3], "p22": [0, 0, 6], "p23": [42, 42, 42],
}  # fmt: skip


def integer_program(a, b):
    """Its lower and upper bound, with no help from the descent."""
    best = matching._Best(Problem.of(a, b))
    upper = matching._branch_and_bound(best, len(a), 1000)
    return best.value, upper


def counts(predicted, gold, **options):
    found = score([predicted], [gold], **options).smatch
    return [found.matched, found.predicted, found.gold]


@pytest.mark.parametrize("case", cases("smatch_pairs"), ids=lambda case: case["id"])
def test_awkward_pairs(case):
    assert counts(case["pred"], case["gold"]) == CORRECTED.get(case["id"][:3], case["smatch_1_0_4"])


@pytest.mark.parametrize(
    ("predicted", "gold", "default", "evaluation"),
    [
        ("(c / cat)", "(r / rain-01)", 1, 0),
        ("(h / house :mod (r / red))", "(h / house :domain-of (r / red))", 4, 3),
        ("(r / ring :consist-of (g / gold))", "(g / gold :consist (r / ring))", 2, 3),
    ],
)
def test_conventions(predicted, gold, default, evaluation):
    assert counts(predicted, gold)[0] == default
    assert counts(predicted, gold, convention="amr-evaluation")[0] == evaluation


def brute_force(a, b):
    rows, columns = (1 + max(variable for _, variable in side.labels) for side in (a, b))
    return max(
        sum((label, to[v]) in b.labels for label, v in a.labels)
        + sum((r, to[s], to[t]) in b.edges for r, s, t in a.edges)
        for to in permutations(range(max(rows, columns)), rows)
    )


@settings(max_examples=300)
@given(graphs(6), graphs(6), CONVENTIONS)
def test_equal_to_brute_force(x, y, convention):
    a, b = smatch_triples(x, convention), smatch_triples(y, convention)
    found, best = match(a, b), brute_force(a, b)
    assert (found.matched, found.exact) == (best, True)
    assert 0 <= found.f1 <= 1
    if best:
        assert integer_program(a, b) == (best, best)


@given(graphs(16), graphs(16))
def test_the_descent_agrees_with_the_integer_program_on_larger_graphs(x, y):
    a, b = smatch_triples(x), smatch_triples(y)
    assert integer_program(a, b) == (match(a, b).matched,) * 2


@given(graphs(14), CONVENTIONS, st.randoms())
def test_a_renamed_reordered_copy_scores_one(graph, convention, rng):
    tree = penman.parse(graph.format())
    penman.layout.rearrange(tree, key=lambda role: rng.random())
    tree.reset_variables("{prefix}{i}")
    assert score([penman.format(tree)], [graph.format()], convention=convention).smatch.f1 == 1


@given(graphs(10, reentrant=False), graphs(10, reentrant=False))
def test_never_below_the_smatch_package(x, y):
    smatch.match_triple_dict.clear()
    theirs = smatch.get_amr_match(*(" ".join(graph.format().split()) for graph in (x, y)))
    ours = counts(x.format(), y.format())
    assert ours[0] >= theirs[0]
    assert ours[1:] == list(theirs[1:])


def test_a_search_that_stops_at_its_limit_gives_bounds():
    def cycles(*sizes):
        starts = [sum(sizes[:i]) for i in range(len(sizes))]
        edges = {
            (":r", at + i, at + (i + 1) % n) for at, n in zip(starts, sizes, strict=True) for i in range(n)
        }
        return Triples(frozenset(("a", v) for v in range(sum(sizes))), frozenset(edges))

    a, b = cycles(3, 3), cycles(6)  # Every variable looks like every other, so the bound is loose.
    limited, proven = match(a, b, node_limit=0), match(a, b)
    assert (proven.matched, proven.exact) == (brute_force(a, b), True)
    assert limited.matched <= proven.matched < limited.to_dict()["matched_upper"]
    assert limited.to_dict()["exact"] is False


def test_ignore_wiki():
    assert counts('(c / city :wiki "Oslo")', "(c / city :wiki -)") == [2, 3, 3]
    assert counts('(c / city :wiki "Oslo")', "(c / city :wiki -)", ignore_wiki=True) == [2, 2, 2]
    assert len(smatch_triples(amr("(c / city :wiki -)"), ignore_wiki=True)) == 2


def test_real_parser_output(corpora):
    folder = corpora / "parser-output"
    bart, t5 = (score(folder / name, folder / "gold.txt").smatch for name in ("bart.txt", "t5.txt"))
    assert (bart.matched, bart.predicted, bart.gold, bart.exact) == (2957, 3973, 3933, True)
    assert round(100 * t5.f1, 2) == 74.81


def test_unrelated_bio_graphs_are_proven_too(corpora):
    triples = [smatch_triples(example.amr) for example in read_corpus(corpora / "bio" / "dev.txt")[:60]]
    assert all(match(a, b).exact for a, b in pairwise(triples))
