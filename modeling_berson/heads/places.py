"""Where in a text a sentence belongs, from its words alone.

A pair tells which of two neighbours comes first, and little of two sentences that lie far apart. This model costs a
thousandth of the backbone, so it can learn from every long document of a corpus what opens and what ends a text.
"""

import random

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ..backbones.packing import Packing
from ..configuration import BersonConfig
from ..decoders.base import Decoder
from ..hardware import fastest_dtype
from ..parts import Cursor, Examples, Sentences, Setting, Vectors, register
from .base import GUIDE_IN_TRAINING, Head, descend, is_guiding
from .placing import early_first, placing_loss

_HEADS, _LAYERS, _DROPOUT = 4, 2, 0.1
_SENTENCES_PER_BATCH, _RATE = 200, 1.5e-3


@register("places")
class PlaceHead(Head):
    """Estimates where in its text each sentence stands, and favours the early ones.

    Convolutions read the backbone's word vectors, and self-attention compares the sentences that are pooled from them.
    """

    switch = "place_size"
    gives = frozenset({"places"})
    settings = {
        "place_size": Setting(
            0,
            "The width of the place model, which estimates where in a text a sentence belongs. With 0, the model "
            "has none.",
            least=0,
        ),
        "place_weight": Setting(
            0.05,
            "The weight of the place model's estimate in a candidate's score. It is multiplied by the number of "
            "sentences in the document.",
            False,
            least=0,
        ),
        "guide_in_training": GUIDE_IN_TRAINING,
    }
    run_settings = {
        "place_epochs": Setting(None, "First train the model of --place-size alone, for this many epochs.", least=1)
    }

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        word_size, size = config.width("words"), config.place_size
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

    def forward(self, backbone: PreTrainedModel, sentences: Sentences, vectors: Vectors) -> Vectors:
        return vectors.adding(places=self.estimate(backbone.get_input_embeddings(), sentences))

    def term(self, decoder: Decoder, vectors: Vectors) -> Cursor | None:
        return early_first(vectors.places, vectors.mask, self.config.place_weight) if is_guiding(self) else None

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        return placing_loss(vectors.places, truth, vectors.mask)

    def learn(self, examples: Examples) -> None:
        if not (epochs := int(examples.options.get("place_epochs") or 0)):
            return
        table, device = examples.backbone.get_input_embeddings(), self.scorer.weight.device

        def loss(batch: tuple[Sentences, Tensor]) -> Tensor:
            sentences, truth = batch
            with torch.autocast(device.type, torch.bfloat16, enabled=fastest_dtype(device) == torch.bfloat16):
                places = self.estimate(table, sentences)
            return placing_loss(places, truth, sentences.mask.to(device)).mean()

        batches, generator = list(examples.sentences_with_orders(_SENTENCES_PER_BATCH)), random.Random(examples.seed)
        steps = [batch for _ in range(epochs) for batch in generator.sample(batches, len(batches))]
        descend(self, loss, steps, _RATE, "Learning places")

    def estimate(self, table: nn.Module, sentences: Sentences) -> Tensor:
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
