"""The settings of a run, from a YAML recipe and from flags."""

import dataclasses
import json
import math
import os
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from transformers import TrainingArguments

from ..checks import UsageError, check_choice, check_names, refusals
from ..data.records import FORMATS, ON_ERROR
from ..hardware import fastest_dtype
from ..inputs.options import UNITS
from ..parts import Value
from ..presets import PRESETS
from .card_text import CardText
from .clock import ENDLESS_STEPS

# Where these differ from the defaults of `TrainingArguments`.
_DEFAULTS: dict[str, object] = {
    "output_dir": None,
    "eval_strategy": "steps",
    "eval_steps": 0.1,
    "save_steps": 0.1,
    "logging_steps": 0.05,
    "save_total_limit": 2,
    "metric_for_best_model": "kendall_tau",
    "load_best_model_at_end": True,
    "ddp_find_unused_parameters": False,
    "disable_tqdm": False,
}
_Value = TypeVar("_Value")
_MINIMUMS = {
    **dict.fromkeys(["learning_rate", "num_train_epochs", "weight_decay", "warmup_steps", "dataloader_num_workers"], 0),
    **dict.fromkeys(["gradient_accumulation_steps", "per_device_train_batch_size", "per_device_eval_batch_size"], 1),
}
_COUNTS = ("max_", "num_", "conversion_samples", "sentences_per_batch", "tokens_per_batch")


def _option(default: _Value, help: str, **metadata: object) -> _Value:
    return field(default=default, metadata={"help": help, **metadata})


def _check_minimum(name: str, value: float | None, minimum: int) -> None:
    if value is not None and not minimum <= value < math.inf:
        raise UsageError(f"--{name.replace('_', '-')} must be at least {minimum}, not {value}.")


def json_object(flag: str, text: str | None, example: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text or "{}"), dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise UsageError(f"{flag} must be a JSON object, like '{example}', not {text}.")


