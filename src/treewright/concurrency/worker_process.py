"""A child process that calls one function on each request. It is forked, or spawned as a new interpreter.

The process pools of the standard library block indefinitely if a process dies while it sends a large result.
They also import the caller's main module in each spawned process, which reruns a script without a
`__main__` guard.
"""

import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, Self

from treewright.concurrency.exit_signals import EXIT_SIGNALS
from treewright.concurrency.gc_tuning import reduce_gc_frequency
from treewright.errors import TreewrightError

RequestHandler = Callable[[Any], Any]

_STDIN_DESCRIPTOR, _STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR = range(3)
_LENGTH_BYTES = 8
# Separates the messages of a spawned worker from anything that its interpreter has printed at startup.
_START_MARKER = b"treewright worker\n"
_SPAWN_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_stdin; serve_stdin()"


class WorkerKilledError(TreewrightError):
    """A worker process that exited before it responded."""


def can_fork() -> bool:
    """Return whether forking is safe: only on Linux, and with no other thread that could hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def can_spawn() -> bool:
    """Return whether `sys.executable` is an interpreter, unlike in a frozen or embedding application."""
    return Path(sys.executable or "").name.lower().startswith("python") and not hasattr(sys, "frozen")


class WorkerProcess:
    """A child process that responds to requests in order, and exits on `close` or when its parent exits."""

    def __init__(self, request_pipe: IO[bytes], response_pipe: IO[bytes], kill: Callable[[], None]) -> None:
        self._request_pipe = request_pipe
        self._response_pipe = response_pipe
        self._kill = kill
        self._parent_pid = os.getpid()

    @classmethod
    def from_fork(cls, handle_request: RequestHandler) -> Self:
        """Fork a worker, which shares the memory of this process. The caller must check `can_fork` first."""
        _release_free_memory()
        (request_reader, request_writer), (response_reader, response_writer) = os.pipe(), os.pipe()
        if (child_pid := os.fork()) == 0:
            try:
                _serve_in_fork(handle_request, request_reader, response_writer)
            finally:
                os._exit(0)
        os.close(request_reader)
        os.close(response_writer)
        return cls(
            os.fdopen(request_writer, "wb"), os.fdopen(response_reader, "rb"), partial(_kill_fork, child_pid)
        )

    @classmethod
    def from_spawn(cls) -> Self:
        """Start an interpreter without waiting for it. `send_handler` must precede the first request."""
        process = subprocess.Popen(
            [sys.executable, "-c", _SPAWN_SCRIPT, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # The next two options keep Ctrl-C from reaching the worker, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout

        def kill_process() -> None:
            process.kill()
            process.wait()

        return cls(process.stdin, process.stdout, kill_process)

    def send_handler(self, pickled_handler: bytes) -> None:
        """Send the request handler to a spawned worker. Its response is None, or the unpickling error."""
        with _translate_pipe_errors():
            if not any(line.endswith(_START_MARKER) for line in self._response_pipe):
                raise EOFError
            _write_message(self._request_pipe, pickled_handler)

    def send_request(self, request: Any) -> None:
        """Queue `request` in the worker."""
        message = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
        with _translate_pipe_errors():
            _write_message(self._request_pipe, message)

    def receive_response(self) -> bytes:
        """Wait for the response to the oldest request, and return it for `decode_response`."""
        with _translate_pipe_errors():
            return _read_message(self._response_pipe)

    def close(self) -> None:
        """Kill and reap the child process, and close its pipes."""
        if os.getpid() == self._parent_pid:  # A later fork of the parent must not kill the child.
            self._kill()
        with suppress(OSError):  # The buffer can hold the rest of a request.
            self._request_pipe.close()
        self._response_pipe.close()


def decode_response(response: bytes) -> Any:
    """Return the result of a request, or raise its exception."""
    if isinstance(result := pickle.loads(response), Exception):
        raise result
    return result


def spawn_workers(handle_request: RequestHandler, process_count: int) -> list[WorkerProcess]:
    """Spawn workers and wait until they are ready. Return none if they cannot unpickle `handle_request`."""
    workers: list[WorkerProcess] = []
    ready_workers: list[WorkerProcess] = []
    # Pickling raises AttributeError for a local function, and TypeError for a lock or an ONNX session.
    with suppress(pickle.PickleError, AttributeError, TypeError, ImportError, OSError, TreewrightError):
        try:
            pickled_handler = pickle.dumps(handle_request, pickle.HIGHEST_PROTOCOL)
            workers.extend(WorkerProcess.from_spawn() for _ in range(process_count if can_spawn() else 0))
            for worker in workers:
                worker.send_handler(pickled_handler)
            for worker in workers:
                decode_response(worker.receive_response())
            ready_workers, workers = workers, []
        finally:
            for worker in workers:
                worker.close()
    return ready_workers


def serve_stdin() -> None:
    """Run a spawned worker."""
    _ignore_exit_signals()
    request_pipe = os.fdopen(os.dup(_STDIN_DESCRIPTOR), "rb")
    response_pipe = os.fdopen(os.dup(_STDOUT_DESCRIPTOR), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT_DESCRIPTOR)
    with suppress(OSError):  # The parent has exited.
        response_pipe.write(_START_MARKER)
        response_pipe.flush()
        _serve_requests(None, request_pipe, response_pipe)
    os._exit(0)


def _serve_in_fork(handle_request: RequestHandler, request_descriptor: int, response_descriptor: int) -> None:
    gc.freeze()  # A collection would copy the parent's memory pages and run its finalizers.
    _ignore_exit_signals()
    # Inherited pipes, sockets and locks would otherwise stay open after the parent closes them.
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    open_descriptors = set(map(int, os.listdir("/proc/self/fd")))  # noqa: PTH208
    for descriptor in open_descriptors - {_STDERR_DESCRIPTOR, request_descriptor, response_descriptor}:
        os.dup2(null_descriptor, descriptor)
    _serve_requests(handle_request, os.fdopen(request_descriptor, "rb"), os.fdopen(response_descriptor, "wb"))


def _ignore_exit_signals() -> None:
    """Leave the shutdown to the parent. A terminal or a service manager signals all processes at once."""
    for signal_number in EXIT_SIGNALS:
        signal.signal(signal_number, signal.SIG_IGN)


@reduce_gc_frequency()
def _serve_requests(
    handle_request: RequestHandler | None, request_pipe: IO[bytes], response_pipe: IO[bytes]
) -> None:
    """Respond to requests until a pipe is closed. Without `handle_request`, it is the first request.

    Each pipe has its own thread, so that neither process blocks while the other one is busy. The handler
    also runs on a new thread, which gets a new arena from glibc. In the inherited heap, its allocations would
    fill the gaps between the parent's objects, and so copy their pages.
    """
    warnings.simplefilter("ignore")  # Warnings cannot propagate to the caller.
    requests, responses = SimpleQueue[bytes](), SimpleQueue[bytes]()

    def handle_next_request() -> None:
        nonlocal handle_request
        try:
            request = pickle.loads(requests.get())
            if handle_request is None:
                handle_request, result = request, None
                gc.freeze()
            else:
                result = handle_request(request)
            responses.put(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        except Exception as error:
            responses.put(pickle.dumps(error))

    for step in (handle_next_request, lambda: _write_message(response_pipe, responses.get())):
        threading.Thread(target=_repeat_until_error, args=[step], daemon=True).start()
    _repeat_until_error(lambda: requests.put(_read_message(request_pipe)))


def _repeat_until_error(step: Callable[[], None]) -> None:
    """Call `step` repeatedly, and exit the process when it raises, as it does for a closed pipe."""
    try:
        while True:
            step()
    finally:
        os._exit(0)


def _write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _read_message(pipe: IO[bytes]) -> bytes:
    header = pipe.read(_LENGTH_BYTES)
    message = pipe.read(byte_count := int.from_bytes(header))
    if len(header) < _LENGTH_BYTES or len(message) < byte_count:
        raise EOFError
    return message


def _release_free_memory() -> None:
    """Return the free pages of the heap to the system, because a fork would retain and copy them."""
    with suppress(AttributeError):  # Only glibc has this function.
        ctypes.CDLL(None).malloc_trim(0)


def _kill_fork(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


@contextmanager
def _translate_pipe_errors() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise WorkerKilledError(
            "a worker process was killed, possibly because it ran out of memory"
        ) from None
