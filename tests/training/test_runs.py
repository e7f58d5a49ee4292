import json
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from leakdistill import Parser, read_corpus, score, train
from leakdistill.errors import InputError, TrainingError
from leakdistill.training.objectives import LeakDistill
from leakdistill.training.run_folder import RunFolder
from tests.support import SAMPLE, losses, write

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def command(few, out, settings):
    overrides = [f"--set={key}={value}" for key, value in settings.items()]
    return [
        "-m",
        "leakdistill",
        "train",
        "leakdistill-small",
        "--train",
        SAMPLE,
        "--dev",
        few,
        "--out",
        out,
        *overrides,
    ]


def wait_for_update(process, out, step):
    deadline, metrics = time.monotonic() + 180, out / "metrics.jsonl"
    while not (metrics.exists() and metrics.read_text().count("\n") >= step):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_tiny_model_overfits_to_smatch_one(parser, few):
    assert score(parser.parse_many(example.text for example in read_corpus(few)), few).smatch.f1 == 1


def test_full_fine_tuning_of_the_baseline_overfits_and_needs_no_base(go, few):
    result = go(
        recipe="baseline-small",
        data=few,
        lora_rank=0,
        steps=250,
        learning_rate=2e-2,
        batch_tokens=200,
        masking=0,
        optimizer="radam",
    )
    assert json.loads((result.folder / "model.json").read_text())["lora"] is None
    assert not (result.folder / "adapters.safetensors").exists()
    texts = [example.text for example in read_corpus(few)]
    assert (
        score(Parser.load(result.folder, beam=1).parse_many(texts), few).smatch.f1 == result.dev_smatch > 0.9
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_resumed_run_repeats_the_uninterrupted_one(go, tiny, few, tmp_path, how):
    settings, out = {"steps": 50, "accumulate": 2, "checkpoint_every": 4}, tmp_path / "stopped"
    with subprocess.Popen(
        [sys.executable, *command(few, out, tiny | settings)], stderr=subprocess.PIPE
    ) as process:
        wait_for_update(process, out, 6)
        process.send_signal(how)
        assert b"Traceback" not in process.stderr.read()
    assert len(losses(out)) < 50
    assert (out / "checkpoint.safetensors").exists()
    whole, resumed = go("whole", **settings), go("stopped", **settings)
    assert losses(resumed.folder) == losses(whole.folder)
    assert (resumed.folder / "weights.safetensors").read_bytes() == (
        whole.folder / "weights.safetensors"
    ).read_bytes()


def test_two_processes_make_the_same_updates_as_one_and_resume(go, tiny, few, tmp_path, monkeypatch):
    # Three batches an update, some of a single sentence: they are split, and some shares are empty.
    settings = {"steps": 30, "accumulate": 3, "batch_tokens": 30, "dropout": 0, "learning_rate": 1e-3}
    out = tmp_path / "two"

    def launch():
        port = free_port()
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
        shared |= {
            "GLOO_SOCKET_IFNAME": LOOPBACK,
            "CUDA_VISIBLE_DEVICES": "",
        }
        processes = []
        for rank in (0, 1):
            with monkeypatch.context() as patch:
                for name, value in (shared | {"RANK": rank, "LOCAL_RANK": rank}).items():
                    patch.setenv(name, str(value))
                processes.append(subprocess.Popen([sys.executable, *command(few, out, tiny | settings)]))
        return processes

    def finish(processes):
        try:
            return [process.wait(120) for process in processes]
        finally:
            for process in processes:
                process.kill()

    processes = launch()
    try:
        wait_for_update(processes[0], out, 3)
    finally:
        processes[1].send_signal(signal.SIGINT)
    assert finish(processes) == [130, 130]
    assert len(losses(out)) < 30
    assert finish(launch()) == [0, 0]
    one = go("one", **settings).folder
    np.testing.assert_allclose(losses(out), losses(one), rtol=1e-3)
    ours, theirs = (load_file(folder / "weights.safetensors")["symbols"] for folder in (out, one))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_torchrun_takes_two_processes_through_both_stages(go, tiny, few, tmp_path, monkeypatch):
    settings = {"steps": 4, "accumulate": 2, "dropout": 0}
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    torchrun += [f"--master-port={free_port()}", "--local-addr=127.0.0.1"]
    arguments = [*command(few, tmp_path / "two", tiny | settings), "--silver", few]
    subprocess.run([sys.executable, *torchrun, *arguments], check=True, timeout=240)
    one = go("one", silver=few, **settings).folder
    for stage in (".", "silver"):
        np.testing.assert_allclose(losses(tmp_path / "two" / stage), losses(one / stage), rtol=1e-3)


def test_a_non_finite_loss_stops_the_run_and_spares_the_checkpoint(go, tmp_path, monkeypatch):
    forward, calls = LeakDistill.forward, iter(range(1, 99))

    def failing(self, batch, beta):
        loss = forward(self, batch, beta)
        return loss._replace(total=loss.total * torch.nan) if next(calls) == 6 else loss

    monkeypatch.setattr(LeakDistill, "forward", failing)
    with pytest.raises(TrainingError, match="not finite at update 6"):
        go(steps=8, checkpoint_every=2)
    assert all(
        np.isfinite(array).all() for array in load_file(tmp_path / "run" / "checkpoint.safetensors").values()
    )
    assert [step for step, _ in losses(go(steps=8, checkpoint_every=2).folder)] == list(range(1, 9))


def test_a_different_run_is_never_overwritten(go, few, tmp_path):
    first = go(steps=2)
    files = {path: path.read_bytes() for path in first.folder.iterdir()}
    assert go(steps=2) == first
    with pytest.raises(TrainingError, match="steps is 2 there, not 3"):
        go(steps=3)
    with pytest.raises(TrainingError, match="data differ"):
        go(steps=2, data=few)
    assert files == {path: path.read_bytes() for path in first.folder.iterdir()}
    with pytest.raises(TrainingError, match="not a run's folder"):
        go(out=".", steps=2)
    with RunFolder(tmp_path / "busy").locked(), pytest.raises(TrainingError, match="another process"):
        go(out="busy", steps=2)


def test_the_best_model_is_kept_and_not_the_last(go, monkeypatch):
    from leakdistill.training import job

    guesses = iter(["(w / want-01)", "(z / zebra)"])

    def scored(parsed, gold, ignore_wiki):
        return score([next(guesses)], gold[:1])

    monkeypatch.setattr(job, "score", scored)
    assert go(steps=4, evaluations=2).best_step == 2


def test_bad_graphs_stop_training_before_a_model_is_loaded(go, few, tiny, tmp_path, caplog):
    overlong = f"# ::snt {'word ' * 200}\n(w / word)\n"
    data = write(tmp_path / "bad.txt", "# ::snt a\n(a / a\n\n(b / b)\n" + overlong + few.read_text())
    with pytest.raises(InputError, match=r"(?s)bad\.txt:2: .*bad\.txt:4: .*--skip-bad"):
        go(data=data, base="no/such/base")
    train(
        "baseline-small",
        train=data,
        dev=few,
        out=tmp_path / "run",
        settings=tiny | {"steps": 1},
        skip_bad=True,
    )
    for report in ("skipped 2 bad graphs", "left out 1 of 7 graphs", "6 of 6 dev sentences"):
        assert report in caplog.text


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_training_and_parsing_on_cuda(go, few):
    result = go(
        data=few, steps=300, learning_rate=1e-2, batch_tokens=200, dropout=0, masking=0, precision="auto"
    )
    texts = [example.text for example in read_corpus(few)]
    on_gpu, on_cpu = (Parser.load(result.folder, device=device, engine="torch") for device in ("cuda", "cpu"))
    assert score(on_gpu.parse_many(texts), few).smatch.f1 == 1
    assert [p.amr for p in on_gpu.parse_many(texts)] == [p.amr for p in on_cpu.parse_many(texts)]
