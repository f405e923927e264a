"""Run a reader in a process of its own, so that one that hangs, crashes or swells costs a file and not a worker.

A fresh interpreter rather than a fork: workers have threads, and multiprocessing refuses daemonic parents.
"""

import contextlib
import ctypes
import logging
import os
import resource
import shutil
import signal
import subprocess
import sys
from functools import partial

import orjson

from ingestion.reading.files import limits
from ingestion.reading.files.formats import read_here
from ingestion.reading.files.limits import ReaderCrashedError
from ingestion.reading.model import Block, Content, Link, SelectorMissedError, UnreadableError

_PR_SET_PDEATHSIG = 1
# The child parses strangers' files, so it is handed none of the worker's secrets.
_INHERITED = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "TESSDATA_PREFIX", "TMPDIR")
_CHILD = (sys.executable, "-P", "-c", f"from {__name__} import serve; serve()")

logger = logging.getLogger(__name__)


def read_apart(data: bytes, format: str, job: limits.Job) -> Content:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OMP_THREAD_LIMIT": "1"}
    rules = {name: getattr(job, name) for name in ("charset", "include_selector", "exclude_selector")}
    settings = orjson.dumps([format, rules, os.getpid(), limits.MEMORY_BYTES, limits.STALL_SECONDS])
    try:
        child = subprocess.run(
            [*_CHILD, settings], input=data, capture_output=True, env=environment, timeout=limits.TOTAL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise _timed_out(limits.TOTAL_SECONDS) from None
    except OSError as error:
        raise ReaderCrashedError(f"Não foi possível iniciar o leitor de arquivos: {error.strerror}.") from error
    if child.returncode:
        raise _cause_of_death(child)
    answer = orjson.loads(child.stdout)
    if "missed" in answer:
        raise SelectorMissedError(job.include_selector)
    if "reason" in answer:
        raise (ReaderCrashedError if answer["crashed"] else UnreadableError)(answer["reason"])
    blocks, links = list(map(Block._make, answer["blocks"])), list(map(Link._make, answer["links"]))
    return Content(blocks, answer["title"], links, answer["charset"], appearance=answer["appearance"])


def _timed_out(seconds: int) -> ReaderCrashedError:
    return ReaderCrashedError(f"A leitura do arquivo foi interrompida por passar de {seconds} s.")


def _cause_of_death(child: subprocess.CompletedProcess[bytes]) -> UnreadableError:
    if child.returncode == -signal.SIGALRM:
        return _timed_out(limits.STALL_SECONDS)
    if child.returncode == -signal.SIGABRT and b"memory allocation of" in child.stderr:  # Rust's MemoryError
        return limits.too_hungry()
    logger.warning("File reader ended with %s: %r", child.returncode, child.stderr[-2000:])
    return ReaderCrashedError(f"O leitor de arquivos terminou inesperadamente (código {child.returncode}).")


def serve() -> None:
    """The child process: it reads the file on standard input and writes the answer on standard output."""
    format, rules, parent, limits.MEMORY_BYTES, stall_seconds = orjson.loads(sys.argv[1])
    _die_with(parent)
    for cap, size in ((resource.RLIMIT_AS, limits.MEMORY_BYTES), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):  # a tighter cap is already in place
            resource.setrlimit(cap, (size, size))
    # With no handler the alarm kills even a process that is stuck in native code.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    job = limits.Job(progress=partial(signal.alarm, stall_seconds), **rules)
    job.progress()
    sys.stdout.buffer.write(_answer(sys.stdin.buffer.read(), format, job))
    sys.stdout.flush()
    os._exit(0)  # freeing a large document object by object would only keep the worker waiting


def _answer(data: bytes, format: str, job: limits.Job) -> bytes:
    try:
        content = read_here(data, format, job)
        blocks, links = list(map(tuple, content.blocks)), list(map(tuple, content.links))
        answer = {"blocks": blocks, "links": links, "title": content.title, "charset": content.charset}
        return orjson.dumps(answer | {"appearance": content.appearance})
    except SelectorMissedError:
        return orjson.dumps({"missed": True})
    except UnreadableError as error:
        reason, crashed = str(error), isinstance(error, ReaderCrashedError)
    except MemoryError:
        reason, crashed = str(limits.too_hungry()), False
    return orjson.dumps({"reason": reason, "crashed": crashed})


def run_tool(command: list[str], data: bytes) -> subprocess.CompletedProcess[bytes] | None:
    """From inside the child, feed an outside program, which inherits its caps. None when it is not installed."""
    if not shutil.which(command[0]):
        return None
    try:
        done = subprocess.run(command, input=data, capture_output=True, preexec_fn=partial(_die_with, os.getpid()))
    except OSError as error:
        raise ReaderCrashedError(f"Não foi possível iniciar o programa {command[0]}: {error.strerror}.") from error
    if done.returncode < 0:
        raise ReaderCrashedError(f"O programa {command[0]} terminou inesperadamente (código {done.returncode}).")
    return done


def _die_with(parent: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
