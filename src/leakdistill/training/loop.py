"""The training loop."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device

from leakdistill.errors import TrainingError
from leakdistill.linearization import Vocabulary
from leakdistill.network.batch import Encoded, collate
from leakdistill.network.precision import has_bfloat16
from leakdistill.training.batching import Update, masked, plan_updates, share_of
from leakdistill.training.display import progress_bar
from leakdistill.training.objectives import Objective
from leakdistill.training.recipe import Recipe
from leakdistill.training.run_folder import Progress, RunFolder

log = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        objective: Objective,
        examples: Sequence[Encoded],
        vocabulary: Vocabulary,
        columns: Sequence[int] | None,
        accelerator: Accelerator,
    ) -> None:
        self.recipe, self.examples, self.vocabulary, self.accelerator = (
            recipe,
            examples,
            vocabulary,
            accelerator,
        )
        self.columns = torch.tensor(columns) if columns else None
        self.updates = plan_updates(examples, recipe)
        self.terms = objective.terms
        self.objective = accelerator.prepare(objective.train())
        self.weights = objective.network.trained()
        self.optimizer = _optimizer(recipe, self.weights)

    def fit(self, run: RunFolder, progress: Progress, evaluate: Callable[[Progress], None]) -> None:
        """Make the remaining updates. Only the main process evaluates and writes."""
        recipe, steps, main = self.recipe, len(self.updates), self.accelerator.is_main_process
        evaluations = {math.ceil(steps * n / recipe.evaluations) for n in range(1, recipe.evaluations + 1)}
        started = time.monotonic() - progress.seconds
        with progress_bar(progress.step, steps, shown=main) as advance, _deferred_interrupt() as interrupted:
            for step in range(progress.step, steps):
                metrics = self.update(step)
                progress.step, progress.seconds = step + 1, time.monotonic() - started
                advance(progress.step, {name: metrics[name] for name in self.terms})
                if main:
                    run.log(step=progress.step, **metrics, seconds=round(progress.seconds, 1))
                if main and progress.step in evaluations:
                    evaluate(progress)
                    progress.seconds = time.monotonic() - started
                stop = self._sum([interrupted.is_set()])[0] > 0
                if main and (
                    stop or progress.step in evaluations or progress.step % recipe.checkpoint_every == 0
                ):
                    run.save(self.weights, self.optimizer, progress)
                if stop:
                    log.info("Stopped after update %d. The same command resumes from here", progress.step)
                    self.accelerator.wait_for_everyone()
                    raise KeyboardInterrupt

    def update(self, step: int) -> dict[str, float]:
        """Make one update, and return its metrics. Losses are means over all its target tokens."""
        recipe, update = self.recipe, self.updates[step]
        beta = recipe.beta_at(step, len(self.updates))
        tokens = sum(len(self.examples[i].target) for batch in update for i in batch)
        sums = self._sum(self._backward(step, update, beta, tokens))
        losses = {name: total / tokens for name, total in zip(("loss", *self.terms), sums, strict=True)}
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), recipe.max_grad_norm).item()
        if not math.isfinite(losses["loss"] + norm):
            raise TrainingError(
                f"the loss or its gradient is not finite at update {step + 1}. "
                "The last checkpoint and the best model are intact. "
                "Start a new run with a lower learning_rate or adapter_learning_rate"
            )
        factor = recipe.rate_factor(step, len(self.updates))
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * factor
        self.optimizer.step()
        self.optimizer.zero_grad()
        schedule = {"learning_rate": recipe.learning_rate * factor}
        schedule |= {"beta": beta} if recipe.objective == "leakdistill" else {}
        return losses | schedule | {"grad_norm": norm, "tokens": tokens}

    def _backward(self, step: int, update: Update, beta: float, tokens: int) -> list[float]:
        """Accumulate the gradients of this process's share. Returns its sums of the loss and of each term."""
        accelerator, recipe = self.accelerator, self.recipe
        rank, processes = accelerator.process_index, accelerator.num_processes
        share, cast = share_of(update, rank, processes), in_bfloat16(recipe, accelerator.device)
        sums = torch.zeros(1 + len(self.terms), device=accelerator.device)
        for n, members in enumerate(share):
            # Every process must take part in the exchange of gradients, even with nothing to add to it.
            weight, members = (1, members) if members else (0, update[0][:1])
            # Seeds that name their place make dropout and masking repeat, with no state to save.
            torch.manual_seed(
                np.random.default_rng([recipe.seed, step, n * processes + rank, 0]).integers(2**62)
            )
            examples = [
                masked(
                    self.examples[i],
                    self.vocabulary.mask,
                    0.0 if recipe.objective == "leakage" else recipe.masking,
                    np.random.default_rng([recipe.seed, step, i, 1]),
                )
                for i in members
            ]
            batch = send_to_device(collate(examples, self.vocabulary, self.columns), accelerator.device)
            with nullcontext() if n == len(share) - 1 else accelerator.no_sync(self.objective):
                with torch.autocast(accelerator.device.type, torch.bfloat16) if cast else nullcontext():
                    loss = self.objective(batch, beta)
                # The processes' gradients get averaged, and we want their sum.
                accelerator.backward(loss.total * (weight * processes / tokens))
            sums += weight * torch.stack([loss.total, *(loss.terms[name] for name in self.terms)]).detach()
        return sums.tolist()

    def _sum(self, values: Sequence[float]) -> list[float]:
        """Add up across processes."""
        local = torch.tensor(values, dtype=torch.float32, device=self.accelerator.device)
        totals: list[float] = self.accelerator.reduce(local, reduction="sum").tolist()
        return totals


def in_bfloat16(recipe: Recipe, device: torch.device) -> bool:
    """Whether the products are made in bfloat16. Trained weights and losses stay in float32."""
    return recipe.precision == "auto" and has_bfloat16(device)


def _optimizer(recipe: Recipe, weights: dict[str, torch.nn.Parameter]) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, weight in weights.items():
        peak = recipe.adapter_learning_rate if name.startswith("adapters.") else recipe.learning_rate
        groups.setdefault((peak, recipe.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
    settings = [
        {"params": group, "peak": peak, "weight_decay": decay} for (peak, decay), group in groups.items()
    ]
    if recipe.optimizer == "radam":
        return torch.optim.RAdam(settings, decoupled_weight_decay=True)
    return torch.optim.AdamW(settings, fused=True)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C or SIGTERM into a flag, so that the update can end. A second one acts at once."""
    interrupted = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []

    def note(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(number, previous[number])

    previous: dict[int, signal._HANDLER] = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
