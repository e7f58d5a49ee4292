import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def address(trained):
    """Of the real command, serving the tiny model."""
    command = [sys.executable, "-m", "leakdistill", "serve", "--model", trained, "--port", "0", "--beam", "2"]
    with subprocess.Popen([*command, "--threads", "1"], stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "The explorer is at" in line)
            yield line.split()[4].removesuffix("/,")
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
