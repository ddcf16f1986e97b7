"""Self-attention alone, with no feed-forward layers and no positions."""

from torch import nn
from torch.nn import functional

from ..configuration import BersonConfig
from ..parts import ATTENTION_HEADS, DROPOUT, PARAGRAPH_LAYERS, Vectors, check_heads, register
from .base import ParagraphEncoder


@register("attention")
class AttentionEncoder(ParagraphEncoder):
    """Blocks of self-attention and a norm, without feed-forward layers."""

    needs = frozenset({"sentences"})
    gives = frozenset({"in_context"})
    settings = {"num_paragraph_layers": PARAGRAPH_LAYERS, "num_attention_heads": ATTENTION_HEADS, "dropout": DROPOUT}
    citation = "Wang and Wan (2019)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        size, depths = config.hidden_size, range(config.num_paragraph_layers)
        self.layers = nn.ModuleList(
            nn.MultiheadAttention(size, config.num_attention_heads, batch_first=True) for _ in depths
        )
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in depths)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        check_heads(config)

    def forward(self, vectors: Vectors) -> Vectors:
        states = vectors.sentences
        for attend, norm in zip(self.layers, self.norms, strict=True):
            update = attend(states, states, states, key_padding_mask=vectors.padding, need_weights=False)[0]
            states = norm(states + functional.dropout(update, self.config.dropout, self.training))
        return vectors.adding(in_context=states)
