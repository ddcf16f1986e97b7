"""From sentences' own vectors to what each is among the others."""

from ..parts import Part, Vectors, register


@register("none")
class ParagraphEncoder(Part):
    """Passes the vectors on as they are. A subclass gives them back with the fields that it adds."""

    slot = "paragraph_encoder_type"

    def forward(self, vectors: Vectors) -> Vectors:
        return vectors
