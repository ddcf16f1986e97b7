"""Fits the layers that let a trained model read fewer pairs, by ridge regression on what it gives when it reads all."""

from typing import cast

import torch
from torch import Tensor
from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase

from ..inference.runtime import Runtime
from ..inputs.batching import batches
from ..modeling import BersonForSentenceOrdering
from ..parts import pair_mask
from ..sentence_encoders import PairEncoder

# A longer document's pairs would be many, and much alike.
_MAX_SENTENCES = 8
# As multiples of the features' mean variance.
_PENALTIES = (1e-3, 1e-2, 1e-1, 1.0, 10.0)


@torch.no_grad()
def fit_new_layers(
    model: BersonForSentenceOrdering,
    tokenizer: PreTrainedTokenizerBase,
    documents: list[list[str]],
    device: torch.device,
) -> None:
    reversal, estimate = (
        model.get_submodule("sparse.reversal"),
        model.get_submodule("sparse.estimate"),
    )
    runtime = Runtime(model, tokenizer, device)
    tuned = runtime.model
    encoder = cast(PairEncoder, tuned.sentence_encoder)
    forwards, backwards, contexts = [], [], []
    for batch in batches(document[:_MAX_SENTENCES] for document in tqdm(documents, "Converting", unit="document")):
        sentences = tuned.canonical_sentences(**runtime.tokenize(batch))
        pairs = encoder.read(tuned.backbone, sentences, pair_mask(sentences.mask).nonzero())
        rows, firsts, seconds = pairs.where.T
        forwards.append(pairs.vectors)
        backwards.append(pairs.vectors[((rows * _MAX_SENTENCES + seconds) * _MAX_SENTENCES + firsts).argsort()])
        in_context = tuned.paragraph_encoder(encoder.pool(pairs, sentences.mask)).in_context
        contexts.append(estimate.features(in_context)[rows, firsts, seconds])
    read = torch.cat(forwards)
    reversal.imitate(*_fit(read.flatten(1), (torch.cat(backwards) - reversal.swap(read)).flatten(1)), read)
    weight, bias = _fit(torch.cat(contexts), read[:, 0])
    estimate.projection.load_state_dict({"weight": weight, "bias": bias})


def _fit(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Give a linear layer's weight and bias. The penalty is the one that best predicts the last tenth of the rows."""
    inputs, targets, cut = inputs.cpu().double(), targets.cpu().double(), max(1, len(inputs) * 9 // 10)

    def held_out_error(penalty: float) -> float:
        weight, bias = _ridge(inputs[:cut], targets[:cut], penalty)
        return float((inputs[cut:] @ weight + bias - targets[cut:]).square().sum())

    weight, bias = _ridge(inputs, targets, min(_PENALTIES, key=held_out_error))
    return weight.T, bias


def _ridge(inputs: Tensor, targets: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    centred = inputs - inputs.mean(0)
    moments = centred.T @ centred
    moments.diagonal().add_(penalty * moments.diagonal().mean().clamp(min=1e-12))
    weight = torch.linalg.solve(moments, centred.T @ targets)
    return weight, targets.mean(0) - inputs.mean(0) @ weight
