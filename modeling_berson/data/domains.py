"""A corpus of several kinds of text: a folder that has a folder of splits for each domain."""

import os
from pathlib import Path

from .folders import find_domain_folders
from .records import ReadOptions
from .sources import ALL, Source

# Documents by the name of their domain.
Domains = dict[str, list[list[str]]]


def find_domains(path: str | os.PathLike, reading: ReadOptions | None = None) -> dict[str, Source]:
    """A file, or a folder with splits of its own, is a single domain."""
    place = Path(path).expanduser()
    domains = {folder.name: Source(folder, reading) for folder in find_domain_folders(place)}
    return domains or {Path(os.path.abspath(place)).name: Source(path, reading)}


def read_domains(path: str | os.PathLike, split: str | None, reading: ReadOptions | None = None) -> Domains:
    """The validation split, unless another is named. The test set is never chosen unasked."""
    sources = {os.fspath(path): Source(path, reading)} if split == ALL else find_domains(path, reading)
    return {name: source.documents(source.choose(split, "validation")) for name, source in sources.items()}


def pooled(domains: Domains) -> list[list[str]]:
    return [document for documents in domains.values() for document in documents]
