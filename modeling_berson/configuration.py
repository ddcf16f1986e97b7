"""A model's settings: its own few, and those that its parts declare."""

import difflib
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, cast

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .checks import UsageError, check_choice, check_names
from .parts import ADDITIONS, BACKBONES, PARTS, SLOTS, Addition, Part, Setting, Value, is_built_in
from .presets import PRESETS
from .upgrades import FORMAT_VERSION, upgraded_config

NOT_A_CHECKPOINT = (
    "This is a {found!r} model, not a BERSON checkpoint, so it cannot order sentences yet. To train on top of it, use "
    "BersonForSentenceOrdering.from_encoder_pretrained(name), or `berson train --encoder NAME`."
)

# These are chosen for finished weights, and go back to these values when the weights change.
UNCALIBRATED: dict[str, Any] = {"step_temperature": 1.0, "review_margins": None, "repair_margin": None}

MODEL_SETTINGS = {
    "sentence_encoder_type": Setting(
        "pairs",
        "The sentence encoder, which reads each sentence or each pair of sentences with the backbone.",
        choices=PARTS["sentence_encoder_type"],
    ),
    "paragraph_encoder_type": Setting(
        None,
        "The paragraph encoder, which lets each sentence's vector see the rest of the document. The default "
        "is `transformer` if the decoder reads such vectors, and otherwise `none`.",
        choices=PARTS["paragraph_encoder_type"],
        kind=str,
    ),
    "decoder_type": Setting(
        "relational-pointer",
        "The decoder, which scores the candidates for the next sentence.",
        choices=PARTS["decoder_type"],
    ),
    "hidden_size": Setting(
        None, "The width of the layers above the backbone. The default is the backbone's own width.", least=1
    ),
    "max_sentence_length": Setting(
        64, "The maximum number of word pieces that the model reads of each sentence.", False, least=1
    ),
    "token_budget": Setting(
        None,
        "The maximum number of tokens that the backbone reads at a time, which bounds its memory. The default"
        " depends on the device.",
        False,
        least=1,
    ),
    "allows_int8": Setting(False, "Whether the `auto` backend may run the backbone in 8 bits.", False),
    "eval_num_beams": Setting(
        None,
        "If this is set, `forward` in eval mode also searches with so many beams and returns `orders`, from "
        "which a `Trainer` can compute metrics.",
        False,
        least=1,
    ),
}
# A config has these keys whatever its parts, and refuses the first kind only where they are changed to no effect.
_ALWAYS_PRESENT = ("shared_layers", "use_ordered_module", "use_unordered_module", "ranking_loss")
_ALWAYS_ALLOWED = ("num_paragraph_layers", "num_attention_heads", "intermediate_size", "dropout", "pair_loss_weight")


