"""`leakdistill serve`"""

import logging
import socket
from typing import Annotated

from typer import Option

from leakdistill.cli.options import MODEL_HELP, Beam, Device, Engine, Threads
from leakdistill.errors import SettingError, needs_extra

log = logging.getLogger(__name__)


def serve(
    model: Annotated[str, Option(metavar="M", help=MODEL_HELP)] = "default",
    host: Annotated[
        str, Option(metavar="H", help="By default, only this machine can connect.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    beam: Beam = None,
    device: Device = "auto",
    threads: Threads = None,
    engine: Engine = "auto",
) -> None:
    """Parse over HTTP, and explore graphs in a browser."""
    with needs_extra("serve"):
        import uvicorn

        from leakdistill.server.app import make_app
    from leakdistill.parsing.parser import DEFAULT_BEAM, Parser

    parser = Parser.load(
        model, beam=DEFAULT_BEAM if beam is None else beam, device=device, threads=threads, engine=engine
    )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SettingError(
            f"cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host"
        ) from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a reused connection waits 40 ms.
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("The explorer is at %s/, and the API's docs at %s/docs. Ctrl-C stops", address, address)
        uvicorn.Server(uvicorn.Config(make_app(parser, device, threads), log_level="warning")).run([listener])
