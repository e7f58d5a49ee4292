import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
import pytest

from leakdistill import Parser
from leakdistill.server import limits
from leakdistill.server.app import make_app
from leakdistill.server.batcher import Batcher
from tests.support import WORKED_GRAPH, WORKED_TEXT


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as opened:
        yield opened


def in_process(parser):
    return httpx.AsyncClient(transport=httpx.ASGITransport(make_app(parser)), base_url="http://127.0.0.1")


class Held:
    """A parser that waits to be let go, and notes its batches."""

    def __init__(self, parser):
        self.parser, self.model, self.go, self.batches = parser, parser.model, threading.Event(), []

    def parse_many(self, sentences):
        self.batches.append(len(sentences))
        assert self.go.wait(30)
        if any(sentence.text == "fail" for sentence in sentences):
            raise RuntimeError("no memory")
        return self.parser.parse_many(sentences)


def test_the_records_are_those_of_the_command(client, address, run, trained, sample):
    assert address.startswith("http://127.0.0.1:")
    texts = [sample[0].text, "", "word " * 200, "/etc/hostname"]
    out, _ = run("parse", "--model", trained, "--beam", 2, "--format", "jsonl", "--align", *texts)
    answer = client.post("/parse", json={"texts": texts, "align": True}).json()
    assert answer == {"results": list(map(json.loads, out.splitlines()))}
    assert client.post("/parse", json={"texts": []}).json() == {"results": []}


def test_concurrent_clients_each_get_their_own(client, sample):
    def ask(n):
        records = client.post("/parse", json={"texts": [sample[n].text, str(n)]}).json()["results"]
        return [(record["id"], record["text"]) for record in records]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(32))) == [[("1", sample[n].text), ("2", str(n))] for n in range(32)]
    assert client.get("/health").json().items() >= {"status": "ok", "queued": 0}.items()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 422, "JSON"),
        (b'{"texts": "One."}', 422, "body.texts"),
        (b'{"texts": [1]}', 422, "body.texts.0"),
        (b'{"texts": [], "model": "/tmp"}', 422, "body.model"),
        (b'{"texts": ["\\ud800"]}', 200, "\\ud800"),
        (json.dumps({"texts": ["a"] * 257}).encode(), 413, "256 texts"),
        (iter([b" " * 600_000] * 2), 413, "1,000,000 bytes"),
    ],
    ids=range(7),
)
def test_bad_requests_get_clear_answers(client, body, status, words):
    response = client.post("/parse", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, words in response.text) == (status, True)


def test_the_docs_describe_the_routes_and_need_no_network(client):
    assert client.get("/openapi.json").json()["paths"].keys() == {"/parse", "/health"}
    assert "://" not in client.get("/docs").text


def test_waiting_requests_share_a_batch_and_a_failure_spares_the_rest(parser):
    async def scenario():
        batcher = Batcher(held, capacity=99)
        first = asyncio.create_task(batcher.parse(["fail"]))
        while not held.batches:
            await asyncio.sleep(0.01)
        rest = [asyncio.create_task(batcher.parse(["Go.", "Stay."])) for _ in range(4)]
        await asyncio.sleep(0)
        rest.pop().cancel()
        held.go.set()
        with pytest.raises(RuntimeError, match="no memory"):
            await first
        assert [len(results) for results in await asyncio.gather(*rest)] == [2, 2, 2]
        assert batcher.held == 0

    held = Held(parser)
    asyncio.run(scenario())
    assert held.batches == [1, 6]


def test_a_full_queue_answers_503_and_recovers(parser, monkeypatch):
    async def scenario():
        async with in_process(held) as client:
            first = asyncio.create_task(client.post("/parse", json={"texts": ["a", "b"]}))
            while not (await client.get("/health")).json()["queued"]:
                await asyncio.sleep(0.01)
            refused = await client.post("/parse", json={"texts": ["c"]})
            held.go.set()
            assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
            assert (await first).is_success
            assert (await client.post("/parse", json={"texts": ["c"]})).is_success

    monkeypatch.setattr(limits, "MAX_QUEUED", 2)
    held = Held(parser)
    asyncio.run(scenario())


def test_a_model_without_adapters_has_three_panels(go):
    async def scenario():
        async with in_process(Parser.load(go(recipe="baseline-small", steps=1).folder)) as client:
            body = {"text": f"# ::tok {WORKED_TEXT}\n{WORKED_GRAPH}"}
            assert (await client.post("/explorer/views", json=body)).is_success
            assert "no adapters" in (await client.post("/explorer/trace", json=body)).json()["detail"]

    asyncio.run(scenario())


def test_a_port_in_use_is_explained(run, trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "another --port"
            in run("serve", "--model", trained, "--port", taken.getsockname()[1], status=2)[1]
        )
