"""Decides whether an output folder is new, holds this run to be resumed, or holds something to be left alone."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .arguments import Settings

_RECORD = "run.json"
# These may change between the parts of a run without changing what it learns. The documents stand for their paths.
_INCIDENTAL = (
    "data", "validation_data", "output_dir", "teacher_cache", "token_budget", "resume_from_checkpoint", "disable_tqdm",
    "report_to", "run_name", "logging_steps", "logging_strategy", "log_level", "save_total_limit",
)  # fmt: skip


def describe_run(settings: Settings, documents: Iterable[list[str]]) -> dict[str, Any]:
    digest = hashlib.blake2b(digest_size=8)
    for document in documents:
        digest.update(json.dumps(document).encode())
    given = {name: value for name, value in vars(settings.run).items() if value != getattr(type(settings.run), name)}
    given |= settings.model | settings.training
    description = {name: value for name, value in given.items() if name not in _INCIDENTAL}
    return json.loads(json.dumps(description | {"documents": digest.hexdigest()}, default=str))


def checkpoint_to_resume(folder: Path, description: dict[str, Any]) -> str | None:
    """This run's latest whole checkpoint, if it has one. Another run's work is never overwritten."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Choose a folder for --output-dir.")
    checkpoints = sorted((step, path) for path in folder.glob("checkpoint-*") if (step := _saved_step(path)))
    if not checkpoints and not (folder / "config.json").exists():
        return None
    if (recorded := _read_json(folder / _RECORD)) is None:
        raise ValueError(f"{folder} already holds a model. Choose another --output-dir, or delete it.")
    if changed := sorted(name for name in recorded | description if recorded.get(name) != description.get(name)):
        raise ValueError(
            f"{folder} holds a run with other settings ({', '.join(changed)}). Choose another --output-dir, or go on "
            "from it regardless with --resume-from-checkpoint CHECKPOINT."
        )
    return str(checkpoints[-1][1]) if checkpoints else None


def record_run(folder: Path, description: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{_RECORD}.partial"
    partial.write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")
    partial.replace(folder / _RECORD)


def _saved_step(checkpoint: Path) -> int | None:
    # `Trainer` writes this file last, so a checkpoint that a kill cut short lacks it.
    state = _read_json(checkpoint / "trainer_state.json")
    return state and state["global_step"]


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
