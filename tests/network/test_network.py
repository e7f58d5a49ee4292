import math

import numpy as np
import pytest
import torch

from leakdistill.alignment.lexical import align_corpus
from leakdistill.corpus.reader import read_corpus
from leakdistill.hub import read_json, sha256
from leakdistill.models import Lora, Manifest, Model
from leakdistill.network.adapters import Adapter
from leakdistill.network.batch import Batch, collate, encode
from leakdistill.network.loading import build_bart, load_bart
from leakdistill.network.lora import add_lora
from leakdistill.network.network import Network
from leakdistill.training.objectives import Baseline, LeakDistill
from leakdistill.training.setup import softmax_columns
from tests.support import write


def make_network(base, vocabulary, columns=None, lora=True):
    """With every trained weight moved off its start, where adapters and LoRA do nothing."""
    torch.manual_seed(0)
    network = Network(
        load_bart(str(base), read_json(base / "config.json"), dropout=0.1),
        vocabulary,
        adapters=True,
        columns=columns,
    )
    if lora:
        add_lora(network.bart, 4, 2.0)
    for weight in network.trained().values():
        weight.data += 0.05 * torch.randn_like(weight)
    return network.eval()


@pytest.fixture
def network(base, vocabulary):
    return make_network(base, vocabulary)


@pytest.fixture(params=["full", "contracted"])
def encoded(request, sample, vocabulary):
    return [encode(example, vocabulary, request.param) for example in align_corpus(sample[3:48:11])]


def test_adapter_against_plain_arithmetic():
    adapter = Adapter(2)
    adapter.w_g.weight.data = torch.tensor([[1.0, 0.0], [1.0, -1.0]])
    adapter.w_a.weight.data = torch.tensor([[2.0, 0.0], [0.0, 3.0]])
    h, adjacency = torch.tensor([[[1.0, 2.0], [3.0, 0.0]]]), torch.tensor([[[0.5, 0.5], [0.0, 1.0]]])

    def gelu(x):
        return x * (1 + math.erf(x / math.sqrt(2))) / 2

    # Â·h has the rows (2, 1) and (3, 0), so g has (2, 1) and (3, 3).
    expected = [[2 * gelu(2) + 1, 3 * gelu(1) + 2], [2 * gelu(3) + 3, 3 * gelu(3) + 0]]
    np.testing.assert_allclose(adapter(h, adjacency)[0].detach(), expected, rtol=1e-6)


def test_losses_against_plain_arithmetic():
    q, p = torch.tensor([[0.5, 0.5], [0.2, 0.8]]).log(), torch.tensor([[0.9, 0.1], [0.4, 0.6]]).log()
    q.requires_grad = p.requires_grad = True
    batch = Batch(None, None, None, None, None, torch.tensor([0, 1]), wag="the graph")

    def network(batch, wag=None):
        return q if wag is None else p

    nll, leak = -math.log(0.5 * 0.8), -math.log(0.9 * 0.6)
    kl = 0.9 * math.log(1.8) + 0.1 * math.log(0.2) + 0.4 * math.log(2) + 0.6 * math.log(0.75)
    loss = LeakDistill(network, alpha=20)(batch, beta=90)
    assert {name: term.item() for name, term in loss.terms.items()} == pytest.approx(
        {"nll": nll, "leak": leak, "kl": kl}
    )
    assert loss.total.item() == pytest.approx(nll + 90 * leak + 20 * kl)
    assert Baseline(network)(batch, beta=0).total.item() == pytest.approx(nll)
    assert all(gradient.abs().min() > 0 for gradient in torch.autograd.grad(loss.terms["kl"], [p, q]))


def test_a_wag_stays_on_its_tokens_after_an_unaligned_word_of_several_subwords(tmp_path, vocabulary):
    text = "# ::tok The xylophonic cat , sleeps\n(s / sleep-01~e.4 :ARG0 (c / cat~e.2))"
    example = encode(read_corpus(write(tmp_path / "a", text))[0], vocabulary, "contracted")
    assert len(vocabulary.subwords(" xylophonic")) > 2
    linked = example.wag.rows[example.wag.rows != example.wag.columns].unique()
    assert vocabulary.text([example.source[i] for i in linked]) == " cat sleeps"


def test_normed_extras_start_at_the_scale_of_the_tokens(network, sample, vocabulary):
    batch = collate([encode(align_corpus(sample[:1])[0], vocabulary, "full")], vocabulary)
    ratios = []

    def record(adapter, inputs):
        lengths, tokens = inputs[0][0].norm(dim=-1), batch.source.size(1)
        ratios.append((lengths[tokens:].mean() / lengths[:tokens].mean()).item())

    network.adapters[0].register_forward_pre_hook(record)
    for network.normed_extras in (False, True):
        network(batch, batch.wag)
    assert ratios[0] < 0.2 and ratios[1] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("lora", [True, False])
def test_with_the_adapters_off_it_is_plain_bart(base, vocabulary, encoded, lora):
    network, batch = make_network(base, vocabulary, lora=lora), collate(encoded, vocabulary)
    update = (
        Lora(base=str(base), base_sha256=sha256(base / "model.safetensors"), rank=4, scale=2)
        if lora
        else None
    )
    manifest = Manifest(objective="leakdistill", lora=update, symbols=vocabulary.symbols)
    bart = build_bart(
        Model(
            manifest,
            read_json(base / "config.json"),
            vocabulary,
            lambda: network.snapshot(n for n in network.trained() if "adapters" not in n),
        )
    )
    logits = bart(batch.source, batch.source_mask, decoder_input_ids=batch.previous).logits
    torch.testing.assert_close(
        network(batch), logits.flatten(0, 1)[batch.written].log_softmax(-1), atol=1e-4, rtol=0
    )
    assert not torch.allclose(network(batch), network(batch, batch.wag), atol=1e-2)


def test_extra_nodes_skip_attention_and_carry_over_between_layers(network, vocabulary, encoded):
    batch, encoder = collate(encoded[:1], vocabulary), network.bart.encoder
    tokens = batch.source.size(1)
    h = encoder.layernorm_embedding(
        network.embed(batch.source) + encoder.embed_positions.weight[2 : 2 + tokens]
    )
    extras = [network.embed(torch.tensor(label)).mean(0).view(1, 1, -1) for label in encoded[0].wag.labels]
    for layer, adapter in zip(encoder.layers, network.adapters, strict=True):
        nodes = adapter(torch.cat([layer(h, None), *extras], dim=1), batch.wag.adjacency)
        h, extras = nodes[:, :tokens], [nodes[:, tokens:]]
    torch.testing.assert_close(network.encode(batch, batch.wag), h, atol=1e-5, rtol=0)


def test_padding_and_neighbours_leave_a_loss_unchanged(network, vocabulary, encoded):
    objective = LeakDistill(network, alpha=20)
    together = objective(collate(encoded, vocabulary), 10).terms
    alone = [objective(collate([example], vocabulary), 10).terms for example in encoded]
    for name, total in together.items():
        # The KL is a small difference of large terms, so its rounding error is absolute.
        assert total.item() == pytest.approx(sum(terms[name].item() for terms in alone), rel=1e-4, abs=1e-5)


def test_a_cut_softmax_is_the_whole_one_renormalised(base, network, vocabulary, encoded):
    columns = softmax_columns(encoded, vocabulary, common=10)
    cut, whole = collate(encoded, vocabulary, torch.tensor(columns)), collate(encoded, vocabulary)
    assert len(columns) < len(vocabulary)
    assert [columns[i] for i in cut.labels] == whole.labels.tolist()
    torch.testing.assert_close(
        make_network(base, vocabulary, columns)(cut), network(whole)[:, columns].log_softmax(-1)
    )


def test_gradient_checkpointing_gives_the_same_gradients(network, vocabulary, encoded):
    def gradients():
        torch.manual_seed(1)
        loss = LeakDistill(network, alpha=20).train()(collate(encoded, vocabulary), 10).total
        return torch.autograd.grad(loss, list(network.trained().values()))

    calls = []
    network.bart.encoder.layers[0].fc1.register_forward_pre_hook(lambda *_: calls.append(1))
    plain = gradients()
    network.bart.activation_checkpointing_enable()
    torch.testing.assert_close(gradients(), plain)
    assert len(calls) == 6  # Two passes without; then two with, each replayed.
