"""Decides whether an output folder is new, holds this run to be resumed, or holds something to be left alone."""

import hashlib
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..checks import UsageError
from ..persistence.adapters import DOWN, WEIGHTS_NAME, is_adapter
from ..persistence.progress import read_json, write_json
from ..presets import PRESETS
from ..upgrades import has_old_names
from .arguments import Settings

_RECORD = "run.json"
_ENVIRONMENT = "environment"
# These may change between the parts of a run without changing what it learns. The documents stand for their paths.
_INCIDENTAL = (
    "data", "validation_data", "output_dir", "teacher_cache", "token_budget", "resume_from_checkpoint", "disable_tqdm",
    "report_to", "run_name", "logging_steps", "logging_strategy", "log_level", "save_total_limit", "on_error",
    "card", "push_to_hub", "hub_model_id", "hub_token", "hub_private_repo", "hub_revision",
)  # fmt: skip
# These only shape the last save, so a finished run may be saved again with others.
_FINISHING = (
    "calibrate", "max_report_samples", "save_dtype", "max_shard_size", "allows_int8", "belongs_size", "belongs_samples",
)  # fmt: skip
_GUIDE = ("guide_after", "guide_weight", "guide_pairs", "place_weight", "trend_weight")


def recipe(settings: Settings) -> dict:
    """The settings that were given and that decide the model, as plain values."""
    given = {name: value for name, value in vars(settings.run).items() if value != getattr(type(settings.run), name)}
    given |= settings.model | settings.fitting | settings.training
    return json.loads(json.dumps({name: given[name] for name in given if name not in _INCIDENTAL}, default=str))


def describe_run(settings: Settings, documents: Iterable[list[str]]) -> dict:
    digest = hashlib.blake2b(digest_size=8)
    for document in documents:
        digest.update(json.dumps(document).encode())
    given = recipe(settings)
    # A guide that training goes without can be chosen afterwards.
    is_guided = (PRESETS[given.get("preset", "berson")].settings | given).get("guide_in_training", True)
    description = {name: given[name] for name in given if name not in _FINISHING + (() if is_guided else _GUIDE)}
    return description | {"documents": digest.hexdigest()}


def checkpoint_to_resume(folder: Path, description: dict, named: str | None) -> str | None:
    """The named checkpoint, or else this run's latest whole one, if any. Another run's work is never overwritten."""
    checkpoints = sorted((step, path) for path in folder.glob("checkpoint-*") if (step := _saved_step(path)))
    if checkpoints or (folder / "config.json").exists():
        _check_same_run(folder, description)
    if named and named.lower() != "true":
        if not _saved_step(Path(named)):
            raise UsageError(f"{named} is not a whole checkpoint-N folder. Leave the flag out to take the latest.")
        _check_same_run(Path(named).resolve().parent, description)
        return _checked(Path(named))
    # A run that took no step has nothing to go on from, and is fitted afresh.
    if not checkpoints and (folder / "config.json").exists() and _saved_step(folder) != 0:
        raise UsageError(
            f"{folder} holds this run's finished model, but no checkpoint-N to go on from. Choose another --output-dir."
        )
    return _checked(checkpoints[-1][1]) if checkpoints else None


def _checked(checkpoint: Path) -> str:
    """`Trainer` would go on without a missing file, in silence, and end elsewhere than an unbroken run."""
    shards_index = (read_json(checkpoint / "model.safetensors.index.json") or {}).get("weight_map", {})
    files = sorted(set(shards_index.values())) or [WEIGHTS_NAME if is_adapter(checkpoint) else "model.safetensors"]
    for file in files:
        if not is_whole(checkpoint / file):
            raise _damaged(checkpoint / file)
    with safe_open(checkpoint / files[0], "pt") as weights:
        names = list(shards_index or weights.keys())
    # LoRA's factors without the record of their backbone serve only to resume.
    opens = is_adapter(checkpoint) or not any(DOWN in name for name in names)
    anew = f", or start a new run from its weights with --model {checkpoint}" * opens
    if not is_finished(str(checkpoint)):
        states = [path.name for path in checkpoint.glob("rng_state_*.pth")] or ["rng_state.pth"]
        for file in ("optimizer.pt", "scheduler.pt", *states):
            if not zipfile.is_zipfile(checkpoint / file):
                raise _damaged(checkpoint / file, anew)
    if has_old_names(names):
        raise UsageError(
            f"{checkpoint} was saved by an earlier release, whose optimiser held the layers in another order. "
            f"Finish the run with that release{anew}."
        )
    return str(checkpoint)


def _damaged(file: Path, other_way: str = "") -> UsageError:
    return UsageError(
        f"{file} is damaged or missing, so the run cannot go on from there. Delete that folder to go on from an "
        f"earlier one{other_way}."
    )


def is_whole(weights: Path) -> bool:
    try:
        with safe_open(weights, "pt"):
            return True
    except (OSError, SafetensorError):
        return False


def _check_same_run(folder: Path, description: dict) -> None:
    """A checkpoint brings back its own rates and its best score, which would quietly overrule new settings or data."""
    mend = f"Choose another --output-dir, with --model {folder} to train on from it."
    if not isinstance(recorded := read_json(folder / _RECORD), dict):
        raise UsageError(f"{folder} already holds a model. {mend}")
    recorded.pop(_ENVIRONMENT, None)
    if changed := changed_settings(recorded, description):
        raise UsageError(f"{folder} holds a run with other settings ({changed}). {mend}")


def changed_settings(recorded: dict, description: dict) -> str:
    return ", ".join(sorted(name for name in recorded | description if recorded.get(name) != description.get(name)))


def is_finished(checkpoint: str) -> bool:
    state = read_json(Path(checkpoint, "trainer_state.json"))
    return state["global_step"] >= state["max_steps"]


def record_run(folder: Path, description: dict, environment: str) -> None:
    write_json(folder / _RECORD, description | {_ENVIRONMENT: environment}, indent=2)


def recorded_environment(folder: Path) -> str | None:
    """Where the run took its last steps, which need not be where it is now being saved."""
    return (read_json(folder / _RECORD) or {}).get(_ENVIRONMENT)


def _saved_step(checkpoint: Path) -> int | None:
    # `Trainer` writes this file last, so a checkpoint that a kill cut short lacks it.
    state = read_json(checkpoint / "trainer_state.json")
    is_sound = isinstance(state, dict) and all(type(state.get(key)) is int for key in ("global_step", "max_steps"))
    return state["global_step"] if is_sound else None
