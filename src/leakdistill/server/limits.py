"""How much a client may ask for."""

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BYTES = 1_000_000  # In a request's body.
MAX_TEXTS = 256  # In a request.
MAX_QUEUED = 1_024  # Sentences of all requests, waiting or being parsed.
MAX_EXPLORED = 400  # Tokens and units of a graph in the explorer, whose matrix grows with their square.
MAX_EXPLORING = 8  # The explorer's requests at once.


class BodyLimit:
    """Counts a body as it arrives, since a chunked one declares no length."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BYTES:
                raise HTTPException(
                    413, f"the request is over {MAX_BYTES:,} bytes. Send fewer texts at a time"
                )
            return message

        await self.app(scope, counted, send)
