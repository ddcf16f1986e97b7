"""The paragraph encoders that are recurrent networks over a graph of sentences and their entities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..backbones.grids import ENTITY_TAGGER, entity_grid, record_tagger
from ..configuration import BersonConfig
from ..inputs.entities import ABSENT, SUBJECT
from ..losses.base import NEVER, mean_where, noise
from ..parts import Setting, Value, Vectors, mean_over, register
from .base import CLASSIFIER_SHARE, ParagraphEncoder

_ROLE_SIZE = 50
# Between these, a link's direction counts as unknown.
_UNSURE = (0.2, 0.8)
_MAX_ROUNDS = 10


@dataclass
class Graph:
    sentences: Tensor  # [documents, sentences, hidden], x_i
    mask: Tensor  # [documents, sentences]
    links: Tensor  # [documents, i, j], the weight with which j reads i
    words: Tensor  # [documents, entities, word size]
    roles: Tensor  # [documents, sentences, entities], ABSENT where there is no link
    precedes: Tensor | None = None  # [documents, i, j], the chance that i comes first, for a gate


class GatedSum(nn.Module):
    """What a node reads of its neighbours of the other kind: each one's [state; role], through a gate."""

    def __init__(self, own_size: int, other_size: int) -> None:
        super().__init__()
        size = other_size + _ROLE_SIZE
        self.own, self.other = nn.Linear(own_size, size), nn.Linear(size, size, bias=False)

    def forward(self, own: Tensor, others: Tensor, roles: Tensor, links: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        """`links` are indices of documents, own nodes and other nodes, and `roles` [links, role size] theirs."""
        rows, mine, theirs = links
        messages = torch.cat([others[rows, theirs], roles], dim=-1)
        gated = messages * torch.sigmoid(self.own(own[rows, mine]) + self.other(messages))
        return gated.new_zeros(*own.shape[:2], gated.shape[-1]).index_put((rows, mine), gated, accumulate=True)


class DirectionGate(nn.Module):
    """What a sentence reads of its neighbours, through a gate that knows which comes first, and how surely."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.ends = nn.Linear(size, 2 * size)
        self.direction, self.tenth = nn.Embedding(2, size), nn.Embedding(11, size)

    def forward(self, states: Tensor, links: Tensor, precedes: Tensor) -> Tensor:
        rows, theirs, mine = links.nonzero(as_tuple=True)
        own, other = self.ends(states).chunk(2, dim=-1)
        chances = precedes[rows, theirs, mine]
        verdict = self.direction((chances > 0.5).long()) + self.tenth((10 * chances).round().long())
        gated = states[rows, theirs] * torch.sigmoid(own[rows, mine] + other[rows, theirs] + verdict)
        return torch.zeros_like(states).index_put((rows, mine), gated, accumulate=True)


class GraphNetwork(nn.Module):
    """Three GRUs update the states of the sentences, the entities and one global node, from zero."""

    def __init__(self, config: BersonConfig) -> None:
        super().__init__()
        size, entity_size = config.hidden_size, config.entity_size
        self.steps = config.graph_steps
        self.roles = nn.Embedding(SUBJECT, _ROLE_SIZE)
        self.from_entities, self.from_sentences = GatedSum(size, entity_size), GatedSum(entity_size, size)
        self.sentence = nn.GRUCell(3 * size + entity_size + _ROLE_SIZE, size)
        self.entity = nn.GRUCell(config.width("words") + 2 * size + _ROLE_SIZE, entity_size)
        self.whole = nn.GRUCell(size + entity_size, size)
        self.gate: DirectionGate | None = None

    def forward(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """The sentences' states, and the global one."""
        rows, in_sentences, in_entities = (graph.roles != ABSENT).nonzero(as_tuple=True)
        roles = self.roles(graph.roles[rows, in_sentences, in_entities] - 1)
        sentences, whole = torch.zeros_like(graph.sentences), torch.zeros_like(graph.sentences[:, 0])
        entities = sentences.new_zeros(*graph.words.shape[:2], self.entity.hidden_size)
        for _ in range(self.steps):
            named = self.from_entities(sentences, entities, roles, (rows, in_sentences, in_entities))
            naming = self.from_sentences(entities, sentences, roles, (rows, in_entities, in_sentences))
            linked = self.gate(sentences, graph.links, graph.precedes) if self.gate else graph.links.mT @ sentences
            sentences = _update(self.sentence, sentences, whole, graph.sentences, linked, named)
            entities = _update(self.entity, entities, whole, graph.words, naming)
            means = mean_over(sentences, graph.mask), mean_over(entities, graph.roles.any(1))
            whole = self.whole(torch.cat(means, dim=-1), whole)
        return sentences, whole


def _update(cell: nn.GRUCell, states: Tensor, whole: Tensor, *inputs: Tensor) -> Tensor:
    read = torch.cat([*inputs, whole[:, None].expand(-1, states.shape[1], -1)], dim=-1)
    return cell(read.flatten(0, 1), states.flatten(0, 1)).view_as(states)


@register("entity-graph")
class EntityGraphEncoder(ParagraphEncoder):
    """Sentences that share an entity are linked. The global state starts a pointer, whose key is [x_i; state_i]."""

    needs = frozenset({"sentences", "entities", "entity_words"})
    gives = frozenset({"in_context", "start", "keys"})
    settings = {
        "entity_tagger": ENTITY_TAGGER,
        "entity_size": Setting(150, "The width of an entity's state in the graph.", least=1),
        "graph_steps": Setting(2, "The number of rounds in which the graph's states are updated.", False, least=1),
    }
    citation = "Yin et al. (2019)"
    resolves_pronouns = False

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.network = GraphNetwork(config)
        self.key = nn.Linear(2 * config.hidden_size, config.hidden_size, bias=False)

    @classmethod
    def prepare(cls, config: BersonConfig) -> None:
        record_tagger(config)

    def graph(self, vectors: Vectors) -> Graph:
        grid = entity_grid(vectors.entities, shared=True, resolves_pronouns=self.resolves_pronouns)
        words = vectors.entity_words.flatten(1, 2).take_along_dim(grid.firsts[..., None], dim=1)
        names = (grid.marks != ABSENT).to(words.dtype)
        links = (names @ names.mT > 0) & vectors.pair_mask
        return Graph(vectors.sentences, vectors.mask, links.to(words.dtype), words, grid.marks)

    def forward(self, vectors: Vectors) -> Vectors:
        return self.read(vectors, self.graph(vectors))

    def read(self, vectors: Vectors, graph: Graph) -> Vectors:
        states, whole = self.network(graph)
        keys = self.key(torch.cat([vectors.sentences, states], dim=-1))
        return vectors.adding(in_context=keys, keys=keys, start=torch.stack([whole, torch.zeros_like(whole)], dim=1))


@register("pruned-graph")
class PrunedGraphEncoder(EntityGraphEncoder):
    """A sentence reads only its nearest few by cosine, and a pronoun stands for the commonest subject."""

    needs = EntityGraphEncoder.needs | {"embeddings"}
    settings = EntityGraphEncoder.settings | {
        "num_neighbours": Setting(
            2,
            "The number of most similar sentences to which each sentence is linked in the pruned graph.",
            False,
            least=1,
        )
    }
    citation = "Golestani et al. (2021)"
    resolves_pronouns = True

    def graph(self, vectors: Vectors) -> Graph:
        unit = functional.normalize(vectors.embeddings, dim=-1)
        cosines = (unit @ unit.mT).masked_fill(~vectors.pair_mask, NEVER)
        ranks = cosines.argsort(dim=1, descending=True, stable=True).argsort(1)
        links = (ranks < self.config.num_neighbours) & vectors.pair_mask
        return replace(super().graph(vectors), links=links.to(unit.dtype))


class LinkWeights(nn.Module):
    """A graph network, and an MLP over two of its states: the log-odds [documents, i, j] that i precedes j."""

    def __init__(self, config: BersonConfig) -> None:
        super().__init__()
        self.network = GraphNetwork(config)
        self.hidden = nn.Linear(2 * config.hidden_size, 2 * config.hidden_size)
        self.scorer = nn.Linear(config.hidden_size, 1, bias=False)

    def forward(self, graph: Graph, weights: Tensor) -> Tensor:
        states, whole = self.network(replace(graph, links=graph.links * weights))
        first, second = self.hidden(torch.cat([states, whole[:, None].expand_as(states)], dim=-1)).chunk(2, dim=-1)
        scores = self.scorer(torch.tanh(first[:, :, None] + second[:, None]))[..., 0]
        return scores - scores.mT


@register("refined-graph")
class RefinedGraphEncoder(EntityGraphEncoder):
    """Links are weighted by the chance that i precedes j, and the unsure ones are predicted again and again."""

    settings = EntityGraphEncoder.settings | {
        "direction_gate": Setting(
            False,
            "Whether the last graph network reads a linked sentence through a gate that knows the link's direction. "
            "Otherwise the chance of that direction is the link's weight.",
        )
    }
    run_settings = {"classifier_share": CLASSIFIER_SHARE}
    citation = "Lai et al. (2021)"
    trains_refining = True

    def __init__(self, config: BersonConfig) -> None:
        super().__init__(config)
        self.initial, self.refining = LinkWeights(config), LinkWeights(config)
        if config.direction_gate:
            self.network.gate = DirectionGate(config.hidden_size)

    def pace(self, progress: float, options: Mapping[str, Value]) -> None:
        """The three networks start in turn. The earlier ones go on learning, since all share the sentence encoder."""
        share = float(options.get("classifier_share") or 0)
        self.trains_refining, self.learns_alone = progress >= share / 2, progress < share

    def forward(self, vectors: Vectors) -> Vectors:
        graph = self.graph(vectors)
        if self.config.direction_gate:
            return self.read(vectors, replace(graph, precedes=self.weights(graph)))
        return self.read(vectors, replace(graph, links=graph.links * self.weights(graph)))

    @torch.no_grad()
    def weights(self, graph: Graph) -> Tensor:
        even = torch.full_like(graph.links, 0.5)
        if self.training and self.learns_alone:
            # No loss depends on them yet.
            return even
        weights = self.initial(graph, even).sigmoid()
        unsure = torch.zeros_like(graph.links, dtype=torch.bool)
        for _ in range(_MAX_ROUNDS):
            earlier, unsure = unsure, (graph.links > 0) & (weights > _UNSURE[0]) & (weights < _UNSURE[1])
            if unsure.equal(earlier) or not unsure.any():
                break
            weights = self.refining(graph, weights.masked_fill(unsure, 0.5)).sigmoid().where(unsure, weights)
        return weights

    def loss(self, vectors: Vectors, truth: Tensor, steps: Tensor) -> Tensor:
        """The first network predicts every link. The second restores those that are hidden among true ones."""
        graph, places = self.graph(vectors), truth.argsort(1)
        precedes = (places[:, :, None] < places[:, None]).to(graph.links.dtype)
        draws = noise(vectors.mask, 2, is_training=self.training)
        share = 0.1 + 0.9 * draws[:, :1, :1]
        is_hidden = (draws[:, :, None, 1] + draws[:, None, :, 1]) % 1 < share
        total = super().loss(vectors, truth, steps)
        lessons = [(self.initial, torch.ones_like(is_hidden)), (self.refining, is_hidden)]
        for predictor, hidden in lessons if self.trains_refining or not self.training else lessons[:1]:
            odds = predictor(graph, precedes.masked_fill(hidden, 0.5))
            errors = functional.binary_cross_entropy_with_logits(odds, precedes, reduction="none")
            total = total + mean_where(errors, hidden & (graph.links > 0))
        return total
