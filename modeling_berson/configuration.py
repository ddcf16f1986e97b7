"""The model's settings, and the presets that name whole systems."""

import dataclasses
from typing import Any, ClassVar

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .checks import check_names
from .options import FEWEST_PARTNERS

FORMAT_VERSION = 2

# What each preset puts in the two slots, and any other settings that make it.
PRESETS: dict[str, dict[str, Any]] = {
    "berson": {"sentence_encoder_type": "pairs", "decoder_type": "relational-pointer"},
    "berson-sparse": {
        "sentence_encoder_type": "pairs",
        "decoder_type": "relational-pointer",
        "pair_directions": "one",
        "max_partners": 12,
        "unread_pairs": "learnt",
        "guide_in_training": False,
    },
    "berson-shared": {"sentence_encoder_type": "shared-pairs", "decoder_type": "relational-pointer"},
    "berson-joint": {"sentence_encoder_type": "joint", "decoder_type": "relational-pointer"},
    "hrse-pd": {"sentence_encoder_type": "pairs", "decoder_type": "pointer"},
    "bert-pair-pd": {"sentence_encoder_type": "mean-pairs", "decoder_type": "pointer"},
    "bert-sen-pd": {"sentence_encoder_type": "single", "decoder_type": "pointer"},
    "b-tsort": {"sentence_encoder_type": "pairs", "decoder_type": "topological"},
    "pairwise": {"sentence_encoder_type": "pairs", "decoder_type": "pairwise"},
    "ranktxnet": {"sentence_encoder_type": "single", "decoder_type": "ranker"},
    "bert4so": {"sentence_encoder_type": "sequence", "decoder_type": "ranker"},
}
RANKING_LOSSES = ["listmle", "listnet", "lambdarank", "ranknet", "ranksvm", "pointwise"]
_SHARING_ENCODERS = ("shared-pairs", "joint")
_PAIR_ENCODERS = ("pairs", "shared-pairs", "mean-pairs")
_CHOICES = {"ranking_loss": RANKING_LOSSES, "pair_directions": ["both", "one"], "unread_pairs": ["sampled", "learnt"]}
_LEAST = {
    **dict.fromkeys(["hidden_size", "num_attention_heads", "intermediate_size", "max_sentence_length"], 1),
    **dict.fromkeys(["token_budget", "exact_up_to"], 1),
    **dict.fromkeys(["second_position", "guide_after", "guide_weight"], 0),
    "max_partners": FEWEST_PARTNERS,
}

NOT_A_CHECKPOINT = (
    "This is a {found!r} model, not a BERSON checkpoint, so it cannot order sentences yet. To train on top of it, use "
    "BersonForSentenceOrdering.from_encoder_pretrained(name), or `berson train --encoder NAME`."
)


