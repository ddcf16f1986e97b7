"""Long documents: each sentence is paired with a bounded number of others, its partners.

A quarter of them are arbitrary, and tell how a sentence relates to the document at large. Three eighths share the most
words with it. The rest are its neighbours in a rough order that is made from those. None of this sees the input's
order, since the sentences stand in their canonical one.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import BersonConfig, reads_pairs
from .decoders import pair_mask
from .encoders import Sentences
from .pair_encoder import PairEncoder, ReadPairs

# For a model that was trained on every pair.
_USUAL_PARTNERS = 32


def partner_limit(config: BersonConfig, asked: int | str | None) -> int | None:
    """What a call's `max_partners` comes to. None is no limit."""
    if not reads_pairs(config):
        return None
    return config.max_partners or _USUAL_PARTNERS if isinstance(asked, str) else asked


def read_among_partners(
    encoder: PairEncoder,
    backbone: nn.Module,
    sentences: Sentences,
    most: int,
    rough_order: Callable[[Tensor, Tensor, Tensor], Tensor],
    required: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Sentence vectors, relations, and the mask of the pairs that were read.

    Other pairs' relations are estimates, or zeros where the paragraph encoder has learnt to estimate them.

    Args:
        most: Partners a sentence. A document that is short enough has all its pairs read.
        rough_order: From three such results to orders [documents, sentences].
        required: [documents, sentences, sentences], pairs to read besides.
    """
    counts = sentences.mask.sum(1).tolist()
    long = {row: count for row, count in enumerate(counts) if count - 1 > most}
    met = pair_mask(sentences.mask)
    for row, count in long.items():
        met[row] = False
        gaps = _gaps(torch.arange(count))
        _pair_up(met[row], gaps.minimum(count - gaps), max(2, most // 4))
    arbitrary = met.clone()
    for row in long:
        _pair_up(met[row], -_word_overlap(sentences, row), most * 5 // 8)

    def encode(pairs: ReadPairs) -> tuple[Tensor, Tensor, Tensor]:
        vectors, relations = encoder.pool(pairs, sentences.mask)
        is_read = met.to(relations.device, copy=True)
        if encoder.config.unread_pairs == "sampled":
            relations = _fill_in(relations, is_read, arbitrary.to(relations.device))
        return vectors, relations, is_read

    pairs, earlier = encoder.read(backbone, sentences, met), met.clone()
    places = rough_order(*encode(pairs)).cpu().argsort(1)
    for row, count in long.items():
        _pair_up(met[row], _gaps(places[row, :count]), most)
    if required is not None:
        met |= required
    return encode(pairs + encoder.read(backbone, sentences, met & ~earlier))


def _gaps(places: Tensor) -> Tensor:
    return (places[:, None] - places).abs()


def _pair_up(met: Tensor, distances: Tensor, quota: int) -> None:
    """Add the closest pairs to `met`, as long as both sentences have fewer than `quota` partners."""
    pairs = torch.triu_indices(len(distances), len(distances), offset=1).T
    pairs = pairs[~met[pairs.unbind(1)]]
    partners = met.sum(1).tolist()
    cells = met.numpy()  # The same memory, and far quicker to write a cell at a time.
    for first, second in pairs[distances[pairs.unbind(1)].argsort(stable=True)].tolist():
        if partners[first] < quota and partners[second] < quota:
            cells[first, second] = cells[second, first] = True
            partners[first] += 1
            partners[second] += 1


def _word_overlap(sentences: Sentences, row: int) -> Tensor:
    """[sentences, sentences], the cosines of a document's word pieces, weighted by how rare they are in it."""
    numbers = sentences.numbers[row, sentences.mask[row]]
    start, lengths = int(sentences.starts[numbers[0]]), sentences.lengths[numbers]
    pieces, columns = sentences.ids[start : start + int(lengths.sum())].cpu().unique(return_inverse=True)
    has_piece = torch.zeros(len(numbers), len(pieces), dtype=torch.float64)
    has_piece[torch.repeat_interleave(lengths), columns] = 1
    weighted = functional.normalize(has_piece * (len(numbers) / has_piece.sum(0)).log(), dim=1)
    return weighted @ weighted.T


def _fill_in(relations: Tensor, is_read: Tensor, arbitrary: Tensor) -> Tensor:
    """An unread pair is taken for an arbitrary one, shifted by how each of its sentences tends to fare in its role.

    Zeros would be unlike anything that the decoder has seen, and would skew its means.
    """
    sampled, counts = relations * arbitrary[..., None], arbitrary.sum(2).clamp(min=1)[..., None]
    as_first, as_second = sampled.sum(2) / counts, sampled.sum(1) / counts
    typical = sampled.sum((1, 2)) / arbitrary.sum((1, 2)).clamp(min=1)[:, None]
    del sampled
    return torch.where(is_read[..., None], relations, as_first[:, :, None] + (as_second - typical[:, None])[:, None])
