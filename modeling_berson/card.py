"""The part of a model card that any model can give of itself. `berson train` adds the facts of its run."""

import hashlib
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from huggingface_hub import ModelCardData

from .configuration import preset_of

CARD_NAME = "README.md"
_SEAL = "<!-- Written for the weights with digest "
_SOURCE = "BERSON (Cui, Li and Zhang, EMNLP 2020)"
_USE = """```python
from modeling_berson import pipeline

orderer = pipeline("sentence-ordering", model=CHECKPOINT)
orderer(["So they ran inside.", "It began to rain."])
```

`CHECKPOINT` is this model's Hub id or folder. Without the package, take `pipeline` from transformers, and pass
`trust_remote_code=True`."""


def render_card(model: Any, name: str, sections: dict[str, str], uses: str = "", **metadata: Any) -> str:
    """`uses` and the `sections`, by heading, are Markdown. `metadata` are the fields of `ModelCardData`."""
    config = model.config
    slots = f"the encoder `{config.sentence_encoder_type}`, the decoder `{config.decoder_type}`"
    system = f"the preset `{preset}`" if (preset := preset_of(config)) else slots
    tags = list(dict.fromkeys(["sentence-ordering", "berson", *(metadata.pop("tags", None) or [])]))
    header = ModelCardData(library_name="transformers", tags=tags, model_name=name, **metadata).to_yaml()
    summary = (
        f"Puts shuffled sentences back in order. It is {_SOURCE} with {system} and a backbone of type "
        f"`{config.encoder_config.model_type}`: {model.num_parameters() / 1e6:.1f}M parameters in "
        f"{str(model.dtype).removeprefix('torch.')}. It reads {config.max_sentence_length} word pieces of a sentence."
    )
    sections = {"Uses": f"{uses}\n\n{_USE}".strip(), **sections}
    parts = [f"---\n{header}\n---", f"# {as_text(name)}", summary]
    parts += [f"## {heading}\n\n{body}" for heading, body in sections.items()]
    return "\n\n".join([*parts, f"{_SEAL}{weights_digest(model)} -->\n"])


def true_card(model: Any) -> str | None:
    """The card that a model came with, unless it was written for other weights."""
    if model._card and _SEAL in model._card and f"{_SEAL}{weights_digest(model)}" not in model._card:
        warnings.warn("The model's card is left out: it was written for other weights than these.", stacklevel=3)
        return None
    return model._card


def weights_digest(model: Any) -> str:
    """Raising half-precision weights to fp32 does not change it."""
    digest = hashlib.blake2b(digest_size=8)
    for _, weight in sorted(model.state_dict().items()):
        digest.update(weight.float().cpu().contiguous().numpy())
    return digest.hexdigest()


def as_text(text: Any) -> str:
    r"""One line that Markdown shows as it is.

    >>> print(as_text("<b>1 | 2</b>\n*"))
    \<b\>1 \| 2\</b\> \*
    """
    readable = " ".join(str(text).encode(errors="replace").decode().split())
    return re.sub(r"[\\`*_\[\]<>|&#~$]|^[-+]|(?<=\d)[.)](?= )|:(?=//)", r"\\\g<0>", readable)


def table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Cells are Markdown, or numbers."""
    cells = [[f"{cell:z.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *cells])
