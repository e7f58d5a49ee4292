import json

import numpy as np
import pytest
import torch

from leakdistill import Parser, read_corpus, score
from leakdistill.alignment.lexical import align_corpus
from leakdistill.errors import ModelError, SettingError
from leakdistill.models import load_model, merged_weights
from leakdistill.network.batch import collate, encode
from leakdistill.network.loading import build_bart, with_adapters
from leakdistill.training.objectives import Distill
from leakdistill.training.recipe import BUILT_IN, load_recipe
from tests.support import losses, metrics


@pytest.mark.parametrize(
    ("terms", "weights"),
    [("nll,leak,kl", (1, 7, 20)), ("leak+nll", (1, 7, 0)), ('["leak", "kl"]', (0, 7, 20))],
)
def test_each_mix_of_terms_with_a_constant_beta(go, terms, weights):
    for line in metrics(go(steps=3, terms=terms, alpha=20, beta=7).folder):
        assert line["beta"] == 7
        assert line["loss"] == pytest.approx(
            np.dot(weights, [line["nll"], line["leak"], line["kl"]]), rel=1e-4
        )


def test_the_control_has_two_passes_and_no_graph(go):
    folder = go(recipe="control-small", steps=2).folder
    assert not (folder / "adapters.safetensors").exists()
    assert all(line["kl"] > 0 for line in metrics(folder))
    assert all(line["kl"] == 0 for line in metrics(go("still", "control-small", steps=2, dropout=0).folder))


def test_a_leakage_model_is_never_masked_and_depends_on_its_wag(go):
    def run(out, **settings):
        return losses(go(out, "leakage-small", steps=3, adapter_learning_rate=1e-2, **settings).folder)

    full = run("full")
    assert run("masked", masking=1) == full
    assert run("contracted", wag="contracted") != full != run("directed", directed=True)


def test_a_leakage_model_refuses_plain_text(leakage, run, tmp_path):
    with pytest.raises(ModelError, match="cannot parse plain text"):
        Parser.load(leakage)
    assert "--leak" in run("parse", "--model", leakage, "Hello.", status=2)[1]
    assert "upper bound" in run("export", leakage, tmp_path / "out", status=2)[1]
    assert "gold graphs" in run("parse", "--model", leakage, "--leak", "Hello.", status=2)[1]


@pytest.mark.parametrize(("model", "name"), [("leakage", "out.txt"), ("trained", "out.jsonl")])
def test_leaked_output_is_marked(request, model, name, few, run, tmp_path):
    out, folder = tmp_path / name, request.getfixturevalue(model)
    run("parse", "--model", folder, "--leak", "-i", few, "-o", out, "--beam", 2, "--threads", 1)
    assert all("leaked" in example.metadata for example in read_corpus(out))
    report, warning = run("score", out, few, "--json")
    assert json.loads(report)["smatch"]["f1"] > 0.9
    assert json.loads(report)["signature"].endswith("|leaked:6")
    assert "6 of 6 predictions were made with the gold graph" in warning


def test_a_model_without_adapters_cannot_leak_or_teach(go, few, run):
    plain = go(recipe="baseline-small", steps=1).folder
    assert "no adapters" in run("parse", "--model", plain, "--leak", "-i", few, status=2)[1]
    with pytest.raises(SettingError, match="no adapters"):
        go("student", "distill-small", teacher=plain)
    with pytest.raises(SettingError, match="--set teacher=DIR"):
        go("student", "distill-small")


@pytest.mark.parametrize("rank", [8, 0])
def test_a_student_learns_its_encoder_and_keeps_the_teachers_decoder(go, leakage, few, rank):
    settings = {"steps": 40, "lora_rank": rank, "batch_tokens": 200, "dropout": 0, "masking": 0}
    folder = go(recipe="distill-small", data=few, teacher=leakage, **settings).folder
    kl = [line["kl"] for line in metrics(folder)]
    assert np.mean(kl[-5:]) < np.mean(kl[:5]) / 2
    student, teacher = (merged_weights(load_model(path)) for path in (folder, leakage))
    changed = {name for name in teacher if not np.array_equal(student[name], teacher[name])}
    assert changed and all(name.startswith("encoder.") for name in changed)
    assert score(Parser.load(folder, beam=1).parse_many(e.text for e in read_corpus(few)), few).smatch.f1 > 0


def test_the_distillation_loss_is_the_kl_from_the_unmasked_teacher(leakage, few):
    model = load_model(leakage)
    teacher = with_adapters(build_bart(model), model)
    batch = collate(
        [encode(e, model.vocabulary, "full") for e in align_corpus(read_corpus(few))], model.vocabulary
    )
    hidden = batch._replace(source=batch.source.index_fill(1, torch.tensor([2]), model.vocabulary.mask))
    p, q = teacher(batch, batch.wag), teacher(hidden)
    torch.testing.assert_close(Distill(teacher, teacher)(hidden, 0).total, (p.exp() * (p - q)).sum())


def test_full_size_recipes_have_the_papers_settings():
    for path in BUILT_IN.glob("*-large.toml"):
        recipe = load_recipe(path.stem, {"teacher": "x"} if path.stem.startswith("distill") else {})
        gold = recipe.stages()[1] if path.stem.startswith("silver") else recipe
        assert (gold.base, gold.lora_rank, gold.steps) == ("facebook/bart-large", 0, 42_000)
        assert (gold.optimizer, gold.dropout, gold.max_grad_norm) == ("radam", 0.25, 2.5)
        assert gold.learning_rate == (1e-4 if gold.teacher else 5e-5)
        assert (gold.decay == "constant") == (gold.objective == "baseline")
