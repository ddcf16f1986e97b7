"""The part of a model card that any model can give of itself. `berson train` adds the facts of its run."""

import hashlib
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from huggingface_hub import ModelCard, ModelCardData
from transformers import PreTrainedModel

from ..configuration import all_settings
from ..presets import PRESETS
from ..upgrades import first_name

CARD_NAME = "README.md"
_SEAL = "<!-- Written for the weights with digest "
_CALL = 'orderer = pipeline("sentence-ordering", model='
# A string, since a template's file would not travel with a checkpoint.
_TEMPLATE = """---
{{ card_data }}
---

# {{ title }}

{{ uses or "This model puts shuffled sentences back in order." }}

```python
{% for module in modules %}import {{ module }}
{% endfor %}from modeling_berson import pipeline

{{ call }}
print(orderer(["She planted it.", "Mia found a seed."])["sentences"])
```
{% for heading, body in sections.items() %}
## {{ heading }}

{{ body }}
{% endfor %}
## The model

It is
{%- if preset %} {{ citation }}, the preset `{{ preset }}`,{% else %} a system of its own{% endif %}
{%- if changes %} with {{ changes | join(", ") }},{% endif %}
{%- if backbone %} on a backbone of type `{{ backbone }}`{% else %} with no pretrained layers{% endif %}.
It has {{ "%.1f" % (parameters / 1e6) }}M parameters in {{ dtype }}, and reads {{ length }} word pieces of a sentence.
{%- if credits %} Its parts are {{ credits | join(", ") }}.{% endif %}

{% if modules %}It does not carry the code of the parts that are imported above.
{%- else %}A whole checkpoint, unlike an adapter, also runs without `modeling_berson`. Take `pipeline` from
transformers, and pass `trust_remote_code=True`.{% endif %}

{{ seal }} -->
"""


def render_card(
    model: PreTrainedModel,
    address: str,
    sections: dict[str, str],
    *,
    title: str | None = None,
    uses: str = "",
    **metadata: Any,
) -> str:
    """Write the card of the model that is loaded by `address`, which is a Hub id or a folder's name.

    `uses` and the `sections`, by heading, are Markdown. `metadata` are the fields of `ModelCardData`.
    """
    config, name = model.config, title or address.split("/")[-1]
    preset = config.preset if config.preset in PRESETS else None
    usual = {key: setting.default for key, setting in all_settings().items()}
    for defaults in [*(part.defaults for part in config.parts()), PRESETS[preset].settings if preset else {}]:
        usual |= defaults
    own = {key for part in config.parts() for key in part.settings}
    tags = list(dict.fromkeys(["sentence-ordering", "berson", *(metadata.pop("tags", None) or [])]))
    card = ModelCard.from_template(
        ModelCardData(library_name="transformers", tags=tags, model_name=name, **metadata),
        template_str=_TEMPLATE,
        title=as_text(name),
        call=_call(address),
        preset=preset,
        citation=preset and PRESETS[preset].citation,
        changes=[f"`{key}={value}`" for key, value in config.settings().items() if key in own and value != usual[key]],
        credits=[] if preset else [f"`{part.__name__}` ({part.citation or 'uncited'})" for part in config.parts()[:3]],
        modules=getattr(config, "part_modules", []),
        backbone=isinstance(model.backbone, PreTrainedModel) and config.backbone.model_type,
        parameters=model.num_parameters(),
        dtype=str(model.dtype).removeprefix("torch."),
        length=config.max_sentence_length,
        uses=uses.strip(),
        sections=sections,
        seal=f"{_SEAL}{weights_digest(model)}",
    )
    return f"{card.content}\n"


def readdressed(card: str, address: str) -> str:
    """Make a generated card's example load the model from its new place. Any other card stays as it is."""
    return re.sub(f"(?m)^{re.escape(_CALL)}.*", lambda _: _call(address), card, count=1) if is_generated(card) else card


def is_generated(card: str) -> bool:
    return _SEAL in card


def _call(address: str) -> str:
    return f"{_CALL}{json.dumps(address, ensure_ascii=False)})"


def true_card(model: PreTrainedModel) -> str | None:
    """The card that a model came with, unless it was written for other weights."""
    if model.card and is_generated(model.card) and f"{_SEAL}{weights_digest(model)}" not in model.card:
        warnings.warn("The model's card is left out: it was written for other weights than these.", stacklevel=3)
        return None
    return model.card


def weights_digest(model: PreTrainedModel) -> str:
    """Raising half-precision weights to fp32 does not change it."""
    digest = hashlib.blake2b(digest_size=8)
    for _, weight in sorted(model.state_dict().items(), key=lambda item: first_name(item[0])):
        digest.update(weight.float().cpu().contiguous().numpy())
    return digest.hexdigest()


def as_text(text: object) -> str:
    r"""One line that Markdown shows as it is.

    >>> print(as_text("<b>1 | 2</b>\n*"))
    \<b\>1 \| 2\</b\> \*
    """
    readable = " ".join(str(text).encode(errors="replace").decode().split())
    return re.sub(r"[\\`*_\[\]<>|&#~$]|^[-+]|(?<=\d)[.)](?= )|:(?=//)", r"\\\g<0>", readable)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Cells are Markdown, or numbers."""
    cells = [[f"{cell:z.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *cells])
