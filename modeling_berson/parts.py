"""What a system is made of: parts, what they hand to each other, and the registry that finds them by name."""

from collections.abc import Callable, Collection, ItemsView, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import torch
from torch import Tensor, nn

from .checks import UsageError, UsageTypeError, check_choice

if TYPE_CHECKING:
    from .configuration import BersonConfig

Value = bool | int | float | str | None
# A text passes through these in turn. Each is the config's key for the name of a part.
SLOTS = ("sentence_encoder_type", "paragraph_encoder_type", "decoder_type")
# A model has each part of these kinds that says it `is_used`.
ADDITIONS = ("reading", "head")
PARTS: dict[str, dict[str, type["Part"]]] = {slot: {} for slot in (*SLOTS, "ranking_loss", *ADDITIONS)}
# By model type, the subclass of `Reader` that runs such a backbone.
BACKBONES: dict[str, Any] = {}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}
_Part = TypeVar("_Part", bound=type["Part"])


@dataclass(frozen=True)
class Setting:
    """A key of the config, which is also a flag of `berson train`.

    Args:
        default: The default value, whose type is the setting's. With None, the type is `kind`, or else `int`.
        help: One or two sentences, for `--help` and the reference.
        shapes_weights: Whether trained weights depend on it, so that it cannot change in fine-tuning.
        least: The minimum value.
        most: The maximum value.
        choices: The only strings that are allowed.
        kind: The setting's type, if its default is None.
    """

    default: Value
    help: str
    shapes_weights: bool = True
    _: KW_ONLY
    least: float | None = None
    most: float | None = None
    choices: Collection[str] = ()
    kind: type | None = None

    @property
    def value_type(self) -> type:
        return self.kind or (int if self.default is None else type(self.default))

    def check(self, name: str, value: Value) -> None:
        if value is None and self.default is None:
            return
        kinds = (int, float) if self.value_type is float else self.value_type
        if not isinstance(value, kinds) or isinstance(value, bool) != (self.value_type is bool):
            raise UsageTypeError(f"{name} must be {_KINDS[self.value_type]}, not {value!r}.")
        if self.choices:
            check_choice(name, value, self.choices)
        if self.least is not None and isinstance(value, int | float) and not value >= self.least:
            raise UsageError(f"{name} must be at least {self.least}, not {value}.")
        if self.most is not None and isinstance(value, int | float) and value > self.most:
            raise UsageError(f"{name} must be from {self.least or 0} to {self.most}, not {value}.")


class Part(nn.Module):
    """It fills one slot of a model, and is built as `Part(config)`.

    Attributes:
        needs: The fields of `Vectors` that it reads.
        prefers: The fields that it reads if a part before it can give them.
        gives: The fields that it can fill. It builds no layers for one unless `config.needs` it.
        settings: Its own keys of the config.
        run_settings: Flags of `berson train` for its `learn`, `pace` and `finish`. They are not saved with the model.
        defaults: The values that other parts' settings take in a model with this part, unless they are given.
        citation: Whose idea it is, for model cards and the reference.
        learns_alone: Whether a step of training now heeds no other part's loss. Its `pace` sets this.
    """

    slot: ClassVar[str]
    needs: ClassVar[Collection[str]] = frozenset()
    gives: ClassVar[Collection[str]] = frozenset()
    prefers: ClassVar[Collection[str]] = frozenset()
    settings: ClassVar[dict[str, Setting]] = {}
    run_settings: ClassVar[dict[str, Setting]] = {}
    defaults: ClassVar[dict[str, Value]] = {}
    citation: ClassVar[str] = ""
    learns_alone = False

    def __init__(self, config: "BersonConfig") -> None:
        super().__init__()
        self.config = config

    @classmethod
    def prepare(cls, config: "BersonConfig") -> None:
        """Fill in the settings whose defaults depend on others, and refuse those that do not go together."""

    @classmethod
    def widths(cls, config: "BersonConfig") -> dict[str, int]:
        """Of the fields that it gives and that are not `hidden_size` wide, for `config.width`."""
        return {}

    def learn(self, examples: "Examples") -> None:
        """Fit what no gradient reaches, such as counts or trees. `berson train` calls this before its first step."""

    def pace(self, progress: float, options: Mapping[str, Value]) -> None:
        """Enter the stage of training that is due. `berson train` calls this before each step.

        Args:
            progress: The share of the run that is done, from 0 to 1.
            options: The values that were given for the parts' `run_settings`.
        """

    def finish(self, examples: "Examples") -> None:
        """Fit what depends on the trained weights. `berson train` calls this after its last step."""

    def outdate(self) -> None:
        """Give up what `finish` has fitted. The model calls this at every step of training."""

    def loss(self, vectors: "Vectors", truth: Tensor, steps: Tensor) -> Tensor:
        """This part's term of each document's loss. The model sums the terms.

        Args:
            truth: [documents, sentences], the true orders, which go on over the padding.
            steps: [documents, steps, sentences], the log-probability of coming next at each step along them.
        """
        return steps.new_zeros(len(steps))


