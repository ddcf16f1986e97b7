"""What a fitted ranker is saved as: plain arrays, scored by torch alone.

Each takes features [queries, items, width] and a mask, and gives scores [queries, items]. They work on the host, in
float64, to agree with the library that fitted them.
"""

from typing import ClassVar, Self

import torch
from torch import Tensor, nn

from ..parts import mean_over, pair_mask
from .pairwise import topological_scores

# Rows times trees, or times supports, that are scored at once.
_CELLS = 1 << 22
_BITS = {torch.float64: torch.int64, torch.float32: torch.int32}


class Scorer(nn.Module):
    """Its numbers are kept as their bits, in integers, which no `dtype` of a model can round."""

    types: ClassVar[dict[str, torch.dtype]]

    def __init__(self, **arrays: object) -> None:
        super().__init__()
        for name, dtype in self.types.items():
            array = torch.as_tensor(arrays[name], dtype=dtype).contiguous().clone()
            self.register_buffer(name, array.view(_BITS.get(dtype, dtype)))

    @classmethod
    def shapes(cls, size: int, width: int) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(cls.types, (size,))

    @classmethod
    def empty(cls, size: int, width: int) -> Self:
        """To load into. Until then all its scores are zero."""
        return cls(**{name: torch.zeros(shape) for name, shape in cls.shapes(size, width).items()})

    @property
    def size(self) -> int:
        return len(next(self.buffers()))

    def arrays(self) -> list[Tensor]:
        return [self.get_buffer(name).cpu().view(dtype) for name, dtype in self.types.items()]

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        # The learners were given float32.
        return self.score(features.detach().cpu().float().double(), mask.cpu())

    def score(self, features: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError


class Linear(Scorer):
    types = {"weights": torch.float64}

    @classmethod
    def shapes(cls, size: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (width,)}

    def score(self, features: Tensor, mask: Tensor) -> Tensor:
        return features @ self.arrays()[0]


class Trees(Scorer):
    """The nodes of all trees. An item goes left if its feature is at most the threshold, and a leaf leads to itself.

    `roots` is 0 but at a tree's root, where it is 1 + the output that the tree adds to. With several outputs, they are
    the logits of the grades from 0 up, and the score is the expected grade. A grade with no tree has no chance.
    """

    types = {
        "features": torch.int32,
        "thresholds": torch.float64,
        "left": torch.int32,
        "right": torch.int32,
        "values": torch.float64,
        "roots": torch.int32,
    }

    def score(self, features: Tensor, mask: Tensor) -> Tensor:
        columns, thresholds, left, right, values, roots = self.arrays()
        starts = roots.nonzero()[:, 0]
        grades, outputs = (roots[starts].long() - 1).unique(return_inverse=True)
        found = []
        for rows in features[mask].split(max(1, _CELLS // max(1, len(starts)))):
            nodes, earlier = starts.expand(len(rows), -1), None
            # A damaged file could hold a cycle.
            for _ in range(self.size):
                goes_left = rows.gather(1, columns[nodes].long()) <= thresholds[nodes]
                nodes, earlier = torch.where(goes_left, left[nodes], right[nodes]).long(), nodes
                if nodes.equal(earlier):
                    break
            sums = rows.new_zeros(len(rows), len(grades)).index_add(1, outputs, values[nodes])
            found.append(sums.softmax(1) @ grades.double() if len(grades) > 1 else sums.sum(1))
        return features.new_zeros(mask.shape).masked_scatter(mask, torch.cat(found))


class Kernel(Scorer):
    """Σ coefficient × exp(−γ |x − support|²) × exp(−γ′ |mean x − its query's|²), with γ and γ′ in `gammas`."""

    types = {
        "coefficients": torch.float64,
        "supports": torch.float32,
        "queries": torch.float32,
        "gammas": torch.float64,
    }

    @classmethod
    def shapes(cls, size: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"coefficients": (size,), "supports": (size, width), "queries": (size, width), "gammas": (2,)}

    def score(self, features: Tensor, mask: Tensor) -> Tensor:
        coefficients, supports, queries, gammas = (array.double() for array in self.arrays())
        weights = coefficients * gaussian(mean_over(features, mask).float().double(), queries, gammas[1])
        owners, step = mask.nonzero()[:, 0], max(1, _CELLS // max(1, self.size))
        chunks = zip(features[mask].split(step), owners.split(step), strict=True)
        found = [(gaussian(rows, supports, gammas[0]) * weights[own]).sum(1) for rows, own in chunks]
        return features.new_zeros(mask.shape).masked_scatter(mask, torch.cat(found))


def gaussian(rows: Tensor, others: Tensor, gamma: Tensor | float) -> Tensor:
    return (-gamma * (rows.square().sum(1, keepdim=True) + others.square().sum(1) - 2 * rows @ others.T)).exp()


class Comparator(Scorer):
    """CmpNN. Each hidden unit has a twin that reads the pair the other way round, so swapping swaps the outputs."""

    types = dict.fromkeys(["biases", "first", "second", "outputs"], torch.float64)

    @classmethod
    def shapes(cls, size: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"biases": (size,), "first": (size, width), "second": (size, width), "outputs": (2, size)}

    def odds(self, features: Tensor, mask: Tensor) -> Tensor:
        """[queries, i, j], the log-odds that i comes first."""
        features = features.detach().cpu().float().double()
        logits = compare(features[:, :, None], features[:, None], *self.arrays())
        return (logits[..., 0] - logits[..., 1]) / 2 * pair_mask(mask.cpu())

    def score(self, features: Tensor, mask: Tensor) -> Tensor:
        return topological_scores(self.odds(features, mask), mask).double()


def compare(one: Tensor, other: Tensor, biases: Tensor, first: Tensor, second: Tensor, outputs: Tensor) -> Tensor:
    """[..., 2]: the logits that `one` comes first, and that `other` does."""
    units = torch.tanh(one @ first.T + other @ second.T + biases)
    twins = torch.tanh(other @ first.T + one @ second.T + biases)
    return units @ outputs.T + twins @ outputs.flip(0).T
