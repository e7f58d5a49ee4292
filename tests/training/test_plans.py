import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus import Example
from leakdistill.errors import SettingError
from leakdistill.network.batch import Encoded
from leakdistill.training.batching import masked, plan_updates, share_of
from leakdistill.training.recipe import Recipe, load_recipe
from tests.support import amr, write

LENGTHS = st.lists(st.tuples(st.integers(3, 60), st.integers(4, 120)), min_size=1, max_size=80)


@given(LENGTHS, st.integers(1, 600), st.integers(1, 4), st.integers(1, 5))
def test_each_epoch_holds_each_sentence_once_however_it_is_shared(lengths, tokens, accumulate, processes):
    examples = [Encoded([0] * source, [0] * target) for source, target in lengths]
    seen = []
    for update in plan_updates(examples, Recipe(epochs=2, batch_tokens=tokens, accumulate=accumulate)):
        shares = [share_of(update, rank, processes) for rank in range(processes)]
        assert len({len(share) for share in shares}) == 1
        seen += [i for share in shares for batch in share for i in batch]
    assert sorted(seen) == sorted(2 * list(range(len(examples))))


def test_batches_hold_similar_lengths():
    rng = np.random.default_rng(0)
    examples = [Encoded([0] * (n // 2 + rng.integers(3, 8)), [0] * n) for n in rng.integers(5, 90, 1500)]
    batches = [[examples[i] for i in batch] for (batch,) in plan_updates(examples, Recipe(epochs=1))]
    padded = sum(len(b) * (max(len(e.source) for e in b) + max(len(e.target) for e in b)) for b in batches)
    assert padded < 1.1 * sum(map(len, examples))
    assert np.mean([sum(map(len, batch)) for batch in batches]) == pytest.approx(500, rel=0.05)


def test_masking_draws_a_rate_for_each_sentence_and_spares_the_ends():
    example, rng = Encoded([0, *[7] * 400, 2], [5]), np.random.default_rng(0)
    sources = np.array([masked(example, 4, 0.15, rng).source for _ in range(400)])
    rates = (sources == 4).mean(axis=1)
    assert (sources[:, [0, -1]] == [0, 2]).all()
    assert (rates.mean(), rates.std()) == pytest.approx((0.075, 0.045), abs=0.006)


def test_schedules():
    assert [Recipe().beta_at(step, 42_000) for step in (0, 10_500, 21_000, 41_999)] == [90, 50, 10, 10]
    assert [Recipe(warmup=2).rate_factor(step, 10) for step in (0, 1, 2, 6, 9)] == [0.5, 1, 1, 0.5, 0.125]


def test_a_corpus_keeps_its_own_alignments():
    given, bare = (
        Example("a cat", amr("(c / cat)"), alignment={0: ((0, 1),)}),
        Example("a cat", amr("(c / cat)")),
    )
    assert [example.alignment for example in with_alignments([given, bare])] == [
        {0: ((0, 1),)},
        {0: ((2, 5),)},
    ]


def test_recipes_extend_one_another(tmp_path):
    recipe = load_recipe(
        write(tmp_path / "r.toml", '\ufeffextends = "leakdistill-small"\nalpha = 5'), {"steps": "7"}
    )
    assert (recipe.objective, recipe.lora_rank, recipe.alpha, recipe.steps) == ("leakdistill", 32, 5, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 1", "r.toml: there is no setting 'learning_rat'. Did you mean learning_rate"),
        ("dropout = 2", "r.toml: dropout = 2"),
        ("alpha = nan", "finite"),
        ("alpha =", "not valid TOML"),
        ("format = 2", "Upgrade"),
        ('extends = "r.toml"', "extends itself"),
        ('extends = "huge"', "baseline-small, .*leakdistill-small"),
    ],
)
def test_bad_recipes(tmp_path, text, message):
    with pytest.raises(SettingError, match=message):
        load_recipe(write(tmp_path / "r.toml", text))