class Addition(Part):
    """A part that fills no slot. It joins any model that it fits, and whose settings ask for it."""

    @classmethod
    def fits(cls, parts: Sequence[type[Part]]) -> bool:
        """Say whether it can work with these parts, which fill the three slots."""
        return set(cls.needs) <= {"mask", *(field for part in parts for field in part.gives)}

    @classmethod
    def is_named(cls, values: Mapping[str, object], parts: Sequence[type[Part]]) -> bool:
        """Say whether a config with these values and parts has its settings, even if they turn it off."""
        return cls.is_used(values, parts)

    @classmethod
    def is_used(cls, values: Mapping[str, object], parts: Sequence[type[Part]]) -> bool:
        return cls.fits(parts)


def register(name: str) -> Callable[[_Part], _Part]:
    """A class decorator that makes a part known under `name`. Its base class says which slot it fills."""

    def add(part: _Part) -> _Part:
        if not (isinstance(part, type) and issubclass(part, Part) and hasattr(part, "slot")):
            raise UsageTypeError(
                f"{part!r} must subclass SentenceEncoder, ParagraphEncoder, Decoder, Head or RankingLoss."
            )
        enter(PARTS[part.slot], part.slot, name, part)
        return part

    if not isinstance(name, str):
        raise UsageTypeError('Give the part a name: @register("my-part").')
    return add


def enter(table: dict[str, Any], kind: str, name: str, new: type) -> None:
    """Put a class in one of the registry's tables, unless another has its name."""
    known = table.get(name, new)
    # A notebook's cell may be run twice.
    if (known.__module__, known.__qualname__) != (new.__module__, new.__qualname__):
        raise UsageError(f"The {kind} {name!r} is taken, by {known.__qualname__}. Choose another name.")
    table[name] = new


def is_built_in(part: type) -> bool:
    return part.__module__.startswith(f"{__package__}.")


@dataclass
class Sentences:
    """A batch's sentences without padding, document after document. Only `ids` and `separator` are on the device."""

    ids: Tensor  # [tokens], each sentence as [CLS] words [SEP]
    lengths: Tensor  # [sentences in the batch]
    mask: Tensor  # [documents, sentences], where they stand
    separator: Tensor  # [0 or 1], what the backbone expects before a pair's second sentence
    dtype: torch.dtype = torch.float32  # of the vectors that are made of them

    @property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @property
    def numbers(self) -> Tensor:
        """[documents, sentences], each one's index in `lengths`."""
        return self.mask.flatten().cumsum(0).view_as(self.mask) - 1


