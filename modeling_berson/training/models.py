"""The model that a run starts from: a backbone, a checkpoint, or a copy of the teacher."""

from typing import Any

import torch
from torch import nn

from ..bundled import locate
from ..configuration import PRESETS, BersonConfig, change_encoder_settings, preset_of, preset_settings, setting_names
from ..loading import load_tokenizer
from ..modeling import BersonForSentenceOrdering
from .arguments import RunArguments, json_object
from .lora import add_lora

# Settings that leave the weights' shapes and meaning alone.
_FREE_SETTINGS = {
    "dropout", "pair_loss_weight", "max_sentence_length", "token_budget", "ranking_loss", "max_partners", "guide_after",
    "guide_weight", "guide_in_training", "exact_up_to", "allows_int8",
}  # fmt: skip
# What makes a model read few pairs, as it is in one that reads them all.
_DENSE = {name: getattr(BersonConfig, name) for name in PRESETS["berson-sparse"].keys() - PRESETS["berson"].keys()}


def starting_point(run: RunArguments, settings: dict[str, Any]) -> tuple[Any, Any, set[nn.Module]]:
    """The model in fp32, its tokenizer, and the layers that a conversion has added, which are yet to be fitted."""
    added: set[nn.Module] = set()
    encoder_settings = json_object("--encoder-settings", run.encoder_settings, '{"hidden_dropout_prob": 0}')
    if run.encoder:
        model = BersonForSentenceOrdering.from_encoder_pretrained(
            run.encoder, run.preset or "berson", encoder_settings=encoder_settings, **settings
        )
    elif run.model:
        model = _checkpoint(locate(run.model), settings, encoder_settings)
        if run.preset and run.preset != preset_of(model.config):
            model, added = _converted(model, run, settings)
    else:
        model = _student(run, settings, encoder_settings)
    if run.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if run.lora_rank:
        add_lora(model, run.lora_rank)
    return model, load_tokenizer(run.encoder or locate(run.model or run.teacher)), added


def _checkpoint(name: str, settings: dict[str, Any], encoder_settings: dict[str, Any]) -> Any:
    saved = BersonConfig.from_pretrained(name)
    for setting, value in settings.items():
        if setting not in _FREE_SETTINGS and value != getattr(saved, setting):
            raise ValueError(
                f"{name} was built with {setting}={getattr(saved, setting)}, which training cannot change to {value}. "
                "Leave that setting out, or start from --encoder."
            )
    config = _changed(saved, settings, encoder_settings)
    return BersonForSentenceOrdering.from_pretrained(name, config=config, dtype=torch.float32)


def _converted(source: Any, run: RunArguments, settings: dict[str, Any]) -> tuple[Any, set[Any]]:
    if (preset_of(source.config), run.preset) != ("berson", "berson-sparse"):
        raise ValueError(
            f"--model has its own backbone and preset, and only berson converts, to berson-sparse. For a {run.preset} "
            f"model, leave out --model and pass --encoder, or --teacher {run.model}."
        )
    model = BersonForSentenceOrdering(_changed(source.config, preset_settings("berson-sparse", settings), {}))
    model.load_state_dict(source.state_dict(), strict=False)
    return model, {model.sentence_encoder.reversal, model.paragraph_encoder.estimate}


def _student(run: RunArguments, settings: dict[str, Any], encoder_settings: dict[str, Any]) -> Any:
    """The preset on the teacher's backbone, with every weight that the two have in common."""
    teacher = BersonForSentenceOrdering.from_pretrained(locate(run.teacher), dtype=torch.float32)
    if settings.get("hidden_size", teacher.config.hidden_size) != teacher.config.hidden_size:
        raise ValueError("A copy of the teacher has the teacher's hidden_size. Leave it out, or pass --encoder.")
    settings = _DENSE | preset_settings(run.preset or "berson", {"shared_layers": None} | settings)
    student = BersonForSentenceOrdering(_changed(teacher.config, settings, encoder_settings))
    own = student.state_dict()
    common = {name: old for name, old in teacher.state_dict().items() if name in own and own[name].shape == old.shape}
    student.load_state_dict(common, strict=False)
    return student


def _changed(config: Any, settings: dict[str, Any], encoder_settings: dict[str, Any]) -> BersonConfig:
    change_encoder_settings(config.encoder_config, encoder_settings)
    kept = {name: getattr(config, name) for name in setting_names()}
    return BersonConfig(encoder_config=config.encoder_config, **(kept | settings))
