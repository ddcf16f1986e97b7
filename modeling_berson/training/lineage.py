"""What was done to a model's weights before a run, as the card of its starting checkpoint tells it."""

import re
from dataclasses import dataclass, field

from ..bundled import locate
from ..persistence.card import as_text, is_generated
from ..persistence.loading import load_card, public_name

STAGES, DATA = "Lineage", "Training data"


@dataclass
class Lineage:
    """The earlier stages of a model, in Markdown.

    Attributes:
        stages: A sentence or two for each, from the pretrained backbone onwards.
        credits: The name and the credit of each source that they learnt from.
    """

    stages: list[str]
    credits: list[tuple[str, str]] = field(default_factory=list)


def inherited(start: str) -> Lineage:
    """Give the lineage of a backbone or checkpoint. A card that this package did not write is only referred to."""
    name = start if locate(start) != start else public_name(start)
    origin = f"The weights began as those of {as_text(name)}, whose own data, credits and licence also apply."
    card = load_card(locate(start)) or ""
    if not is_generated(card):
        return Lineage([origin])
    stages = re.findall(r"(?m)^\d+\. (.+)", _section(card, STAGES))
    credits = re.findall(r"(?m)^\| (.+?) \| \d+ \| \d* \| (.*) \|$", _section(card, DATA))
    return Lineage(stages or [origin], credits)


def _section(card: str, heading: str) -> str:
    return card.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
