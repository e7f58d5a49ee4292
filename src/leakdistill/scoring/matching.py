"""The best mapping between two graphs' variables, with a proof that it is the best.

Split each link's worth of 1 between its two cells, in any shares. Let every cell collect its shares without
asking whether the other cell is taken too, and solve the assignment problem that is left. Its value is an
upper bound, and its solution is a mapping, which gives a lower bound. Then move each share away from a cell
that collected it alone, and repeat: this is a subgradient descent on a Lagrangian bound. Counts are whole,
so the proof is complete once the bounds are less than 1 apart. The few pairs that stay open go to HiGHS.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import coo_array

from leakdistill.scoring.counts import Counts
from leakdistill.scoring.problem import Ints, Problem
from leakdistill.scoring.triples import Triples

NODE_LIMIT = 1_000
"""Branch-and-bound nodes for one pair. A count and not a time, so that a result repeats."""

_MAX_LINKS = 5_000  # Past this, even the integer program's first node may take minutes.
_ROUNDS = 150
_WORK = 20_000_000  # Rounds times links and cells, which bounds the descent on huge graphs.
_TOLERANCE = 1e-4


class _Best:
    """The best mapping so far, and so the lower bound."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.value, self.taken = problem, 0, np.zeros(problem.gain.size, dtype=np.bool_)

    def offer(self, taken: NDArray[np.bool_]) -> int:
        if (value := self.problem.value(taken)) > self.value:
            self.value, self.taken = value, taken
        return self.value


def match(predicted: Triples, gold: Triples, node_limit: int = NODE_LIMIT) -> Counts:
    if not predicted or not gold:
        return Counts(0, len(predicted), len(gold))
    best, upper = _solve(predicted, gold, node_limit)
    return Counts(best.value, len(predicted), len(gold), slack=upper - best.value)


def best_mapping(predicted: Triples, gold: Triples, node_limit: int = NODE_LIMIT) -> dict[int, int]:
    """The mapping that `match` counts, from predicted variables to gold ones."""
    best, _ = _solve(predicted, gold, node_limit)
    return dict(divmod(cell, best.problem.gain.shape[1]) for cell in np.flatnonzero(best.taken).tolist())


def _solve(predicted: Triples, gold: Triples, node_limit: int) -> tuple[_Best, int]:
    best = _Best(Problem.of(predicted, gold))
    upper = _descend(best, min(len(predicted), len(gold)))
    if best.value < upper and node_limit and best.problem.links <= _MAX_LINKS:
        upper = _branch_and_bound(best, upper, node_limit)
    return best, upper


def _assign(profit: NDArray[np.float64]) -> NDArray[np.bool_]:
    taken = np.zeros(profit.shape, dtype=np.bool_)
    taken[linear_sum_assignment(profit, maximize=True)] = True
    return taken.ravel()


def _rivals(problem: Problem) -> tuple[Ints, Ints]:
    """Two ways to group the links' ends so that a mapping can use at most one end from each group.

    Ends are rivals if they meet in one cell and share their predicted edge, or else their gold edge.
    """
    cells, edges = problem.cells.ravel(), np.tile(problem.edges, 2)
    keys = cells * (edges.max(initial=0) + 1) + edges
    return np.unique(keys[0], return_inverse=True)[1], np.unique(keys[1], return_inverse=True)[1]


def _descend(best: _Best, upper: int) -> int:
    """Returns a tighter upper bound."""
    problem = best.problem
    gain, links, cells = problem.gain, problem.links, problem.cells.ravel()
    if not links:
        return best.offer(_assign(gain))
    # Each end goes by whichever grouping gives it more rivals, which makes the tighter bound.
    ours, theirs = _rivals(problem)
    group = np.where(np.bincount(ours)[ours] >= np.bincount(theirs)[theirs], ours, theirs + len(cells))
    order = np.argsort(group, kind="stable")
    is_first = np.concatenate([[True], group[order][1:] != group[order][:-1]])
    starts, group_of = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    group_cells, positions = cells[order[starts]], np.arange(len(cells))

    shares = np.full(2 * links, 0.5)  # The source ends, then the target ends.
    direction = np.zeros(links)
    bound, stride, stalled = math.inf, 1.0, 0
    for _ in range(max(3, min(_ROUNDS, _WORK // (links + gain.size)))):
        grouped = shares[order]
        collected = np.maximum.reduceat(grouped, starts)
        profit = gain + np.bincount(group_cells, collected, gain.size).reshape(gain.shape)
        taken = _assign(profit)
        value = float(profit.ravel() @ taken)
        lower = best.offer(taken)
        upper = min(upper, math.floor(value + _TOLERANCE))
        if lower < upper:
            # A better mapping often lies close by: reward the cells whose link partners are taken.
            partners = np.bincount(cells, taken[problem.cells[::-1].ravel()], gain.size).reshape(gain.shape)
            lower = best.offer(_assign(gain + partners + profit))
        if lower >= upper:
            break
        stalled = 0 if value < bound else stalled + 1
        bound, stride = min(bound, value), stride * (0.7 if stalled and stalled % 5 == 0 else 1)
        winners = np.maximum.reduceat(positions * (grouped == collected[group_of]), starts)
        used = np.zeros(2 * links)
        used[order[winners[taken[group_cells]]]] = 1
        direction = used[:links] - used[links:] + 0.5 * direction
        step = stride * (value - lower) / max(float(direction @ direction), 1.0)
        shares[:links] = (shares[:links] - step * direction).clip(0, 1)
        shares[links:] = 1 - shares[:links]
    return upper


def _branch_and_bound(best: _Best, upper: int, node_limit: int) -> int:
    """Solve the linear relaxation, and the integer program only if that leaves a gap."""
    problem = best.problem
    gain, links, ends = problem.gain.ravel(), problem.links, problem.cells.ravel()
    cells = np.union1d(np.flatnonzero(gain), ends)  # The unknowns: these cells, then the links.
    unknowns = np.arange(len(cells))
    rows, columns = np.divmod(cells, problem.gain.shape[1])
    entries = [(rows, unknowns, 1.0), (problem.gain.shape[0] + columns, unknowns, 1.0)]
    height = assignments = sum(problem.gain.shape)
    for group in _rivals(problem):  # Rivals add up to no more than their cell.
        first = np.unique(group, return_index=True)[1]
        entries.append((height + group, len(cells) + np.tile(np.arange(links), 2), 1.0))
        entries.append((height + np.arange(len(first)), np.searchsorted(cells, ends[first]), -1.0))
        height += len(first)
    values = np.concatenate([np.full(len(i), value) for i, _, value in entries])
    places = np.concatenate([i for i, _, _ in entries]), np.concatenate([j for _, j, _ in entries])
    constraints = LinearConstraint(
        coo_array((values, places), shape=(height, len(cells) + links)), ub=np.arange(height) < assignments
    )
    costs = -np.concatenate([gain[cells], np.ones(links)])
    for integral in (False, True):
        options = {"node_limit": node_limit, "mip_rel_gap": 0} if integral else {}
        result = milp(
            costs, constraints=constraints, bounds=Bounds(0, 1), integrality=integral, options=options
        )
        if result.x is not None:
            chosen = np.zeros(gain.size)
            chosen[cells] = result.x[: len(cells)]
            best.offer(_assign(chosen.reshape(problem.gain.shape)))
        bound = result.mip_dual_bound if integral else (result.fun if result.success else None)
        if bound is not None and math.isfinite(bound):
            upper = min(upper, math.floor(-bound + _TOLERANCE))
        if best.value >= upper:
            break
    return upper
