"""A corpus of several kinds of text: a folder that has a folder of splits for each domain."""

import os
from pathlib import Path

from .formats import read_documents
from .loading import find_split, split_files

# Documents by the name of their domain.
Domains = dict[str, list[list[str]]]


def find_domains(path: str | os.PathLike) -> dict[str, str]:
    """Each domain's folder. A file, or a folder with splits of its own, is a single domain."""
    folder = Path(path).expanduser()
    if folder.is_dir() and not split_files(folder):
        inner = [child for child in sorted(folder.iterdir()) if child.is_dir() and not child.name.startswith(".")]
        if domains := {child.name: str(child) for child in inner if split_files(child)}:
            return domains
    return {Path(os.path.abspath(folder)).name: os.fspath(path)}


def read_domains(path: str | os.PathLike, split: str | None) -> Domains:
    return {name: read_documents(find_split(place, split)) for name, place in find_domains(path).items()}


def pooled(domains: Domains) -> list[list[str]]:
    return [document for documents in domains.values() for document in documents]
