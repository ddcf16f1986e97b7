"""Graph networks over which sentences closely follow which."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configuration import BersonConfig
from ..losses.orders import balanced_loss, gaps
from ..parts import Setting, Value, Vectors, register, whole_numbers
from .base import CLASSIFIER_SHARE, ParagraphEncoder

# Of the graph networks in turn. Any further one is as deep as the last.
_DEPTHS = (2, 3, 5)


class SentenceBatchNorm(nn.BatchNorm1d):
    """Batch norm over a batch's sentences [sentences, width], which may be too few to have a variance."""

    def forward(self, sentences: Tensor) -> Tensor:
        if self.training and len(sentences) > 1:
            return super().forward(sentences)
        # Unlike the weights, these stay in the type that the checkpoint was loaded in.
        mean, variance = (self.get_buffer(name).to(sentences) for name in ("running_mean", "running_var"))
        return functional.batch_norm(sentences, mean, variance, self.weight, self.bias)


_NORMS = {"layer": nn.LayerNorm, "batch": SentenceBatchNorm}


class IsomorphismNetwork(nn.Module):
    """Repeats x ← ReLU(norm(W(x + A x))), and projects all its layers joined."""

    def __init__(self, size: int, depth: int, norm: str) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(size, size), _NORMS[norm](size), nn.ReLU()) for _ in range(depth)
        )
        self.output = nn.Linear((depth + 1) * size, size)

    def forward(self, nodes: Tensor, adjacency: Tensor, mask: Tensor) -> Tensor:
        found = [nodes]
        for layer in self.layers:
            # Padding must not count in a norm's statistics.
            summed = (found[-1] + adjacency @ found[-1])[mask]
            found.append(torch.zeros_like(nodes).index_put((mask,), layer(summed)))
        return self.output(torch.cat(found, dim=-1))


@register("constraint-graphs")
class ConstraintGraphEncoder(ParagraphEncoder):
    """For each window, a classifier says whether j follows i within it, and a graph network reads those verdicts."""

    needs = frozenset({"sentences", "relations"})
    gives = frozenset({"in_context"})
    settings = {
        "windows": Setting(
            "5,8,15",
            "One window for each constraint graph, separated by commas. A graph links sentence i to j if j "
            "follows i by fewer places than its window.",
        ),
        "graph_norm": Setting(
            "layer",
            "The norm in the constraint graphs' layers. Layer norm erases how many successors a sentence has, and "
            "batch norm keeps that.",
            choices=_NORMS,
        ),
    }
    run_settings = {"classifier_share": CLASSIFIER_SHARE}
    citation = "Zhu et al. (2021)"

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.windows = whole_numbers("windows", config.windows)
        depths = [_DEPTHS[min(number, len(_DEPTHS) - 1)] for number in range(len(self.windows))]
        self.classifiers = nn.Linear(config.width("relations"), len(depths))
        self.networks = nn.ModuleList(
            IsomorphismNetwork(config.hidden_size, depth, config.graph_norm) for depth in depths
        )
        self.output = nn.Linear(len(depths) * config.hidden_size, config.hidden_size)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        whole_numbers("windows", config.windows)

    def pace(self, progress: float, options: Mapping[str, Value]) -> None:
        self.learns_alone = progress < float(options.get("classifier_share") or 0)

    def adjacency(self, vectors: Vectors) -> Tensor:
        """[graphs, documents, i, j]: the probabilities, in each pair's stronger direction only."""
        chances = self.classifiers(vectors.relations).detach().sigmoid().movedim(-1, 0) * vectors.pair_mask
        return chances * (chances >= chances.mT)

    def forward(self, vectors: Vectors) -> Vectors:
        pairs = zip(self.networks, self.adjacency(vectors), strict=True)
        joined = torch.cat(
            [network(vectors.sentences, adjacency, vectors.mask) for network, adjacency in pairs], dim=-1
        )
        return vectors.adding(in_context=self.output(functional.relu(joined)))

    def labels(self, truth: Tensor) -> list[Tensor]:
        return [(gaps(truth) > 0) & (gaps(truth) < window) for window in self.windows]

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        pairs = zip(self.classifiers(vectors.relations).unbind(-1), self.labels(truth), strict=True)
        return torch.stack([balanced_loss(odds, labels, vectors.pair_mask) for odds, labels in pairs]).mean(0)