class Vectors:
    """What is known of a batch of documents so far, as attributes. Read only the fields that your part `needs`.

    Sentences stand in an order that depends on their text alone, with padding last. A part may give fields of its own.

    Attributes:
        mask: [documents, sentences], false for padding.
        sentences: [documents, sentences, hidden], x_i.
        relations: [documents, i, j, backbone width], C_ij.
        compared: [documents, i, j], the pairs that were read. It is absent if all were.
        embeddings: [documents, sentences, backbone width], the sentence vectors before any layer of ours.
        pair_views, pair_ends: [documents, pairs, 3, backbone width] and [documents, pairs, 2], for the pairs that were
            read: C_ij, then s_i and s_j as that pair sees them; and the numbers i and j, padded with -100.
        in_context: [documents, sentences, hidden], the paragraph encoder's output.
        start, keys: [documents, 2, hidden] and [documents, sentences, hidden]. If they are given, a pointer starts
            from this state and cell, and points at these in place of x_i.
        entities: [documents, sentences, mentions, 3], from the processor: a hash of each one's lemma, its kind, and
            its first word piece. `entity_words` has those pieces' vectors.
    """

    # This is no dict, whose method `keys` would hide the field of that name.
    def __init__(self, fields: Mapping[str, Tensor] | None = None, /, **named: Tensor) -> None:
        self._fields = {**(fields or {}), **named}

    def __getattr__(self, field: str) -> Tensor:
        if field not in vars(self).get("_fields", ()):
            raise AttributeError(f"These vectors have no {field!r}. Name it in the `needs` of the part that reads it.")
        return self._fields[field]

    def __getitem__(self, field: str) -> Tensor:
        return self._fields[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def get(self, field: str, default: Any = None) -> Any:
        return self._fields.get(field, default)

    def items(self) -> ItemsView[str, Tensor]:
        return self._fields.items()

    def adding(self, **fields: Tensor) -> "Vectors":
        return Vectors(self._fields, **fields)

    @property
    def padding(self) -> Tensor:
        """What attention must not read. An empty document reads its padding, since a softmax over nothing is NaN."""
        return ~self.mask & self.mask.any(1, keepdim=True)

    @property
    def pair_mask(self) -> Tensor:
        return pair_mask(self.mask)


class Examples(Protocol):
    """A run's documents, for a part's `learn` and `finish`.

    Attributes:
        seed: The run's seed.
        domains: The training documents of each domain, in their true order.
        options: The values that were given for the parts' `run_settings`.
    """

    seed: int
    domains: dict[str, list[list[str]]]
    options: Mapping[str, Value]

    @property
    def backbone(self) -> Any:
        """The backbone of the model that is being trained."""

    def sentences(self) -> Iterator[Sentences]:
        """Give the tokens of the training documents, in batches."""

    def sentences_with_orders(self, batch_size: int) -> Iterator[tuple[Sentences, Tensor]]:
        """Give the same in batches of at most this many sentences, each with its true orders [documents, sentences]."""

    def vectors(self, *, held_out: bool = False) -> Iterator[tuple[Vectors, Tensor]]:
        """Give what the decoder is given of the training documents, or of the validation ones, and the true orders."""

    def read(self, texts: list[list[str]]) -> Iterator[tuple[Sentences, Vectors, Tensor]]:
        """Give the tokens, the vectors and the order of each of these texts, from the model as it stands."""

    def fit_ranker(self, learner: str) -> tuple[Any, float]:
        """Fit one of the learners of `list_rankers` on `vectors`, and give its scorer and the scale of its scores."""


class Cursor(Protocol):
    """A decoder part of the way through some partial orders, or beams, of each document. It starts with one."""

    def next_logits(self, unplaced: Tensor) -> Tensor:
        """Scores [documents, beams, sentences] for coming next. Only those of `unplaced`, a mask alike, count."""

    def advance(self, parents: Tensor, choices: Tensor) -> None:
        """Make the new beams: beam `parents[d, b]` followed by sentence `choices[d, b]`."""


def pair_mask(mask: Tensor) -> Tensor:
    """Eq. 1: [documents, sentences, sentences], true for every ordered pair of different sentences."""
    return mask[:, :, None] & mask[:, None, :] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)


def mean_over(vectors: Tensor, mask: Tensor) -> Tensor:
    """Of [documents, items, width], the mean [documents, width] under a mask, and zeros where that has nothing."""
    weights = mask[..., None]
    return (vectors * weights).sum(1) / weights.sum(1).clamp(min=1)


def reading_order(mask: Tensor, *, is_training: bool) -> Tensor:
    """[documents, sentences], for a part that reads in turn: the canonical order, or in training a fresh shuffle."""
    numbers = torch.arange(mask.shape[1], device=mask.device).expand_as(mask)
    if not is_training:
        return numbers
    return torch.rand(mask.shape, device=mask.device).where(mask, numbers + 1).argsort(1)


def whole_numbers(name: str, text: str) -> list[int]:
    """Of a setting that lists them, as in "3,4,5"."""
    cells = [cell.strip() for cell in text.split(",")]
    if not all(cell.isdecimal() and int(cell) > 0 for cell in cells):
        raise UsageError(f'{name} must list whole numbers above 0, as in "3,4,5", not {text!r}.')
    return list(map(int, cells))


# Several parts declare these.
DROPOUT = Setting(0.1, "The dropout rate of the layers above the backbone.", False, least=0, most=1)
ATTENTION_HEADS = Setting(8, "The number of heads in each attention layer above the backbone.", least=1)
PARAGRAPH_LAYERS = Setting(2, "The number of self-attention layers in the paragraph encoder.", least=0)
FITTED_SIZE = Setting(
    0,
    "The size of the table that holds what was fitted without a gradient, such as trees or counts. Training sets it.",
    least=0,
)


def check_heads(config: "BersonConfig") -> None:
    if config.hidden_size % config.num_attention_heads:
        raise UsageError(
            f"hidden_size ({config.hidden_size}) must be a multiple of num_attention_heads "
            f"({config.num_attention_heads}). Change either."
        )