@strict
class BersonConfig(PreTrainedConfig):
    """Settings of a `BersonForSentenceOrdering`, as keywords and attributes. The defaults are the paper's.

    Beside those below, it takes the slots, the model's sizes, and the settings of the parts that fill the slots.
    docs/api.md and `berson train --help` list them all.

    Args:
        encoder_config: The backbone's own config.
        preset: The name of the system, for the model card and for the defaults of fine-tuning. It changes no setting.
        languages: The codes of the languages that it has learnt, such as ["en"]. A pipeline then refuses a document
            that is clearly in another. `berson train` sets it if the card names one `language`.
        review_margins: The log-odds that a review needs for each kind of finding, such as {"order": 6}, if they have
            been chosen for these weights. The other keys are "swap", "outsider" and "paragraph". Training resets them.
        repair_margin: The log-odds against there being a slip in a text, which a move of `repair` must overcome. It is
            4.5 unless it has been chosen for these weights. Training resets it.
        step_temperature: The number that divides the decoder's scores, to calibrate them. Training resets it to 1.
        format_version: The version of the checkpoint's layout.
    """

    model_type = "berson"
    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    # transformers would build a default config to compare with, whose parts a checkpoint's own code may lack.
    has_no_defaults_at_init = True

    encoder_config: dict | PreTrainedConfig | None = None
    preset: str | None = None
    languages: list[str] | None = None
    review_margins: dict | None = None
    repair_margin: float | int | None = None
    step_temperature: float | int = 1.0
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**({"model_type": "bert"} | (self.encoder_config or {})))
        _check_imported(kwargs, kwargs.pop("part_modules", ()), kwargs.pop("own_classes", ()))
        for name, nearest in _misspelt(kwargs).items():
            raise UsageError(f"Unknown model setting {name!r}. Did you mean {nearest!r}?")
        if not kwargs.keys() & set(SLOTS):
            self.preset = self.preset or "berson"
        settings = _complete({name: kwargs.pop(name) for name in all_settings() if name in kwargs})
        settings["hidden_size"] = settings["hidden_size"] or getattr(self.encoder_config, "hidden_size", None)
        super().__post_init__(**kwargs, **settings)
        # A preset whose parts have been exchanged is another system.
        named = PRESETS[self.preset].settings if self.preset in PRESETS else {}
        if any(named[slot] != settings[slot] for slot in SLOTS if slot in named):
            self.preset = None
        self.format_version = FORMAT_VERSION
        if not self.step_temperature > 0:
            raise UsageError(f"step_temperature must be above 0, not {self.step_temperature}.")
        _check_needs(vars(self))
        for part in self.parts():
            part.prepare(self)
        if own := _own_classes(self):
            self.part_modules, self.own_classes = sorted(set(own.values())), list(own)

    def parts(self) -> list[type[Part]]:
        """The classes in its slots, in turn, and then its ranking loss and its additions, such as heads."""
        return _parts(vars(self))

    def needs(self, field: str) -> bool:
        """Say whether any of the model's parts reads this field of `Vectors`."""
        return any(field in part.needs or field in part.prefers for part in self.parts())

    def width(self, field: str) -> int:
        """Give the length of the vectors in this field of `Vectors`."""
        return next(
            (widths[field] for part in self.parts() if field in (widths := part.widths(self))), self.hidden_size
        )

    def settings(self) -> dict[str, Value]:
        """The values of its own settings and its parts'."""
        return {name: getattr(self, name) for name in _declared(_parts(vars(self), unused_too=True))}

    @property
    def backbone(self) -> PreTrainedConfig:
        return self.encoder_config

    @property
    def keys_to_ignore_at_inference(self) -> list[str]:
        # These are square in a document's length, so `Trainer` could not join them across batches.
        square = ["step_log_probabilities", "pair_logits", "sentence_vectors", "relations"]
        return [*square, "log_probability"] if self.eval_num_beams else square

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> "BersonConfig":
        if "model_type" not in config_dict and "architectures" in config_dict:
            raise UsageError('This config.json has lost its "model_type". Copy or download it again.')
        # transformers only warns about a foreign model type, and would go on to build a random model.
        if config_dict.get("model_type", cls.model_type) != cls.model_type:
            raise UsageError(NOT_A_CHECKPOINT.format(found=config_dict["model_type"]))
        if config_dict.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise UsageError(
                f"This checkpoint has format version {config_dict['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade modeling_berson."
            )
        # The one way past `use_safetensors`.
        if ".safetensors" not in (config_dict.get("transformers_weights") or ".safetensors"):
            raise UsageError('This config names a pickle in "transformers_weights". Convert it to safetensors.')
        if not __name__.startswith("transformers_modules."):
            # With these, `pipeline` would insist on running the checkpoint's code in place of the installed one.
            config_dict = {key: config_dict[key] for key in config_dict if key not in ("auto_map", "custom_pipelines")}
        # transformers would set these afterwards, unchecked.
        changes = {name: kwargs.pop(name) for name in all_settings() if name in kwargs}
        # A slip that was saved has never had any effect, and must not lock its checkpoint.
        slips = _misspelt(config_dict)
        config_dict = {key: value for key, value in upgraded_config(config_dict).items() if key not in slips}
        return super().from_dict(config_dict | changes, **kwargs)


def all_settings() -> dict[str, Setting]:
    """The model's own, and those of every registered part."""
    parts = [part for parts in PARTS.values() for part in parts.values()]
    settings = _declared(parts)
    # Parts that share a name may each offer their own choices.
    for name, setting in settings.items():
        offers = [part.settings[name].choices for part in parts if name in part.settings]
        if any(offer != setting.choices for offer in offers):
            settings[name] = replace(setting, choices=list(dict.fromkeys(itertools.chain(*offers))))
    return settings


def all_run_settings() -> dict[str, Setting]:
    """The flags of `berson train` that the registered parts declare."""
    return {name: one for parts in PARTS.values() for part in parts.values() for name, one in part.run_settings.items()}


def owners(setting: str) -> list[str]:
    """The names of the parts that declare it."""
    return [name for parts in PARTS.values() for name, part in parts.items() if setting in part.settings]


def preset_settings(preset: str, overrides: Mapping[str, Value]) -> dict[str, Value]:
    """A preset's settings under a user's overrides. transformers would keep a misspelt name in silence."""
    check_choice("preset", preset, PRESETS)
    settings = {**PRESETS[preset].settings, **overrides}
    check_names(settings, all_settings(), "model setting")
    return settings


def with_preset(config: BersonConfig, preset: str, overrides: Mapping[str, Value]) -> BersonConfig:
    """Another system on the same backbone, with the sizes and settings that both have and neither preset speaks of."""
    changes = preset_settings(preset, overrides)
    named = {*SLOTS, "shared_layers", *(PRESETS[config.preset].settings if config.preset in PRESETS else ())}
    parts = _parts(changes | _slots(changes))
    parts += [head for head in PARTS["head"].values() if cast(type[Addition], head).fits(parts)]
    kept = {name: value for name, value in config.settings().items() if name in _declared(parts).keys() - named}
    return BersonConfig(encoder_config=config.backbone, preset=preset, **(kept | changes))


def change_encoder_settings(encoder_config: PreTrainedConfig, settings: Mapping[str, object]) -> None:
    check_names(settings, [*encoder_config.to_dict(), *encoder_config.attribute_map], "encoder setting")
    encoder_config.update(settings)


