"""Bytes to lines of text, however the file was compressed, encoded or ended."""

import contextlib
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from ..checks import UsageError

# Left to choose among all that it knows, the library reads Windows-1252's "£5" as "Ł5". The first that fits is taken.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_FENCE = re.compile(r"```\w*\s*")


class TextFile:
    """A file's lines with their numbers, read afresh on each iteration. `name` is what messages call the file."""

    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path = path
        self.name = name
        with self._open() as file:
            self.encoding = encoding or _find_encoding(file.read(), name)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with self._open() as file, io.TextIOWrapper(file, self.encoding) as lines:
            is_fenced = False
            for number, line in enumerate(lines, start=1):
                # Text that is copied from a chat or a README may still stand in its Markdown fence.
                if line.startswith("```") and (number == 1 or is_fenced) and _FENCE.fullmatch(line):
                    is_fenced, line = number == 1, ""
                if "\0" in line:
                    raise UsageError(f"{self.name}, line {number} is not text. Save the file as plain UTF-8 text.")
                # Joining files leaves their byte order marks in the middle.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")

    @contextlib.contextmanager
    def _open(self) -> Iterator[io.BufferedReader | gzip.GzipFile]:
        try:
            with self.path.open("rb") as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UsageError(f"{self.name} is a damaged gzip file ({error}). Download or compress it again.") from None
        except UnicodeError:
            raise UsageError(f"{self.name} is not in {self.encoding}. Name its encoding with --encoding.") from None


def _find_encoding(data: bytes, name: str) -> str:
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False, enable_fallback=False)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    encoding = min(fitting, key=_ENCODINGS.index, default=None)
    # A damaged UTF-8 file fits Windows-1252 too, with all its other accents garbled.
    if encoding is None or (encoding == "cp1252" and not data.decode("utf-8", "ignore").isascii()):
        line = data.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
        raise UsageError(
            f"{name}, line {line} is not text in one known encoding. Save it as plain UTF-8 text, or pass --encoding."
        )
    if encoding == "cp1252":
        warnings.warn(
            f"{name} is not UTF-8, so it was read as Windows-1252. For another, pass --encoding.", stacklevel=2
        )
    return encoding
