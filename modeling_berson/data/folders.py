"""What a folder holds: splits, domains that have splits, or simply files."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from ..checks import UsageError
from .benchmarks import YEAR_SPLITS

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}
_SHARD = re.compile(r"-\d+-of-\d+")
# `.eg` files are the entity graphs that NSEG's benchmarks have beside their text.
_NOT_DATA = re.compile(
    r"[.~].*|__\w+|(readme|licen[sc]e)(\.\w+)?|citation\.cff|thumbs\.db|desktop\.ini|.*\.(eg|md5|sha256)", re.IGNORECASE
)


def children(folder: Path) -> list[Path]:
    """In the order that a person would expect, with 2 before 10."""

    def natural(path: Path) -> list[str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name.casefold())]

    return sorted((path for path in sorted(folder.iterdir()) if not _NOT_DATA.fullmatch(path.name)), key=natural)


def all_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    above = (*above, folder.resolve())
    for child in children(folder):
        if child.is_file():
            yield child
        elif child.is_dir() and not any(place.is_relative_to(child.resolve()) for place in above):
            yield from all_files(child, above)
        else:
            warnings.warn(f"{child} was passed over: it is no file, or a link that leads nowhere new.", stacklevel=2)


def split_of(path: Path) -> str | None:
    """The split that a name such as `val.lower` or `nips-train.jsonl.gz` holds. A folder's must be nothing else."""
    words = [path.name.lower()] if path.is_dir() else re.findall("[a-z]+", path.name.lower())
    named = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return named.pop() if len(named) == 1 else YEAR_SPLITS.get(path.name)


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """Each split's file, shards or folder."""
    if (folder / "split").is_dir() and (folder / "txt_tokenized").is_dir():
        folder = folder / "split"
    splits: dict[str, list[Path]] = {}
    named = [(path, split) for path in children(folder) if (split := split_of(path))]
    # Folders count only where no file does, since a `train/` beside `train.jsonl` may hold anything.
    for path, split in [pair for pair in named if not pair[0].is_dir()] or named:
        if split in splits and not _SHARD.search(path.name):
            raise UsageError(
                f"{folder} has two {split} files, {splits[split][0].name} and {path.name}. Keep one, or to read every "
                "file there, pass --split all."
            )
        splits.setdefault(split, []).append(path)
    return {split: splits[split] for split in ("train", "validation", "test") if split in splits}


def find_domain_folders(folder: Path) -> list[Path]:
    """The folders of splits within a folder that has no splits of its own."""
    if not folder.is_dir() or find_splits(folder):
        return []
    return [child for child in sorted(children(folder)) if child.is_dir() and find_splits(child)]