def _declared(parts: Iterable[type[Part]]) -> dict[str, Setting]:
    return MODEL_SETTINGS | {name: setting for part in parts for name, setting in part.settings.items()}


def _parts(values: Mapping[str, object], *, unused_too: bool = False) -> list[type[Part]]:
    """With `unused_too`, the additions that these values turn off are included, since the config has their settings."""
    parts = [PARTS[slot][str(values[slot])] for slot in SLOTS]
    values = {**_defaults(parts), **values}
    additions = [cast(type[Addition], part) for slot in ADDITIONS for part in PARTS[slot].values()]
    added = [part for part in additions if (part.is_named if unused_too else part.is_used)(values, parts)]
    for slot in PARTS.keys() - {*SLOTS, *ADDITIONS}:
        if setting := _declared(parts).get(slot):
            check_choice(slot, name := values.get(slot, setting.default), PARTS[slot])
            parts.append(PARTS[slot][str(name)])
    return [*parts, *added]


def _defaults(parts: Iterable[type[Part]]) -> dict[str, Value]:
    return {name: value for part in parts for name, value in part.defaults.items()}


def _misspelt(names: Iterable[str]) -> dict[str, str]:
    """Of these keywords, give those that are nearly the name of a setting, each with that name."""
    known = list(all_settings())
    nearest = {name: difflib.get_close_matches(name, known, 1, 0.88) for name in names if name not in known}
    return {name: found[0] for name, found in nearest.items() if found}


def _slots(given: Mapping[str, Value]) -> dict[str, Value]:
    slots = {slot: given.get(slot, MODEL_SETTINGS[slot].default) for slot in SLOTS}
    for slot, name in slots.items():
        MODEL_SETTINGS[slot].check(slot, name)
    reads_context = "in_context" in PARTS["decoder_type"][str(slots["decoder_type"])].needs
    slots["paragraph_encoder_type"] = slots["paragraph_encoder_type"] or ("transformer" if reads_context else "none")
    return slots


def _complete(given: dict[str, Value]) -> dict[str, Value]:
    """Every setting of the chosen parts, checked."""
    given, known = given | _slots(given), all_settings()
    given = _defaults(_parts(given)) | given
    # The code that travels with a checkpoint knows only the settings of its own parts.
    own = {name: known[name] for name in _ALWAYS_ALLOWED if name in known} | _declared(_parts(given, unused_too=True))
    for name in given.keys() - own.keys():
        # No layers are shared, whether none or 0 are.
        if given[name] != known[name].default and (name, given[name]) != ("shared_layers", 0):
            presets = [key for key, one in PRESETS.items() if set(owners(name)) & set(one.settings.values())]
            raise UsageError(
                f"{name} is a setting of the {' or '.join(map(repr, owners(name)))} part, which this model lacks. "
                f"Leave it out{f', or use the preset {presets[0]}' if presets else ''}."
            )
    own = {name: known[name] for name in _ALWAYS_PRESENT if name in known} | own
    values = {name: given.get(name, setting.default) for name, setting in own.items()}
    for name, setting in own.items():
        setting.check(name, values[name])
    return values


def _check_needs(values: Mapping[str, object]) -> None:
    given = {"mask", "entities", "entity_words"}
    for slot, part in zip(SLOTS, _parts(values), strict=False):
        for field in sorted(set(part.needs) - given):
            givers = [repr(name) for one in SLOTS for name, other in PARTS[one].items() if field in other.gives]
            lack = "reads no pairs" if field == "relations" else "has no such part"
            raise UsageError(
                f"The {slot} {values[slot]!r} needs {field!r} from a part before it, and this model {lack}. "
                f"The parts that give it are: {', '.join(givers) or 'none'}."
            )
        given.update(part.gives)
    for name, head in PARTS["head"].items():
        if head in (parts := _parts(values)) and not cast(type[Addition], head).fits(parts):
            raise UsageError(
                f"The head {name!r} needs what this model's parts do not give. Leave out {', '.join(head.settings)}, "
                "or choose another preset."
            )


def _own_classes(config: BersonConfig) -> dict[str, str]:
    """Give the module of each part or reader in this model that its user has registered, by kind and name."""
    used = [*config.parts(), BACKBONES.get(config.backbone.model_type)]
    return {
        f"{kind}:{name}": one.__module__
        for kind, table in (PARTS | {"backbone": BACKBONES}).items()
        for name, one in table.items()
        if one in used and not is_built_in(one)
    }


def _check_imported(values: Mapping[str, object], modules: Iterable[str], classes: Iterable[str]) -> None:
    """A checkpoint only names these modules. Importing them for it would run code of its choosing."""
    tables = PARTS | {"backbone": BACKBONES}
    named = [*(one.split(":", 1) for one in classes), *((slot, values[slot]) for slot in PARTS if slot in values)]
    if (names := list(modules)) and any(name not in tables[str(kind)] for kind, name in named):
        raise UsageError(
            f"This checkpoint has parts from the module {' and '.join(names)}, and does not carry their code. Import "
            f"that first, or pass --import {names[0]} in the shell."
        )
