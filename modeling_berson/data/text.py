"""Bytes to lines of text, however the file was compressed, encoded or ended."""

import codecs
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

# UTF-32's mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BLOCK = 1 << 20
_FENCE = re.compile(r"```\w*\s*")


class TextFile:
    """A file's lines with their numbers, read afresh on each iteration. `name` is what messages call the file."""

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.name = name
        try:
            self.encoding = self._find_encoding()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{name} is a damaged gzip file ({error}). Download or compress it again.") from None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with io.TextIOWrapper(self._open(), self.encoding) as lines:
            is_fenced = False
            for number, line in enumerate(lines, start=1):
                # Text that is copied from a chat or a README may still stand in its Markdown fence.
                if line.startswith("```") and (number == 1 or is_fenced) and _FENCE.fullmatch(line):
                    is_fenced, line = number == 1, ""
                if "\0" in line:
                    raise ValueError(f"{self.name}, line {number} is not text. Save the file as plain UTF-8 text.")
                # Joining files leaves their byte order marks in the middle.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")

    def _open(self) -> IO[Any] | gzip.GzipFile:
        with self.path.open("rb") as file:
            is_compressed = file.read(2) == b"\x1f\x8b"
        return gzip.open(self.path) if is_compressed else self.path.open("rb")

    def _find_encoding(self) -> str:
        with self._open() as file:
            head = file.read(4)
        marked = next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None)
        if self._decodes(marked or "utf-8"):
            return marked or "utf-8"
        if not marked and self._decodes("cp1252") and not self._has_utf8():
            warnings.warn(f"{self.name} is not UTF-8, so it was read as Windows-1252.", stacklevel=2)
            return "cp1252"
        place = self.name if marked else f"{self.name}, line {self._first_line_not_utf8()}"
        raise ValueError(f"{place} is not text in one known encoding. Save it as plain UTF-8 text.")

    def _first_line_not_utf8(self) -> int:
        with self._open() as file:
            return next(
                number for number, line in enumerate(file, 1) if line.decode("utf-8", "ignore").encode() != line
            )

    def _decodes(self, encoding: str) -> bool:
        try:
            with io.TextIOWrapper(self._open(), encoding) as file:
                while file.read(_BLOCK):
                    pass
        except UnicodeError:
            return False
        return True

    def _has_utf8(self) -> bool:
        """A damaged UTF-8 file would decode as Windows-1252 too, with all its other accents garbled."""
        with self._open() as file:
            return any(not line.decode("utf-8", "ignore").isascii() for line in file)
