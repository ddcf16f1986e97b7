"""The sentence encoder that reads one sentence at a time."""

import torch
from torch import Tensor

from ..backbones.packing import Packing, spans
from ..backbones.readers import Reader
from ..parts import Sentences, register
from .linear import LinearEncoder


@register("single")
class SingleEncoder(LinearEncoder):
    """Each sentence alone, and its [CLS] state."""

    citation = "Kumar et al. (2020)"

    def read(self, reader: Reader, sentences: Sentences) -> Tensor:
        def read(members: Tensor, _: Packing, packing: Packing) -> Tensor:
            inputs = sentences.ids[packing.send(spans(sentences.starts[members], packing.lengths))]
            states = reader.read(inputs, torch.zeros_like(inputs), packing.send(packing.offsets), packing)
            return states[packing.send(packing.starts)]

        return self.map_groups(read, torch.ones_like(sentences.lengths), sentences.lengths, sentences.ids.device)
