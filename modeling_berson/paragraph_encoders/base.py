"""From sentences' own vectors to what each is among the others."""

from ..parts import Part, Setting, Vectors, register

CLASSIFIER_SHARE = Setting(
    None,
    "The share of the run, at its start, in which only the paragraph encoder's classifiers of pairs learn.",
    least=0,
    most=0.9,
    kind=float,
)


@register("none")
class ParagraphEncoder(Part):
    """The base class of paragraph encoders, which let each sentence's vector see the rest of its document.

    This class passes the vectors on as they are. A subclass returns them with the fields that it adds.
    """

    slot = "paragraph_encoder_type"

    def forward(self, vectors: Vectors) -> Vectors:
        return vectors