@strict
class BersonConfig(PreTrainedConfig):
    """Settings of a `BersonForSentenceOrdering`. The defaults are the paper's.

    Args:
        encoder_config: The backbone's own config.
        sentence_encoder_type: The first slot: "pairs", "shared-pairs", "mean-pairs", "joint", "single" or "sequence".
        decoder_type: The second slot: "relational-pointer", "pointer", "topological", "pairwise" or "ranker".
        shared_layers: How many of the backbone's lower layers read each sentence alone, in the "shared-pairs" and
            "joint" encoders. The default is two thirds of them.
        second_position: Where the positions of a pair's second sentence start, in layers that read it alone.
        pair_directions: "both" reads each pair twice. "one" reads it once, and a linear map predicts the reverse.
        max_partners: How many others a sentence is compared with, in training too. Without it, training reads every
            pair, and ordering takes 32.
        unread_pairs: What stands for the relation of a pair that was not read. "sampled" is a mean over arbitrary
            pairs, and "learnt" is predicted from the two sentences' vectors in their context.
        hidden_size: The width of the layers on top of the backbone. The default is the backbone's width.
        num_paragraph_layers: Self-attention layers in the paragraph encoder.
        num_attention_heads: Heads in each of them.
        intermediate_size: The width of their feed-forward networks.
        dropout: Dropout in the paragraph encoder.
        pair_loss_weight: α of Eq. 16. Zero is Table 5's ablation.
        use_ordered_module, use_unordered_module: False is Table 5's ablation of Eq. 11, or of Eq. 13.
        guide_after, guide_weight: In a document of more sentences than this, a candidate's score gains that many times
            its mean log-odds of preceding the other unplaced sentences.
        guide_in_training: Whether the guide holds in training too, where the pointer may learn to cancel it.
        exact_up_to: The most sentences for which the "pairwise" decoder looks ahead, over all their subsets.
        ranking_loss: What trains a ranker: "listmle", "listnet", "lambdarank", "ranknet", "ranksvm" or "pointwise".
        max_sentence_length: Word pieces read of a sentence. A longer one keeps its beginning and its end.
        token_budget: Tokens in the backbone at a time, which bounds memory. The default depends on the device.
        allows_int8: Whether `backend="auto"` may run the backbone in 8 bits. Measure what that costs before setting it.
        step_temperature: Divides the decoder's scores at each step, to calibrate them. Training resets it to 1.
        format_version: The layout of the checkpoint.
    """

    model_type = "berson"
    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    # These are square in a document's length, so `Trainer` could not join them across batches.
    keys_to_ignore_at_inference: ClassVar = ["step_log_probabilities", "pair_logits", "sentence_vectors", "relations"]

    encoder_config: dict | PreTrainedConfig | None = None
    sentence_encoder_type: str = "pairs"
    # Not plain `decoder`, which transformers would take for a sub-config.
    decoder_type: str = "relational-pointer"
    shared_layers: int | None = None
    second_position: int = 32
    pair_directions: str = "both"
    max_partners: int | None = None
    unread_pairs: str = "sampled"
    hidden_size: int | None = None
    num_paragraph_layers: int = 2
    num_attention_heads: int = 8
    intermediate_size: int = 2048
    dropout: float | int = 0.1
    pair_loss_weight: float | int = 0.2
    use_ordered_module: bool = True
    use_unordered_module: bool = True
    guide_after: int = 33
    guide_weight: float | int = 4.0
    guide_in_training: bool = True
    exact_up_to: int = 14
    ranking_loss: str = "listmle"
    max_sentence_length: int = 64
    token_budget: int | None = None
    allows_int8: bool = False
    step_temperature: float | int = 1.0
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**({"model_type": "bert"} | (self.encoder_config or {})))
        super().__post_init__(**kwargs)
        # An earlier format only lacks keys, whose defaults keep its behaviour. It is saved with them.
        self.format_version = FORMAT_VERSION
        backbone: Any = self.encoder_config
        if self.hidden_size is None:
            self.hidden_size = backbone.hidden_size
        if self.shared_layers is None and self.sentence_encoder_type in _SHARING_ENCODERS:
            self.shared_layers = 2 * backbone.num_hidden_layers // 3
        _check_values(self)

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # transformers only warns about a foreign model type, and would go on to build a random model.
        if config_dict.get("model_type", cls.model_type) != cls.model_type:
            raise ValueError(NOT_A_CHECKPOINT.format(found=config_dict["model_type"]))
        if config_dict.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {config_dict['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade modeling_berson."
            )
        # The one way past `use_safetensors`.
        if ".safetensors" not in (config_dict.get("transformers_weights") or ".safetensors"):
            raise ValueError('This config names a pickle in "transformers_weights". Convert it to safetensors.')
        if not __name__.startswith("transformers_modules."):
            # With these, `pipeline` would insist on running the checkpoint's code in place of the installed one.
            config_dict = {key: config_dict[key] for key in config_dict if key not in ("auto_map", "custom_pipelines")}
        return super().from_dict(config_dict, **kwargs)


def setting_names() -> list[str]:
    """The fields of `BersonConfig` that a user may choose."""
    fixed = {field.name for field in dataclasses.fields(PreTrainedConfig)}
    fixed |= {"encoder_config", "step_temperature", "format_version"}
    return [field.name for field in dataclasses.fields(BersonConfig) if field.name not in fixed]


def preset_settings(preset: str, overrides: dict[str, Any]) -> dict[str, Any]:
    """A preset's settings under a user's overrides. transformers would keep a misspelt name in silence."""
    if preset not in PRESETS:
        raise ValueError(f"Unknown preset {preset!r}. Choose one of: {', '.join(PRESETS)}.")
    check_names(overrides, setting_names(), "model setting")
    return PRESETS[preset] | overrides


def change_encoder_settings(encoder_config: PreTrainedConfig, settings: dict[str, Any]) -> None:
    check_names(settings, [*encoder_config.to_dict(), *encoder_config.attribute_map], "encoder setting")
    encoder_config.update(settings)


def preset_of(config: BersonConfig) -> str | None:
    """The preset with this model's layers, whatever its other settings."""
    for name, settings in PRESETS.items():
        keys = [*PRESETS["berson"], "pair_directions"]
        if all(getattr(config, key) == settings.get(key, getattr(BersonConfig, key)) for key in keys):
            return name
    return None


def reads_pairs(config: BersonConfig) -> bool:
    return config.sentence_encoder_type in _PAIR_ENCODERS


def reads_sentence_vectors(config: BersonConfig) -> bool:
    """Whether the decoder does. A model has no layers for what it does not read."""
    return config.decoder_type not in ("topological", "pairwise")


def reads_relations(config: BersonConfig) -> bool:
    return config.decoder_type not in ("pointer", "ranker")


def has_pair_head(config: BersonConfig) -> bool:
    """Whether a pair classifier is trained to tell which sentence comes first."""
    return reads_relations(config) and (config.pair_loss_weight > 0 or not reads_sentence_vectors(config))


def _check_slots(config: Any) -> None:
    choices = {slot: sorted({preset[slot] for preset in PRESETS.values()}) for slot in PRESETS["berson"]}
    for name, known in (choices | _CHOICES).items():
        if getattr(config, name) not in known:
            raise ValueError(f"Unknown {name} {getattr(config, name)!r}. Choose one of: {', '.join(known)}.")
    encoder, decoder = config.sentence_encoder_type, config.decoder_type
    if encoder in ("single", "sequence") and reads_relations(config):
        raise ValueError(f'The {encoder!r} encoder reads no pairs, which the {decoder!r} decoder needs. Use "pairs".')
    if encoder not in _SHARING_ENCODERS and config.shared_layers:
        raise ValueError(f'The "{encoder}" encoder shares no layers. Use preset="berson-shared" with shared_layers.')
    for name in ("pair_directions", "max_partners"):
        if not reads_pairs(config) and getattr(config, name) != getattr(BersonConfig, name):
            raise ValueError(f"{name} is a setting of the encoders that read pairs, not of {encoder!r}. Leave it out.")
    if config.unread_pairs == "learnt" and not config.max_partners:
        raise ValueError('unread_pairs="learnt" needs training to leave some pairs unread. Set max_partners too.')
    owners = dict.fromkeys(["use_ordered_module", "use_unordered_module", "unread_pairs"], "relational-pointer")
    for name, owner in (owners | {"ranking_loss": "ranker"}).items():
        if decoder != owner and getattr(config, name) != getattr(BersonConfig, name):
            raise ValueError(f"{name} is a setting of the {owner!r} decoder, and this is {decoder!r}. Leave it out.")


def _check_values(config: Any) -> None:
    _check_slots(config)
    for name, least in _LEAST.items():
        if getattr(config, name) is not None and not getattr(config, name) >= least:
            raise ValueError(f"{name} must be at least {least}, not {getattr(config, name)}.")
    if not config.step_temperature > 0:
        raise ValueError(f"step_temperature must be above 0, not {config.step_temperature}.")
    if config.hidden_size % config.num_attention_heads:
        raise ValueError(
            f"hidden_size ({config.hidden_size}) must be a multiple of num_attention_heads "
            f"({config.num_attention_heads}). Change either."
        )
    backbone = config.encoder_config
    if not 0 <= (config.shared_layers or 0) < backbone.num_hidden_layers:
        raise ValueError(f"shared_layers must be from 0 to {backbone.num_hidden_layers - 1} for this backbone.")
    check_sentence_length(config.max_sentence_length, backbone)


def check_sentence_length(length: int, backbone: Any) -> None:
    # A pair has up to four special tokens, and RoBERTa never uses its first two positions.
    longest = (getattr(backbone, "max_position_embeddings", 512) - 6) // 2
    if length > longest:
        raise ValueError(
            f"Two sentences of max_sentence_length={length} do not fit in this backbone's "
            f"positions. Use at most {longest}."
        )
