import os
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import BartConfig, BartModel

from leakdistill import Parser, read_corpus, train
from leakdistill.cli import main
from leakdistill.corpus import format_example
from leakdistill.linearization import Vocabulary
from tests.support import SAMPLE, write

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    torch.set_num_threads(1)  # Tiny models are faster so.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAKDISTILL_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("LEAKDISTILL_CORPORA"):
        pytest.skip("LEAKDISTILL_CORPORA is not set")
    return Path(os.environ["LEAKDISTILL_CORPORA"])


@pytest.fixture(scope="session")
def sample():
    return read_corpus(SAMPLE)


@pytest.fixture(scope="session")
def base(tmp_path_factory, sample):
    """A tiny random BART, with a byte-level tokenizer like the real one's."""
    folder = tmp_path_factory.mktemp("base")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=520,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([" " + example.text for example in sample], trainer)
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 96}
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(), d_model=48, max_position_embeddings=160, **shape
    )
    config.init_std = 0.08
    torch.manual_seed(0)
    BartModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def vocabulary(base, sample):
    return Vocabulary.build(Tokenizer.from_file(str(base / "tokenizer.json")), [e.amr for e in sample], 3)


@pytest.fixture(scope="session")
def few(tmp_path_factory, sample):
    """A corpus small enough to learn by heart."""
    chosen = [sample[i] for i in (0, 8, 24, 35, 45, 50)]
    return write(tmp_path_factory.mktemp("few") / "few.txt", "".join(map(format_example, chosen)))


@pytest.fixture(scope="session")
def tiny(base):
    """Settings that suit the tiny model. In float32, it learns alike on every machine."""
    settings = {"base": str(base), "lora_rank": 8, "batch_tokens": 60, "learning_rate": 5e-3}
    return settings | {"evaluations": 1, "precision": "float32"}


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny, few):
    """The folder of a LeakDistill model, with LoRA, that has overfitted `few`."""
    settings = tiny | {"steps": 300, "learning_rate": 1e-2, "batch_tokens": 200, "dropout": 0, "masking": 0}
    out = tmp_path_factory.mktemp("trained") / "run"
    return train("leakdistill-small", train=few, dev=few, out=out, settings=settings).folder


@pytest.fixture(scope="session")
def parser(trained):
    return Parser.load(trained, beam=2, device="cpu", threads=1)


@pytest.fixture(scope="session")
def leakage(tmp_path_factory, tiny, few):
    """The folder of a leakage model that has overfitted `few`."""
    settings = tiny | {"steps": 200, "learning_rate": 1e-2, "batch_tokens": 200, "dropout": 0}
    settings |= {"adapter_learning_rate": 3e-3}
    out = tmp_path_factory.mktemp("leakage") / "run"
    return train("leakage-small", train=few, dev=few, out=out, settings=settings).folder


@pytest.fixture
def go(tiny, few, tmp_path):
    """Train the tiny model."""

    def begin(out="run", recipe="leakdistill-small", data=SAMPLE, silver=None, start=None, **settings):
        paths = {"train": data, "dev": few, "out": tmp_path / out, "silver": silver, "start": start}
        return train(recipe, **paths, settings=tiny | settings)

    return begin


@pytest.fixture
def run(capsys):
    """Run the command in this process. Returns its standard output and standard error."""

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert exit_info.value.code == status, err
        return out, err

    return command
