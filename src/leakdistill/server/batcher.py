"""Parsing the sentences of concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from leakdistill.corpus.sentences import Sentence
from leakdistill.parsing import Parse, Parser
from leakdistill.parsing.parser import WINDOW

_PATIENCE = 0.03  # Seconds for the clients that were just answered to ask again, and so share a batch.


class QueueFullError(Exception):
    pass


class _Job(NamedTuple):
    sentences: Sequence[Sentence]
    done: asyncio.Future[list[Parse]]


class Batcher:
    """One batch is parsed at a time, and the next takes all the requests that came in meanwhile."""

    def __init__(self, parser: Parser, capacity: int) -> None:
        self.parser, self.capacity = parser, capacity
        self.held = 0  # Sentences that are waiting or being parsed.
        self._waiting: deque[_Job] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def parse(self, texts: Sequence[str]) -> list[Parse]:
        if self.held + len(texts) > self.capacity:
            raise QueueFullError
        sentences = [Sentence(str(number), text) for number, text in enumerate(texts, 1)]
        job = _Job(sentences, asyncio.get_running_loop().create_future())
        self.held += len(texts)
        self._waiting.append(job)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await job.done

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(_PATIENCE)
            jobs = [self._waiting.popleft()]
            while self._waiting and sum(len(job.sentences) for job in (*jobs, self._waiting[0])) <= WINDOW:
                jobs.append(self._waiting.popleft())
            await self._answer([job for job in jobs if not job.done.cancelled()])
            self.held -= sum(len(job.sentences) for job in jobs)

    async def _answer(self, jobs: list[_Job]) -> None:
        sentences = [sentence for job in jobs for sentence in job.sentences]
        try:
            results = iter(await asyncio.to_thread(lambda: list(self.parser.parse_many(sentences))))
        except Exception as error:  # Each request reports it, and the server goes on.
            for job in jobs:
                if not job.done.cancelled():
                    job.done.set_exception(error)
            return
        for job in jobs:
            own = [next(results) for _ in job.sentences]
            if not job.done.cancelled():
                job.done.set_result(own)