@dataclass
class RunArguments:
    """What to train, and on what."""

    data: str | None = _option(
        None,
        "The documents to train on, in their true order: a file, a folder of splits, or a folder with one "
        "such folder for each domain.",
    )
    validation_data: str | None = _option(None, "A file to validate on, in place of the folder's validation split.")
    format: str | None = _option(None, "The format of the files. By default it is guessed.", choices=FORMATS)
    column: str | None = _option(
        None,
        "The column that holds the text. Several names with commas mean that each of those columns holds one sentence.",
    )
    id_column: str | None = _option(None, "The column that says which document a row belongs to.")
    encoding: str | None = _option(None, "The files' encoding, if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.")
    order_column: str | None = _option(None, "The column that lists shuffled sentences in their true order, or `none`.")
    position_column: str | None = _option(None, "The column that gives each sentence's true place.")
    language: str | None = _option(None, "The language of running text, for splitting it. By default it is detected.")
    unit: str = _option("sentence", "The units into which running text is split.", choices=UNITS)
    on_error: str = _option(
        "stop", "Whether a record that cannot be read stops the run, or is reported and skipped.", choices=ON_ERROR
    )
    encoder: str | None = _option(None, "The backbone of a new model: a folder or a Hub id.")
    preset: str | None = _option(
        None, "The system to build on --encoder, or to convert --model to. The default is berson."
    )
    model: str | None = _option(None, "A checkpoint to go on training, such as `default` or `large`.")
    encoder_settings: str | None = _option(None, "Changes to the backbone's config, as a JSON object.")
    head_learning_rate: float | None = _option(
        None, "The learning rate of the layers above the backbone. The default is --learning-rate."
    )
    freeze_word_embeddings: bool = _option(False, "Leave the backbone's word embeddings as they are.")
    lora_rank: int | None = _option(
        None,
        "Train a LoRA adapter of this rank, and leave the backbone's own weights frozen. With 0, all weights "
        "are trained.",
    )
    conversion_samples: int = _option(
        500, "The number of documents on which the new layers are fitted when --preset converts --model."
    )
    minutes: float | None = _option(None, "Train for this long, in place of a number of epochs or steps.")
    sentences_per_batch: int | None = _option(
        None, "Fill each batch with documents of similar length, up to this many sentences."
    )
    tokens_per_batch: int | None = _option(None, "Fill each batch with documents up to this many word pieces.")
    domain_weights: str | None = _option(None, "How often an epoch reads each named domain, as a JSON object.")
    max_train_samples: int | None = _option(None, "Train on a seeded sample of this many documents.")
    max_repeats: int = _option(
        1, "How many times --max-train-samples may draw the same document, to fill a small domain's share."
    )
    max_train_sentences: int | None = _option(None, "Train only on documents of at most this many sentences.")
    max_train_sentence_length: int | None = _option(
        None, "Read only this many word pieces of a sentence in training, which makes it cheaper."
    )
    max_eval_samples: int | None = _option(None, "Validate on a seeded sample of this many documents.")
    num_beams: int = _option(16, "The number of beams in the search during validation.")
    max_report_samples: int | None = _option(
        None, "The number of validation documents behind the model card's figures. The default is --max-eval-samples."
    )
    calibrate: bool = _option(
        False,
        "Calibrate `score` on the model card's validation documents, so that it matches the chance of a perfect order.",
    )
    card: str | None = _option(
        None, "The model card's name, licence, language, uses, limits and credits, as a JSON object."
    )
    save_dtype: str = _option(
        "float32", "The number type in which the final weights are saved.", choices=["float32", "float16", "bfloat16"]
    )
    max_shard_size: str = _option("50GB", "Split the final weights into files of at most this size, such as 15MB.")
    teacher: str | None = _option(
        None, "A checkpoint to distil. Without --encoder or --model, the student starts as a copy of it."
    )
    teacher_weight: float = _option(
        0.5, "The share of the loss that comes from the teacher. The rest comes from the true order."
    )
    teacher_feature_weight: float = _option(
        10.0, "The weight of the loss for matching the teacher's vectors, if the student is a copy of the teacher."
    )
    max_taught_sentences: int | None = _option(
        None,
        "The teacher reads only documents of at most this many sentences. Longer ones are learned from their "
        "true order alone.",
    )
    teacher_cache: str | None = _option(
        None, "The folder that keeps the teacher's outputs. The default is inside the Hub's cache."
    )
    teacher_backend: str = _option("torch", "The backend that runs the teacher, as in the pipeline.")

    def __post_init__(self) -> None:
        if not self.data:
            raise UsageError("There is nothing to train on. Pass --data, a file or a folder of splits.")
        if not (self.encoder or self.model or self.teacher):
            raise UsageError("There is no model to train. Pass a recipe, --encoder BACKBONE or --model default.")
        if self.model and self.encoder:
            raise UsageError("--model has its own backbone and preset. Leave out --encoder, or --model.")
        check_choice("preset", self.preset or "berson", PRESETS)
        if self.lora_rank and not (self.encoder or self.model):
            raise UsageError("--lora-rank trains a change to a pretrained model. Name one with --encoder or --model.")
        if self.minutes is not None and not self.minutes > 0:
            raise UsageError(f"--minutes must be above 0, not {self.minutes}.")
        if not re.fullmatch(r"\d+[KMGT]B", self.max_shard_size):
            raise UsageError(f"--max-shard-size must be a size like 15MB, not {self.max_shard_size}.")
        for name in ("head_learning_rate", "teacher_feature_weight", "lora_rank"):
            _check_minimum(name, getattr(self, name), 0)
        if not 0 <= self.teacher_weight <= 1:
            raise UsageError(f"--teacher-weight must be from 0 to 1, not {self.teacher_weight}.")
        for name, value in vars(self).items():
            if type(value) is int and name.startswith(_COUNTS) and value < 1:
                raise UsageError(f"--{name.replace('_', '-')} must be at least 1, not {value}.")
        # A slip should not wait for the end of the run.
        self.card_text()
        self.weights()

    @property
    def fills_batches(self) -> bool:
        """Whether the run makes its own batches, so that each item of the training set is a whole batch."""
        return bool(self.sentences_per_batch or self.tokens_per_batch)

    def weights(self) -> dict[str, float]:
        given = json_object("--domain-weights", self.domain_weights, '{"news": 2, "dialogue": 0.5}')
        for name, weight in given.items():
            if not isinstance(weight, int | float) or not 0 < weight < math.inf:
                raise UsageError(f"--domain-weights must give {name} a number above 0, not {weight!r}.")
        return given

    @property
    def start(self) -> str:
        """The name of the backbone or checkpoint whose weights the run begins with."""
        return str(self.encoder or self.model or self.teacher)

    def card_text(self) -> CardText:
        given = json_object("--card", self.card, '{"license": "mit"}')
        check_names(given, [item.name for item in dataclasses.fields(CardText)], "card setting")
        return CardText(**given)


