"""Writes a checkpoint beside the one that it replaces, with the code that opens it where this package is missing."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from .card import CARD_NAME

# So that a checkpoint's `search.py` neither overwrites nor shadows a user's own.
_PREFIX = "berson_"
_REMOTE_CODE = {
    "auto_map": {
        "AutoConfig": f"{_PREFIX}remote.BersonConfig",
        "AutoModel": f"{_PREFIX}remote.BersonForSentenceOrdering",
    },
    "custom_pipelines": {
        "sentence-ordering": {"impl": f"{_PREFIX}remote.SentenceOrderingPipeline", "pt": ["AutoModel"], "type": "text"}
    },
}
_WEIGHTS = re.compile(r"model(-\d{5}-of-\d{5})?\.safetensors(\.index\.json)?")


@contextlib.contextmanager
def staging(folder: str | os.PathLike) -> Iterator[Path]:
    """A scratch folder, whose files move into `folder` only once all of them are on disk. A card there is kept."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder to save the checkpoint in.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        scratch = Path(name)
        yield scratch
        if (folder / CARD_NAME).exists():
            (scratch / CARD_NAME).unlink(missing_ok=True)
        written = sorted(path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file())
        for file in written:
            with open(scratch / file, "r+b") as stream:
                os.fsync(stream.fileno())
        try:
            _move(scratch, folder, written)
        except KeyboardInterrupt:
            # Stopping here would leave parts of two checkpoints.
            _move(scratch, folder, written)
            raise


def _move(scratch: Path, folder: Path, files: list[Path]) -> None:
    for file in files:
        if (scratch / file).exists():
            (folder / file).parent.mkdir(exist_ok=True)
            (scratch / file).replace(folder / file)
    # An earlier single file would be loaded in place of new shards.
    if any(_WEIGHTS.fullmatch(file.name) for file in files):
        for path in folder.iterdir():
            if _WEIGHTS.fullmatch(path.name) and Path(path.name) not in files:
                path.unlink()


def add_code(folder: Path) -> None:
    """Copy the flat core next to a saved config, and point the config at it."""
    # As remote code, these modules have the prefix already.
    entry = Path(__file__).with_name(Path(__file__).name.replace("saving", "remote"))
    for module in {entry, *map(Path, get_relative_import_files(entry))}:
        source = re.sub(rf"(?m)^from \.(?:{_PREFIX})?", f"from .{_PREFIX}", module.read_text(encoding="utf-8"))
        (folder / f"{_PREFIX}{module.name.removeprefix(_PREFIX)}").write_text(source, encoding="utf-8")
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | _REMOTE_CODE, indent=2, sort_keys=True) + "\n")
