"""Files and folders of splits, as Datasets."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .formats import read_records

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}


def load_documents(path: str | os.PathLike) -> "Dataset | DatasetDict":
    """Read documents into a `Dataset` with a "sentences" column, or a folder of splits into a `DatasetDict`.

    A file, gzipped or not, holds JSON Lines with "sentences", whose other fields become columns; or a document a line,
    its sentences joined by `<eos>`; or a sentence a line, with blank lines between documents.
    """
    # Imported late, as it is slow and ordering does not need it.
    from datasets import DatasetDict

    if Path(path).expanduser().is_dir():
        return DatasetDict({split: _load_file(file) for split, file in find_splits(path).items()})
    return _load_file(os.fspath(path))


def find_splits(folder: str | os.PathLike) -> dict[str, Path]:
    if splits := split_files(folder):
        return splits
    raise ValueError(f"{folder} has no file named for a split (train, validation or test). Name a file instead.")


def split_files(folder: str | os.PathLike) -> dict[str, Path]:
    """The files of a folder whose names hold a split's name, such as `val.lower` or `nips-train.jsonl.gz`."""
    splits: dict[str, Path] = {}
    for file in sorted(Path(folder).expanduser().iterdir()):
        named = {_SPLIT_NAMES[word] for word in re.findall("[a-z]+", file.name.lower()) if word in _SPLIT_NAMES}
        if file.is_file() and not file.name.startswith(".") and len(named) == 1:
            if (split := named.pop()) in splits:
                raise ValueError(f"{folder} has two {split} files, {splits[split].name} and {file.name}. Keep one.")
            splits[split] = file
    return {split: splits[split] for split in ("train", "validation", "test") if split in splits}


def find_split(path: str | os.PathLike, split: str | None) -> str | Path:
    """The file to evaluate on: `path` itself, or a split of that folder. The test set is never chosen unasked."""
    if not Path(path).expanduser().is_dir():
        if split:
            raise ValueError(f"{path} is not a folder of splits. Leave out --split.")
        return os.fspath(path)
    splits, wanted = find_splits(path), split or "validation"
    if (name := _SPLIT_NAMES.get(wanted.lower())) not in splits:
        raise ValueError(f"{path} has no {wanted} split. Choose with --split among: {', '.join(splits)}.")
    return splits[name]


def _load_file(path: str | Path) -> "Dataset":
    from datasets import Dataset, Features, List, Value

    records = list(read_records(path))
    if not records:
        return Dataset.from_dict({"sentences": []}, Features({"sentences": List(Value("string"))}))
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    try:
        return Dataset.from_dict(columns, on_mixed_types="use_json")
    except (OverflowError, UnicodeError) as error:
        raise ValueError(f"{path} has a value that a Dataset cannot hold ({error}). Mend or remove it.") from None
