"""Where in a text a sentence belongs, from its words alone.

A pair tells which of two neighbours comes first, and little of two sentences that lie far apart. This model costs a
thousandth of the backbone, so it can learn from every long document of a corpus what opens and what ends a text.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..backbones.packing import Packing
from ..parts import Sentences

_HEADS, _LAYERS, _DROPOUT = 4, 2, 0.1


class PlaceEstimate(nn.Module):
    """Convolutions over the backbone's word vectors, their maximum and mean, and self-attention among the sentences."""

    def __init__(self, word_size: int, size: int) -> None:
        super().__init__()
        width = _HEADS * -(-size // _HEADS)
        self.word_norm = nn.LayerNorm(word_size)
        self.phrases = nn.Linear(3 * word_size, 3 * width)
        self.summary = nn.Linear(6 * width, width)
        self.opening = nn.Linear(3 * width, width, bias=False)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, _HEADS, 2 * width, _DROPOUT, batch_first=True, norm_first=True)
            for _ in range(_LAYERS)
        )
        self.scorer = nn.Linear(width, 1, bias=False)

    def forward(self, table: nn.Module, sentences: Sentences) -> Tensor:
        """[documents, sentences]. The difference of two scores is the log-odds that the first sentence precedes."""
        device = sentences.ids.device
        mask = sentences.mask.to(device)
        scores = torch.zeros(mask.shape, device=device)
        if not sentences.mask.any():
            return scores
        packing = Packing(sentences.lengths, device)
        words = self.word_norm(table(sentences.ids).detach().to(self.scorer.weight.dtype))
        words = functional.dropout(words, _DROPOUT, self.training)
        # Every sentence stands between [CLS] and [SEP], so a window at its edge sees no word of another.
        phrases = functional.relu(self.phrases(torch.cat([words.roll(1, 0), words, words.roll(-1, 0)], dim=-1)))
        phrases = packing.pad(phrases)
        pooled = torch.cat([phrases.max(1).values, phrases.sum(1) / packing.send(packing.lengths)[:, None]], dim=-1)
        found = self.summary(functional.dropout(pooled, _DROPOUT, self.training)) + self.opening(phrases[:, 1])
        states = found.new_zeros(*mask.shape, found.shape[-1]).index_put((mask,), found)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask & mask.any(1, keepdim=True))
        return self.scorer(states)[..., 0].float()
