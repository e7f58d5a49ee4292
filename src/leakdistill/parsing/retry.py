"""More searches for a sentence that has no well-formed hypothesis."""

from collections.abc import Callable

from leakdistill.linearization import Sort, Vocabulary, delinearize, first_fault
from leakdistill.parsing.engine import Detour, Hypothesis

# Of the first search's length. A graph that ends at the fault is well-formed, but loses more than a repair.
_SHORTEST = 0.75


def retry(
    search: Callable[[Detour], list[Hypothesis]], found: list[Hypothesis], vocabulary: Vocabulary, tries: int
) -> list[Hypothesis]:
    """Go on from just before the best one's first fault. Returns the well-formed hypotheses, if any come."""
    faults: list[list[int]] = []
    enough = _SHORTEST * next((len(ids) for ids, _ in found if vocabulary.eos in ids), 0)
    for _ in range(tries):
        # A search that never ends is the slowest kind, and its trouble is a loop and not a slip.
        ended = [ids for ids, _ in found if vocabulary.eos in ids]
        if not ended:
            break
        spans = [first_fault(ids, vocabulary) for ids in ended]
        faults += [ids[span] for ids, span in zip(ended, spans, strict=True)]
        prefix = ended[0][: spans[0].start]
        # In a large graph the commonest fault is to give a node the number of an earlier one.
        taken = [[token] for token in prefix if (s := vocabulary.symbol(token)) and s.sort is Sort.OPEN]
        found = [one for one in search(Detour(prefix, faults + taken)) if len(one.ids) >= enough]
        if sound := [one for one in found if not delinearize(one.ids, vocabulary).repaired]:
            return sound
    return []
