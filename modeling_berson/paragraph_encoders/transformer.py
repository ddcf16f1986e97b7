"""The paragraph encoder of the paper."""

import torch
from torch import Tensor, nn

from ..checks import UsageError
from ..configuration import BersonConfig
from ..parts import ATTENTION_HEADS, DROPOUT, PARAGRAPH_LAYERS, Setting, Vectors, check_heads, register
from .base import ParagraphEncoder


class RelationEstimate(nn.Module):
    """C_ij from the two sentences' vectors in their context, which come to say where in the text each belongs."""

    def __init__(self, backbone_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(3 * hidden_size, backbone_size)

    @staticmethod
    def features(in_context: Tensor) -> Tensor:
        first, second = torch.broadcast_tensors(in_context[:, :, None], in_context[:, None])
        return torch.cat([first, second, first * second], dim=-1)

    def forward(self, in_context: Tensor) -> Tensor:
        return self.projection(self.features(in_context))


@register("transformer")
class TransformerEncoder(ParagraphEncoder):
    """Section 2.3, Eqs. 5 and 6: self-attention among the sentences, with no positions."""

    needs = frozenset({"sentences"})
    gives = frozenset({"in_context"})
    settings = {
        "num_paragraph_layers": PARAGRAPH_LAYERS,
        "num_attention_heads": ATTENTION_HEADS,
        "intermediate_size": Setting(2048, "The width of a transformer's feed-forward networks.", least=1),
        "dropout": DROPOUT,
        "unread_pairs": Setting(
            "sampled",
            "What stands for a pair that was not read: a mean over arbitrary pairs, or a prediction from the context.",
            choices=["sampled", "learnt"],
        ),
    }
    citation = "Cui et al. (2020)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        sizes = config.hidden_size, config.num_attention_heads, config.intermediate_size
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, config.dropout, batch_first=True)
            for _ in range(config.num_paragraph_layers)
        )
        is_learnt = config.unread_pairs == "learnt"
        self.estimate = RelationEstimate(config.width("relations"), config.hidden_size) if is_learnt else None

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        check_heads(config)
        if config.unread_pairs == "learnt" and not (
            config.needs("relations") and getattr(config, "max_partners", None)
        ):
            raise UsageError(
                'unread_pairs="learnt" needs a decoder that reads pairs, and training that leaves some unread. Set '
                "max_partners too, or leave it out."
            )

    def forward(self, vectors: Vectors) -> Vectors:
        states = vectors.sentences
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=vectors.padding)
        if self.estimate is not None and "compared" in vectors:
            estimated = torch.where(vectors.compared[..., None], vectors.relations, self.estimate(states))
            vectors = vectors.adding(relations=estimated)
        return vectors.adding(in_context=states)

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        """Zero. Short documents leave the estimate unused, yet other processes wait for its gradients."""
        idle = self.estimate.parameters() if self.training and self.estimate is not None else ()
        return super().loss(vectors, truth, steps) + sum(weight.flatten()[0] for weight in idle) * 0
