"""Backbones with no layers: a table of word vectors, or nothing at all."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from ..checks import UsageError

# Of a table's entries, which is about GloVe's.
_SPREAD = 0.4


class WordTable(nn.Module):
    def __init__(self, rows: int, size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(rows, size)

    def get_input_embeddings(self) -> nn.Module:
        return self.table

    def set_input_embeddings(self, table: nn.Embedding) -> None:
        self.table = table

    @torch.no_grad()
    def fill(self, vectors: Tensor | None) -> None:
        """From `vectors` [rows, any width], in which NaN marks a missing word. What they lack is random."""
        weight = self.table.weight.normal_(std=_SPREAD)
        if vectors is not None:
            is_known = ~vectors.isnan().any(1)
            known = vectors[is_known].float()
            if known.shape[1] > weight.shape[1]:
                known = known - known.mean(0)
                known = known @ torch.linalg.eigh(known.T @ known).eigenvectors.flip(1)[:, : weight.shape[1]]
            weight[is_known, : known.shape[1]] = known * _SPREAD / known.square().mean().sqrt().clamp(min=1e-12)
        # Or transformers would initialise it again with the model's new layers.
        vars(weight)["_is_hf_initialized"] = True


def read_glove(path: Path, tokenizer: PreTrainedTokenizerBase, rows: int) -> Tensor:
    """[rows, width], with NaN for the word pieces that are no word of the file."""
    if not path.is_file():
        raise UsageError(f"word_vectors is {str(path)!r}. Name a GloVe text file, or use `encoder` or `random`.")
    pieces: dict[str, list[int]] = {}
    for piece, number in tokenizer.get_vocab().items():
        pieces.setdefault(piece.lstrip("▁Ġ").lower(), []).append(number)
    found: dict[int, list[float]] = {}
    width = 0
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            cells = line.rstrip().replace("\t", " ").split(" ")
            # word2vec's text form opens with its two sizes.
            if cells == [""] or (number == 1 and len(cells) == 2 and all(map(str.isdecimal, cells))):
                continue
            width = width or len(cells) - 1
            try:
                values = list(map(float, cells[-width:]))
                if len(cells) <= width or not math.isfinite(sum(values)):
                    raise ValueError
            except ValueError:
                raise UsageError(
                    f"{path}, line {number} is not a word and its {width} numbers. Mend or remove it."
                ) from None
            for row in pieces.pop(" ".join(cells[:-width]).lower(), ()):
                found[row] = values
    if not found:
        raise UsageError(f"{path} has no word of this tokenizer. Name a GloVe text file in its language.")
    vectors = torch.full((rows, width), torch.nan)
    vectors[list(found)] = torch.tensor(list(found.values()))
    return vectors
