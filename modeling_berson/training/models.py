"""The model that a run starts from: a backbone, a checkpoint, or a copy of the teacher."""

from typing import Any

import torch

from ..bundled import locate
from ..configuration import BersonConfig, change_encoder_settings, preset_settings, setting_names
from ..loading import load_tokenizer
from ..modeling import BersonForSentenceOrdering
from .arguments import RunArguments, json_object

# Settings that leave the weights' shapes and meaning alone.
_FREE_SETTINGS = {"dropout", "pair_loss_weight", "max_sentence_length", "token_budget", "ranking_loss"}


def starting_point(run: RunArguments, settings: dict[str, Any]) -> tuple[Any, Any]:
    """The model, in fp32, and its tokenizer."""
    encoder_settings = json_object("--encoder-settings", run.encoder_settings, '{"hidden_dropout_prob": 0}')
    if run.encoder:
        model = BersonForSentenceOrdering.from_encoder_pretrained(
            run.encoder, run.preset or "berson", encoder_settings=encoder_settings, **settings
        )
    elif run.model:
        model = _checkpoint(locate(run.model), settings, encoder_settings)
    else:
        model = _student(run, settings, encoder_settings)
    if run.freeze_word_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    return model, load_tokenizer(run.encoder or locate(run.model or run.teacher))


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


def _student(run: RunArguments, settings: dict[str, Any], encoder_settings: dict[str, Any]) -> Any:
    """The preset on the teacher's backbone, with every weight that the two have in common."""
    teacher = BersonForSentenceOrdering.from_pretrained(locate(run.teacher), dtype=torch.float32)
    if settings.get("hidden_size", teacher.config.hidden_size) != teacher.config.hidden_size:
        raise ValueError("A copy of the teacher has the teacher's hidden_size. Leave it out, or pass --encoder.")
    settings = preset_settings(run.preset or "berson", {"shared_layers": None} | settings)
    student = BersonForSentenceOrdering(_changed(teacher.config, settings, encoder_settings))
    own = student.state_dict()
    common = {name: old for name, old in teacher.state_dict().items() if name in own and own[name].shape == old.shape}
    student.load_state_dict(common, strict=False)
    return student


def _changed(config: Any, settings: dict[str, Any], encoder_settings: dict[str, Any]) -> BersonConfig:
    change_encoder_settings(config.encoder_config, encoder_settings)
    kept = {name: getattr(config, name) for name in setting_names()}
    return BersonConfig(encoder_config=config.encoder_config, **(kept | settings))
