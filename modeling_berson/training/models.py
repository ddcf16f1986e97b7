"""The model that a run starts from: a backbone, a checkpoint, or a copy of the teacher."""

from dataclasses import dataclass
from typing import Any, cast

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..bundled import locate
from ..checks import Name, UsageError
from ..configuration import BersonConfig, all_settings, change_encoder_settings, with_preset
from ..heads import Head
from ..modeling import BersonForSentenceOrdering
from ..parts import PARTS, Value
from ..persistence.adapters import backbone_source, is_adapter, load_adapter
from ..persistence.loading import load_adapters_backbone, load_config, load_tokenizer
from ..presets import PRESETS
from ..sparse.reading import SparseReading
from .arguments import RunArguments, json_object
from .lora import add_lora, continue_lora, pinned


@dataclass
class Start:
    """What a run begins with.

    Attributes:
        model: The model, in fp32.
        tokenizer: Its tokenizer.
        is_converted: Whether a conversion has added layers, which are yet to be fitted.
        backbone: The `name` and `revision` of the pretrained backbone, if the run trains an adapter for one.
    """

    model: BersonForSentenceOrdering
    tokenizer: PreTrainedTokenizerBase
    is_converted: bool
    backbone: dict[str, Any] | None


def starting_point(run: RunArguments, settings: dict[str, Value], fitting: dict[str, Value]) -> Start:
    is_converted, backbone = False, None
    encoder_settings = json_object("--encoder-settings", run.encoder_settings, '{"hidden_dropout_prob": 0}')
    continues_adapter = bool(run.lora_rank and run.model and is_adapter(locate(run.model)))
    if run.encoder:
        model = BersonForSentenceOrdering.from_encoder_pretrained(
            run.encoder, run.preset or "berson", encoder_settings=encoder_settings, **settings
        )
        backbone = pinned(run.encoder) if run.lora_rank else None
    elif run.model:
        name = locate(run.model)
        is_converted = not _is_alike(run.preset, load_config(name)) if run.preset else False
        # These shape the layers that the conversion is yet to add.
        later = SparseReading.settings if is_converted else {}
        present = {key: value for key, value in settings.items() if key not in later}
        config = _changed_config(name, present, encoder_settings)
        if continues_adapter:
            pretrained = load_adapters_backbone(name, config.backbone, torch.float32, {})
            model, backbone = BersonForSentenceOrdering(config, pretrained).eval(), backbone_source(name)
        else:
            model = _checkpoint(name, config)
        if is_converted:
            if run.lora_rank:
                raise UsageError("A conversion changes whole layers. Convert first, and use --lora-rank afterwards.")
            model = _converted(model, run, settings)
    else:
        model = _student(run, settings, encoder_settings)
    _check_fitting(fitting, model.config)
    if run.lora_rank and not (model.sentence_encoder.trains_backbone and isinstance(model.backbone, PreTrainedModel)):
        raise UsageError("--lora-rank changes a backbone's layers, and this preset trains none. Leave it out.")
    if not model.sentence_encoder.trains_backbone:
        model.backbone.requires_grad_(False)
    if run.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if run.lora_rank and continues_adapter:
        continue_lora(model, load_adapter(locate(run.model)), run.lora_rank)
    elif run.lora_rank:
        add_lora(model, run.lora_rank, is_new=bool(run.encoder))
    return Start(model, load_tokenizer(run.encoder or locate(run.start)), is_converted, backbone)


def _check_fitting(fitting: dict[str, Value], config: BersonConfig) -> None:
    for flag in fitting.keys() - {name for part in config.parts() for name in part.run_settings}:
        switches = [head.switch for head in _heads() if flag in head.run_settings]
        mend = f"Add it with --{switches[0]}." if switches else "Leave it out."
        raise UsageError(f"--{flag} trains a part that this model lacks. {mend}".replace("_", "-"))


def _heads() -> list[type[Head]]:
    return cast(list[type[Head]], list(PARTS["head"].values()))


def _is_alike(preset: str, config: BersonConfig) -> bool:
    """Whether that is this model's preset, under its own name or another."""
    return config.preset in PRESETS and PRESETS[str(config.preset)].settings == PRESETS[preset].settings


def _changed_config(name: Name, settings: dict[str, Value], encoder_settings: dict[str, object]) -> BersonConfig:
    """The checkpoint's config with the run's settings, which may add a head but not reshape any other weight."""
    config = load_config(name)
    saved = config.settings()
    for setting in saved.keys() & settings.keys():
        is_added = any(setting in head.settings for head in _heads() if head not in config.parts())
        if all_settings()[setting].shapes_weights and settings[setting] != saved[setting] and not is_added:
            raise UsageError(
                f"{name} was built with {setting}={saved[setting]}, which training cannot change to "
                f"{settings[setting]}. Leave that setting out, or start from --encoder."
            )
    change_encoder_settings(config.backbone, encoder_settings)
    return BersonConfig(encoder_config=config.backbone, preset=config.preset, **(saved | settings))


def _checkpoint(name: Name, config: BersonConfig) -> BersonForSentenceOrdering:
    """Load the checkpoint under this config. Any head that it lacks is given new weights."""
    saved = load_config(name).parts()
    absent = {head.switch: head.settings[head.switch].default for head in _heads() if head not in saved}
    settings = config.settings() | {key: value for key, value in absent.items() if key in config.settings()}
    as_saved = BersonConfig(encoder_config=config.backbone, preset=config.preset, **settings)
    model = BersonForSentenceOrdering.from_pretrained(name, config=as_saved)
    if as_saved.parts() == config.parts():
        return model
    larger = BersonForSentenceOrdering(config)
    larger.load_state_dict(model.state_dict(), strict=False)
    return larger


def _converted(
    source: BersonForSentenceOrdering, run: RunArguments, settings: dict[str, Value]
) -> BersonForSentenceOrdering:
    if (source.config.preset, run.preset) != ("berson", "berson-sparse"):
        raise UsageError(
            f"--model has its own backbone and preset, and only berson converts, to berson-sparse. For a {run.preset} "
            f"model, leave out --model and pass --encoder, or --teacher {run.model}."
        )
    model = BersonForSentenceOrdering(with_preset(source.config, "berson-sparse", settings))
    model.load_state_dict(source.state_dict(), strict=False)
    return model


def _student(
    run: RunArguments, settings: dict[str, Value], encoder_settings: dict[str, object]
) -> BersonForSentenceOrdering:
    """The preset on the teacher's backbone, with every weight that the two have in common."""
    teacher = BersonForSentenceOrdering.from_pretrained(locate(run.teacher), dtype=torch.float32)
    if settings.get("hidden_size", teacher.config.hidden_size) != teacher.config.hidden_size:
        raise UsageError("A copy of the teacher has the teacher's hidden_size. Leave it out, or pass --encoder.")
    change_encoder_settings(teacher.config.backbone, encoder_settings)
    student = BersonForSentenceOrdering(with_preset(teacher.config, run.preset or "berson", settings))
    own = student.state_dict()
    common = {name: old for name, old in teacher.state_dict().items() if name in own and own[name].shape == old.shape}
    student.load_state_dict(common, strict=False)
    return student
