"""The sentence encoders that run an LSTM over word vectors."""

import math

import torch
from torch import Tensor, nn

from ..backbones.packing import Packing
from ..checks import UsageError
from ..configuration import BersonConfig
from ..parts import ATTENTION_HEADS, check_heads, register
from .words import WordEncoder


@register("lstm")
class LstmEncoder(WordEncoder):
    """An LSTM's state after the last word."""

    citation = "Chen et al. (2016)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.lstm = nn.LSTM(config.word_size, config.hidden_size, batch_first=True)

    def summarise(self, words: Tensor, packing: Packing) -> Tensor:
        return _last(self.lstm(words)[0], packing)


class BothWays(nn.Module):
    """A BiLSTM layer over padded sequences. On a CPU, packed ones would lose the fused kernel."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.onwards = nn.LSTM(input_size, size // 2, batch_first=True)
        self.backwards = nn.LSTM(input_size, size // 2, batch_first=True)

    def forward(self, inputs: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        """Each direction's states, by the word that it has just read."""
        places = torch.arange(packing.longest)
        mirror = packing.send(
            torch.where(places < packing.lengths[:, None], packing.lengths[:, None] - 1 - places, places)
        )
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        return self.onwards(inputs)[0], self.backwards(inputs[rows, mirror])[0][rows, mirror]


@register("bilstm")
class BiLstmEncoder(WordEncoder):
    """The last states of two LSTMs, one from each end."""

    citation = "Cui et al. (2018)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.lstm = BothWays(config.word_size, config.hidden_size)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        if config.hidden_size % 2:
            raise UsageError(f"hidden_size is shared by two directions, so it must be even, not {config.hidden_size}.")

    def summarise(self, words: Tensor, packing: Packing) -> Tensor:
        onwards, backwards = self.lstm(words, packing)
        return torch.cat([_last(onwards, packing), backwards[:, 0]], dim=-1)


@register("attentive-bilstm")
class AttentiveEncoder(BiLstmEncoder):
    """Two layers of BiLSTM, pooled by multi-head attention with one learnt query."""

    settings = BiLstmEncoder.settings | {"num_attention_heads": ATTENTION_HEADS}
    citation = "Wang and Wan (2019)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.upper_lstm = BothWays(size, size)
        # With a constant query, its product with each head's keys is one linear map.
        self.attention = nn.Linear(size, config.num_attention_heads, bias=False)
        self.values = nn.Linear(size, size)
        self.norm = nn.LayerNorm(size)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        super().prepare(config)
        check_heads(config)

    def summarise(self, words: Tensor, packing: Packing) -> Tensor:
        states = torch.cat(self.upper_lstm(torch.cat(self.lstm(words, packing), dim=-1), packing), dim=-1)
        weights = self.attention(states).masked_fill(~packing.mask[..., None], -math.inf).softmax(1)
        values = self.values(states).unflatten(-1, (weights.shape[-1], -1))
        return self.norm((weights[..., None] * values).sum(1).flatten(1))


def _last(states: Tensor, packing: Packing) -> Tensor:
    return states[torch.arange(len(states), device=states.device), packing.send(packing.lengths - 1)]
