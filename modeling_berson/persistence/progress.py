"""Small records of how far some work has got, which a kill must not leave half written, and its lock."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..checks import UsageError


def read_json(path: Path) -> Any:
    """None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")
    partial.replace(path)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """One run at a time may write this file or folder. The system frees the lock of a run that is killed."""
    place = path.resolve()
    lock = FileLock(file := place / ".lock" if place.is_dir() else place.with_name(f".{place.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another run is writing {path}. Wait for it to end, or name another.") from None
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            file.unlink()
