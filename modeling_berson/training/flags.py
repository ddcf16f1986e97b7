"""A run's settings, from a YAML recipe and from flags."""

import argparse
import contextlib
import dataclasses
import json
from pathlib import Path
from typing import NoReturn

from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool

from ..checks import UsageError, check_names
from ..configuration import all_run_settings, all_settings, owners
from ..parts import PARTS, SLOTS, Value
from ..persistence.loading import load_config
from ..presets import PRESETS, resolve_preset
from ..registration import import_parts
from .arguments import RunArguments, Settings
from .yaml_files import read_entries

# Each of our settings, and those that it replaces.
_RIVALS = (
    ("minutes", "num_train_epochs", "max_steps"),
    ("sentences_per_batch", "per_device_train_batch_size"),
    ("tokens_per_batch", "per_device_train_batch_size", "sentences_per_batch"),
)
_UNSET = object()


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `berson train --help`.")


def parse_settings(argv: list[str]) -> Settings:
    """Flags override the recipe, whose keys are the flags' names."""
    # A user's parts bring flags of their own.
    early = _Parser([], add_help=False, allow_abbrev=False)
    early.add_argument("--import", action="append", default=[], dest="imports")
    found, argv = early.parse_known_args(argv)
    import_parts(found.imports)
    parser = _build_parser()
    given = _parse(parser, argv)
    if recipe := given.pop("recipe", None):
        try:
            defaults = _parse(parser, _recipe_flags(Path(recipe), parser))
        except ValueError as error:
            raise UsageError(f"{recipe}: {error}") from None
        # A starting point on the command line replaces the recipe's.
        replaced: tuple[str, ...] = (
            ("encoder", "preset") if "model" in given else ("model",) if "encoder" in given else ()
        )
        # So does a length of the run, or a size of its batches.
        replaced += _replaced_by(given)
        given = {name: value for name, value in defaults.items() if name not in replaced} | given
    for ours, *stock in _RIVALS:
        if ours in given and (rival := next((name for name in stock if name in given), None)):
            raise UsageError(f"--{ours} stands in place of --{rival}. Leave one out.".replace("_", "-"))
    if not given.get("output_dir"):
        raise UsageError("Say where to save the model, with --output-dir.")
    if "preset" in given:
        preset, given = resolve_preset(given["preset"], given)
        given["preset"] = preset
    # A rate that is given stands for all the layers, unless they are given their own.
    unused = {"head_learning_rate": "learning_rate" in given, "encoder": given.keys() & {"model", "teacher"}}
    unused |= dict.fromkeys(_replaced_by(given), True)
    unused |= dict.fromkeys(_flags_of_exchanged_parts(given), True)
    given = {name: one for name, one in _presets_defaults(given).items() if not unused.get(name)} | given
    run = {item.name: given.pop(item.name) for item in dataclasses.fields(RunArguments) if item.name in given}
    model = {name: given.pop(name) for name in all_settings() if name in given}
    fitting = {name: given.pop(name) for name in all_run_settings() if name in given}
    for name, value in fitting.items():
        all_run_settings()[name].check(f"--{name.replace('_', '-')}", value)
    return Settings(RunArguments(**run), model, given, fitting)


def _presets_defaults(given: dict) -> dict[str, Value]:
    if given.get("preset") in PRESETS:
        return PRESETS[given["preset"]].training
    preset = None
    # What is wrong with a model is said when it is loaded, after any slip in the flags or the data.
    with contextlib.suppress(OSError, UsageError):
        preset = load_config(given["model"]).preset if "model" in given else None
    return PRESETS[preset].fine_tuning if preset in PRESETS else {}


def _flags_of_exchanged_parts(given: dict) -> set[str]:
    """Name the flags that belong only to parts of the preset which the user has exchanged for others."""

    def flags(chosen: dict) -> set[str]:
        parts = (PARTS[slot].get(chosen.get(slot, "")) for slot in SLOTS)
        return {flag for part in parts if part for flag in part.run_settings}

    own = PRESETS[given["preset"]].settings if "preset" in given else {}
    return flags(own) - flags(own | given)


def _replaced_by(given: dict) -> tuple[str, ...]:
    replaced: tuple[str, ...] = ()
    for ours, *stock in _RIVALS:
        replaced += (*stock,) if ours in given else (ours,) if given.keys() & stock else ()
    return replaced


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        [RunArguments, TrainingArguments],
        prog="berson train",
        usage="berson train [RECIPE.yaml] --data DATA [--encoder E --preset P | --model M] --output-dir D [flags]",
        description="Train a sentence orderer. Run the same command again to resume.",
        allow_abbrev=False,
        formatter_class=argparse.HelpFormatter,
    )
    parser.add_argument("recipe", nargs="?", help="A YAML file whose keys are the names of these flags.")
    parser.add_argument("--import", metavar="MODULE", help="A module or a .py file that registers your own parts.")
    group = parser.add_argument_group("model settings", "The keys of BersonConfig, with the parts that have them.")
    for name, setting in (all_settings() | all_run_settings()).items():
        notes = {"Choices": ", ".join(setting.choices), "Default": setting.default, "Of": ", ".join(owners(name))}
        text = " ".join([setting.help, *(f"{key}: {note}." for key, note in notes.items() if note not in (None, ""))])
        kind = string_to_bool if setting.value_type is bool else setting.value_type
        group.add_argument(*dict.fromkeys(_spellings(name)), type=kind, help=text.replace("%", "%%"))
    return parser


def _spellings(name: str) -> list[str]:
    return [f"--{name.replace('_', '-')}", f"--{name}"]


def _names(parser: argparse.ArgumentParser) -> list[str]:
    return [name for name in vars(parser.parse_args([])) if name not in ("recipe", "import")]


def _parse(parser: argparse.ArgumentParser, argv: list[str]) -> dict:
    """Only what the user gave. argparse sets no default where the namespace has a value."""
    names = _names(parser)
    found, rest = parser.parse_known_args(argv, argparse.Namespace(**dict.fromkeys(names, _UNSET)))
    unknown = [word.split("=")[0] for word in rest if word.startswith("--")]
    check_names(unknown, [flag for name in names for flag in _spellings(name)], "flag")
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return {name: value for name, value in vars(found).items() if value is not None and value is not _UNSET}


def _recipe_flags(path: Path, parser: argparse.ArgumentParser) -> list[str]:
    """Going through the parser gives a recipe's values the flags' checks, and reads YAML's "2e-5" as a number."""
    entries = read_entries(path, "learning_rate: 2e-5")
    recipe = {name.replace("-", "_"): value for name, value in entries.items() if value is not None}
    check_names(recipe, _names(parser), "setting")
    flags = []
    for name, value in recipe.items():
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)] if value else []
        elif value is False and name.endswith("_strategy"):
            # YAML reads a bare `no` as false.
            flags.append(f"--{name}=no")
        else:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags
