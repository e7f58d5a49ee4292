"""A run's folder: the best model so far, and what is needed to go on.

run.json                  the recipe and a fingerprint of the data; the result, once the run is over
metrics.jsonl             a line for each update and each dev score
curves.svg                a picture of those, as of the last dev score
checkpoint.safetensors    weights and optimiser state; removed when the run is over
silver/                   the silver stage, if there is one: a run of its own
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import safe_open
from safetensors.torch import save

from leakdistill.errors import TrainingError
from leakdistill.files import naming, open_output, replacing, write_text
from leakdistill.hub import intact, read_json
from leakdistill.models.folder import check_format
from leakdistill.reports.curves import curves_svg
from leakdistill.training.recipe import Recipe

FORMAT = 1

_LOCK = ".lock"
# These leave the result as it is. A teacher is known by its weights, wherever it lies.
_MAY_CHANGE = {"checkpoint_every", "gradient_checkpointing", "teacher"}


@dataclass
class Progress:
    step: int = 0  # Updates made.
    seconds: float = 0.0
    best_step: int | None = None
    best_smatch: float | None = None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.metrics = path / "metrics.jsonl"
        self.checkpoint = path / "checkpoint.safetensors"

    def check(self, recipe: Recipe, data: str) -> Progress | None:
        """Refuse a folder that holds anything but this run. Returns the result if the run is over."""
        if not self.record.exists():
            if self.path.is_file() or any(not file.name.startswith(".") for file in self.path.glob("*")):
                raise TrainingError(f"{self.path} exists and is not a run's folder. Choose another --out")
            return None
        record = read_json(self.record)
        check_format(record, FORMAT, self.record)
        with intact(self.record):
            theirs = Recipe.model_validate(record.get("recipe")).model_dump(exclude=_MAY_CHANGE)
        ours = recipe.model_dump()
        changes = [
            f"{key} is {value!r} there, not {ours[key]!r}"
            for key, value in theirs.items()
            if value != ours[key]
        ]
        changes += ["its data differ, or the model that it starts from"] * (record.get("data") != data)
        if changes and self._has_begun():
            raise TrainingError(
                f"{self.path} holds a different run: {'; '.join(changes)}. "
                "Repeat its command to resume it, or choose another --out"
            )
        return self.result()

    def _has_begun(self) -> bool:
        return any(
            file.is_file() and file.name not in (self.record.name, _LOCK) for file in self.path.rglob("*")
        )

    def result(self) -> Progress | None:
        result = self.record.exists() and read_json(self.record).get("result")
        return Progress(**result) if result else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout as error:
            raise TrainingError(
                f"another process is training in {self.path}. Stop it, or choose another --out"
            ) from error
        with lock:
            yield

    def claim(self, recipe: Recipe, data: str) -> None:
        self._write_record({"format": FORMAT, "recipe": recipe.model_dump(), "data": data, "result": None})

    def rewind(self, step: int) -> None:
        """Drop the metrics of updates that will be made again."""
        lines = (
            self.metrics.read_text(encoding="utf-8").splitlines(keepends=True)
            if self.metrics.exists()
            else []
        )
        with intact(self.metrics):
            kept = [line for line in lines if line.endswith("\n") and json.loads(line)["step"] <= step]
        write_text(self.metrics, "".join(kept))

    def finish(self, progress: Progress) -> None:
        self._write_record(read_json(self.record) | {"result": asdict(progress)})
        self.checkpoint.unlink(missing_ok=True)

    def _write_record(self, record: Mapping[str, Any]) -> None:
        write_text(self.record, json.dumps(record, indent=1) + "\n")

    def log(self, **values: float) -> None:
        with naming(self.metrics), open_output(self.metrics, "a") as file:
            file.write(json.dumps(values) + "\n")

    def draw(self) -> None:
        lines = self.metrics.read_text(encoding="utf-8").splitlines()
        write_text(self.path / "curves.svg", curves_svg(list(map(json.loads, lines))))

    def save(
        self, weights: Mapping[str, torch.Tensor], optimizer: torch.optim.Optimizer, progress: Progress
    ) -> None:
        tensors = {f"weight/{name}": weight for name, weight in weights.items()}
        for name, weight in weights.items():
            tensors |= {f"{key}/{name}": value for key, value in optimizer.state.get(weight, {}).items()}
        header = {"progress": json.dumps(asdict(progress))}
        with replacing(self.checkpoint) as scratch:
            scratch.write_bytes(
                save({key: t.detach().cpu().contiguous() for key, t in tensors.items()}, header)
            )

    def restore(self, weights: Mapping[str, torch.Tensor], optimizer: torch.optim.Optimizer) -> Progress:
        """Load the checkpoint, if there is one."""
        if not self.checkpoint.exists():
            return Progress()
        numbers = {
            id(weight): i for i, weight in enumerate(w for g in optimizer.param_groups for w in g["params"])
        }
        state: dict[int, dict[str, torch.Tensor]] = {}
        with intact(self.checkpoint), safe_open(self.checkpoint, "pt") as file, torch.no_grad():
            for entry in file.keys():  # noqa: SIM118
                key, name = entry.split("/")
                if key == "weight":
                    weights[name].copy_(file.get_tensor(entry))
                else:
                    state.setdefault(numbers[id(weights[name])], {})[key] = file.get_tensor(entry).clone()
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
            return Progress(**json.loads(file.metadata()["progress"]))
