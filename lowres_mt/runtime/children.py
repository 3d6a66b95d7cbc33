"""Child processes that run one of our modules, and talk to it in pickles over its pipes.

Unlike multiprocessing's, they never import the caller's main module, so they work from any script.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from lowres_mt.errors import LowresError, ProcessLost


class Child:
    def __init__(self, module: str, environment: dict[str, str] | None = None) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the child
        package_parent = str(Path(__file__).parents[2])
        # -P keeps the working folder, which may hold anything, off the child's import path.
        start = f"import runpy, sys; sys.path.append(sys.argv[1]); runpy.run_module({module!r}, run_name='__main__')"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, package_parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | (environment or {}),
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def call(self, *arguments: Any) -> Any:
        try:
            pickle.dump(arguments, self._requests)
            self._requests.flush()
            reply = pickle.load(self._replies)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:  # ValueError: it was closed meanwhile
            status = self._process.wait()
            last_words = ""
            with suppress(ValueError):
                self._errors.seek(0)
                last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = "killed, perhaps for want of memory" if status == -9 else last_words or f"status {status}"
            raise ProcessLost(f"A child process failed: {cause}") from None
        if isinstance(reply, LowresError):
            raise reply
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in self._requests, self._replies, self._errors:
            with suppress(OSError):
                stream.close()


def serve(function: Callable[..., Any]) -> None:
    """The child's side: answer calls until the parent goes away."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    with suppress(KeyboardInterrupt):
        while requests.peek(1):
            try:
                reply = function(*pickle.load(requests))
            except LowresError as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()
