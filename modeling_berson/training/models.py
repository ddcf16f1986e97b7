"""The model that a run starts from: a backbone, a checkpoint, or a copy of the teacher."""

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..bundled import locate
from ..checks import Name, UsageError
from ..configuration import BersonConfig, all_settings, change_encoder_settings, preset_of, with_preset
from ..modeling import BersonForSentenceOrdering
from ..parts import Value
from ..persistence.loading import load_tokenizer
from ..presets import PRESETS
from .arguments import RunArguments, json_object
from .lora import add_lora

# A checkpoint that lacks one of these can be given it.
_HEADS = ("place_size", "belongs_size")


def starting_point(
    run: RunArguments, settings: dict[str, Value]
) -> tuple[BersonForSentenceOrdering, PreTrainedTokenizerBase, bool]:
    """The model in fp32, its tokenizer, and whether a conversion has added layers, which are yet to be fitted."""
    is_converted = False
    encoder_settings = json_object("--encoder-settings", run.encoder_settings, '{"hidden_dropout_prob": 0}')
    if run.encoder:
        model = BersonForSentenceOrdering.from_encoder_pretrained(
            run.encoder, run.preset or "berson", encoder_settings=encoder_settings, **settings
        )
    elif run.model:
        model = _checkpoint(locate(run.model), settings, encoder_settings)
        if run.preset and run.preset != preset_of(model.config) and not _is_alike(run.preset, model.config):
            model, is_converted = _converted(model, run, settings), True
    else:
        model = _student(run, settings, encoder_settings)
    for flag, size in (("place_epochs", "place_size"), ("belongs_samples", "belongs_size")):
        if getattr(run, flag) and not getattr(model.config, size, 0):
            raise UsageError(f"--{flag} trains a head that this model lacks. Add it with --{size}.".replace("_", "-"))
    if run.lora_rank and not (model.sentence_encoder.trains_backbone and isinstance(model.backbone, PreTrainedModel)):
        raise UsageError("--lora-rank changes a backbone's layers, and this preset trains none. Leave it out.")
    if not model.sentence_encoder.trains_backbone:
        model.backbone.requires_grad_(False)
    if run.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if run.lora_rank:
        add_lora(model, run.lora_rank)
    return model, load_tokenizer(run.encoder or locate(run.model or run.teacher)), is_converted


def _is_alike(preset: str, config: BersonConfig) -> bool:
    """Whether that is another name for this model's preset."""
    return (own := preset_of(config)) is not None and PRESETS[own].settings == PRESETS[preset].settings


def _checkpoint(
    name: Name, settings: dict[str, Value], encoder_settings: dict[str, object]
) -> BersonForSentenceOrdering:
    model = BersonForSentenceOrdering.from_pretrained(name)
    saved = model.config.settings()
    added = {head: settings[head] for head in _HEADS if settings.get(head) and saved.get(head) == 0}
    settings = {name: value for name, value in settings.items() if name not in added}
    for setting in saved.keys() & settings.keys():
        if all_settings()[setting].shapes_weights and settings[setting] != saved[setting]:
            raise UsageError(
                f"{name} was built with {setting}={saved[setting]}, which training cannot change to "
                f"{settings[setting]}. Leave that setting out, or start from --encoder."
            )
    change_encoder_settings(model.config.backbone, encoder_settings)
    config = BersonConfig(encoder_config=model.config.backbone, **(saved | settings))
    model = BersonForSentenceOrdering.from_pretrained(name, config=config)
    if not added:
        return model
    larger = BersonForSentenceOrdering(BersonConfig(encoder_config=config.backbone, **(saved | settings | added)))
    larger.load_state_dict(model.state_dict(), strict=False)
    return larger


def _converted(
    source: BersonForSentenceOrdering, run: RunArguments, settings: dict[str, Value]
) -> BersonForSentenceOrdering:
    if (preset_of(source.config), run.preset) != ("berson", "berson-sparse"):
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
