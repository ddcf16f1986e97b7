"""The paragraph encoder of the paper."""

import torch
from torch import Tensor, nn

from ..checks import UsageError
from ..configuration import BersonConfig
from ..parts import Setting, Vectors, register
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
        "num_paragraph_layers": Setting(2, "Self-attention layers in the paragraph encoder.", least=0),
        "num_attention_heads": Setting(8, "Heads in each of them.", least=1),
        "intermediate_size": Setting(2048, "The width of their feed-forward networks.", least=1),
        "dropout": Setting(0.1, "Dropout in them.", False, least=0),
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
        self.estimate = RelationEstimate(config.backbone.hidden_size, config.hidden_size) if is_learnt else None

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        if config.hidden_size % config.num_attention_heads:
            raise UsageError(
                f"hidden_size ({config.hidden_size}) must be a multiple of num_attention_heads "
                f"({config.num_attention_heads}). Change either."
            )
        if config.dropout > 1:
            raise UsageError(f"dropout must be from 0 to 1, not {config.dropout}.")
        if config.unread_pairs == "learnt" and not (
            config.needs("relations") and getattr(config, "max_partners", None)
        ):
            raise UsageError(
                'unread_pairs="learnt" needs a decoder that reads pairs, and training that leaves some unread. Set '
                "max_partners too, or leave it out."
            )

    def forward(self, vectors: Vectors) -> Vectors:
        # An empty document attends to its padding, since a softmax over nothing is NaN.
        states, hidden = vectors.sentences, ~vectors.mask & vectors.mask.any(1, keepdim=True)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=hidden)
        if self.estimate is not None and "compared" in vectors:
            estimated = torch.where(vectors.compared[..., None], vectors.relations, self.estimate(states))
            vectors = vectors.adding(relations=estimated)
        return vectors.adding(in_context=states)

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        """Zero. Short documents leave the estimate unused, yet other processes wait for its gradients."""
        idle = self.estimate.parameters() if self.training and self.estimate is not None else ()
        return super().loss(vectors, truth, steps) + sum(weight.flatten()[0] for weight in idle) * 0