@dataclass
class Settings:
    run: RunArguments
    model: dict[str, Value]  # the fields of `BersonConfig` that were given
    training: dict  # the fields of `TrainingArguments` that were given
    fitting: dict[str, Value] = field(default_factory=dict)  # the parts' `run_settings` that were given

    def training_arguments(self, *, validates: bool) -> TrainingArguments:
        # The run does its own pushing, and `Trainer` would pickle the token into every checkpoint.
        values: dict = _DEFAULTS | self.training | {"push_to_hub": False, "hub_token": None}
        if values.get("hub_strategy", "end") != "end":
            raise UsageError("Only the finished model is pushed to the Hub. Leave out --hub-strategy.")
        for name, minimum in _MINIMUMS.items():
            _check_minimum(name, values.get(name), minimum)
        if values.get("fsdp") or values.get("deepspeed") or os.getenv("ACCELERATE_USE_FSDP", "").lower() == "true":
            raise UsageError(
                "The model cannot be sharded, as its layers are run one by one. Leave out --fsdp and --deepspeed."
            )
        run = self.run
        has_other_work = run.calibrate or self.fitting or (run.model and run.preset)
        if values.get("num_train_epochs") == 0 and values.get("max_steps", 0) <= 0 and not has_other_work:
            raise UsageError(
                "--num-train-epochs 0 trains nothing. It serves only with --calibrate, to fit a head, or to "
                "convert --model."
            )
        if values["save_total_limit"] == 1:
            # Else the best checkpoint alone would be left, and a finished run look unfinished.
            values["save_total_limit"] = 2
        if self.run.minutes:
            # A bar of steps would have no end to show.
            values |= {"max_steps": ENDLESS_STEPS, "disable_tqdm": True}
        if self.run.fills_batches:
            values["per_device_train_batch_size"] = 1
        # The best checkpoint can only be kept if it is saved when it is measured, so either schedule sets both.
        for one, other in (("eval", "save"), ("save", "eval")):
            for part in ("strategy", "steps"):
                given = self.training.get(f"{one}_{part}")
                if given not in (None, "no", "best") and f"{other}_{part}" not in self.training:
                    values[f"{other}_{part}"] = given
        if not validates or values["eval_strategy"] == "no":
            values |= {"eval_strategy": "no", "load_best_model_at_end": False, "metric_for_best_model": None}
        if values.get("save_strategy") == "no":
            values["load_best_model_at_end"] = False
        if values["eval_strategy"] == "steps" and 0 < values.get("max_steps", 0) < values.get("eval_delay", 0):
            # A recipe's run that is cut short is still validated at its end.
            values["eval_delay"] = values["max_steps"]
        accelerator = None if values.get("use_cpu") else torch.accelerator.current_accelerator(check_available=True)
        # transformers allows bf16 and several processes on a CPU only when told that it is one.
        values["use_cpu"] = accelerator is None
        if "bf16" not in values and "fp16" not in values:
            # The launcher says "no" even when it was told nothing, so only its other answers count.
            launched = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(os.getenv("ACCELERATE_MIXED_PRECISION", ""))
            dtype = launched or fastest_dtype(accelerator or torch.device("cpu"))
            values |= {"bf16": dtype == torch.bfloat16, "fp16": dtype == torch.float16}
        with refusals("The training arguments"):
            return TrainingArguments(**values)
