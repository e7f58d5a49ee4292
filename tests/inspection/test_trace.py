import torch

from leakdistill import read_corpus
from leakdistill.alignment.lexical import align_corpus
from leakdistill.inspection.leaked import LeakedParser
from leakdistill.inspection.trace import trace


def test_a_trace_is_the_models_own_two_passes(leakage, few):
    parser, example = LeakedParser.load(leakage, device="cpu"), align_corpus(read_corpus(few))[0]
    found, batch = trace(parser, example), parser.batch([parser.encode(example)])
    logits = parser.engine.bart(batch.source, decoder_input_ids=batch.previous).logits[0]
    plain, leaked = logits.log_softmax(-1), parser.network(batch, batch.wag)
    torch.testing.assert_close(
        torch.tensor([(step.plain, step.kl) for step in found.steps]).T,
        torch.stack(
            [plain.exp().gather(1, batch.labels[:, None])[:, 0], (leaked.exp() * (leaked - plain)).sum(1)]
        ),
        atol=1e-4,
        rtol=1e-3,
    )
    assert max(step.kl for step in found.steps) > 0.01
    assert [len(layer) for layer in found.shifts] == [len(found.tokens)] * 2

    parser.network.adapters[1].w_a.weight.zero_()
    first, second = trace(parser, example).shifts
    assert (first, set(second)) == (found.shifts[0], {0})
    assert min(first) > 0
