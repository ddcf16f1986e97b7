"""Finds the few moves that mend a text which is nearly in order.

The input counts as a text in which each move was a slip that is unlikely in itself. So a move is made only if it raises
the model's probability of the text by more than the odds against that slip.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from ..configuration import BersonConfig
from ..modeling.encoded import Encoded
from .judge import checked

# The log-odds against there being a slip at all, for a model whose config has no `repair_margin` of its own.
USUAL_MARGIN = 4.5
# An order this far behind a rival, in log-probability, has a twenty-thousandth of its chance.
HOPELESS = 10.0
# In a text of up to so many sentences, every move is tried.
_FEW, _FEW_IF_COSTLY = 8, 4
# In a longer one, so many moves towards the start are tried, and every move towards the end of so many sentences.
_PULLS, _PUSHED = 6, 2
# A move may gain this much beyond the places where it joins sentences anew.
_SLACK = 2.0


@dataclass(frozen=True)
class Mended:
    """`moved` holds the input indices of the sentences that moved, and `log_odds` favours `order` over the input."""

    order: list[int]
    moved: list[int]
    log_odds: float


def margin_of(config: BersonConfig) -> float:
    return USUAL_MARGIN if config.repair_margin is None else config.repair_margin


def mend(encoded: Encoded, size: int, margin: float = USUAL_MARGIN) -> Mended:
    """Make the best move for as long as it pays. `encoded` is one document, which has `size` sentences."""
    *_, last = stages(encoded, size, margin)
    return last


def stages(encoded: Encoded, size: int, margin: float) -> Iterator[Mended]:
    """Give the text as it stands, and then as it is after each move."""
    yield (now := Mended(list(range(size)), [], 0.0))
    # A text allows (size − 1)² different moves, which share the probability of a slip.
    cost = margin + 2 * math.log(max(1, size - 1))
    while True:
        gains = {move: gain for move, gain in try_moves(encoded, now.order, cost).items() if gain > cost}
        fresh = [move for move in gains if now.order[move[0]] not in now.moved]
        if not fresh:
            return
        source, target = best = max(fresh, key=gains.__getitem__)
        order, moved = after_move(now.order, source, target), [*now.moved, now.order[source]]
        yield (now := Mended(order, moved, now.log_odds + gains[best] - cost))


def try_moves(encoded: Encoded, order: list[int], floor: float) -> dict[tuple[int, int], float]:
    """Give what each promising move adds to the log-probability of `order`, by the move's source and target.

    `encoded` is one document. No move is tried if none could gain `floor`.
    """
    if (size := len(order)) < 2:
        return {}
    choices = checked(encoded.choices(_padded(encoded, [order])[:, 0]))[0, :size, order].cpu().double()
    # No move can raise a probability past 1.
    if -(own := float(choices.diagonal().sum())) < floor:
        return {}
    if size <= (_FEW_IF_COSTLY if encoded.has_costly_beams else _FEW):
        # To move a sentence up by one is to move its neighbour down.
        moves = [move for move in itertools.permutations(range(size), 2) if move[1] != move[0] + 1]
    else:
        moves = list(_promising(choices))
    if encoded.has_costly_beams and size > _FEW:
        moves = [move for move in moves if _hoped_gain(choices, *move) + _SLACK >= floor]
    if not moves:
        return {}
    # The text as it stands is a rival too, so that hopeless moves are given up early.
    orders = [order, *(after_move(order, *move) for move in moves)]
    # In a long text, each move that stays in the race has much left to read.
    drop_at = HOPELESS / 2 if size > _FEW else HOPELESS
    totals = checked(encoded.steps(_padded(encoded, orders), drop_at=drop_at))[0, 1:].cpu().double().sum(-1)
    return dict(zip(moves, (totals - own).tolist(), strict=True))


def _promising(choices: Tensor) -> Iterator[tuple[int, int]]:
    """`choices[step, place]` is the log-probability that the sentence now at `place` comes at `step`."""
    size = len(choices)
    # A sentence that stands too late is the model's choice at the step where it belongs. Once it is placed there, it no
    # longer takes probability from the steps that follow.
    reliefs = _relief(choices).triu(1)
    hopes = choices + reliefs.flip(0).cumsum(0).flip(0) - choices.diagonal()
    pulls = sorted(itertools.combinations(range(size), 2), key=lambda pair: -float(hopes[pair]))
    yield from ((source, target) for target, source in pulls[:_PULLS])
    # One that stands too early is passed over for its successor. No later step can show where it belongs.
    for source in (choices.diagonal(1) - choices.diagonal()[:-1]).topk(_PUSHED).indices.tolist():
        yield from ((source, target) for target in range(source + 1, size))


def _hoped_gain(choices: Tensor, source: int, target: int) -> float:
    """Estimate a move's gain from above, by taking each new join that has not been read to be certain."""
    # The last entry is for the end of the text, which costs nothing.
    costs = [*(-choices.diagonal()).tolist(), 0.0]
    if target > source:
        return float(choices[source, source + 1]) + costs[source] + costs[source + 1] + costs[target + 1]
    relief = _relief(choices[target + 1 : source, source]).sum()
    return float(choices[target, source] + relief) + costs[target] + costs[source] + costs[source + 1]


def _relief(choices: Tensor) -> Tensor:
    """What the other candidates of a step gain in log-probability, once one with this log-probability is gone."""
    return -(-choices.exp().clamp(max=1 - 1e-6)).log1p()


def after_move(order: list[int], source: int, target: int) -> list[int]:
    rest = order[:source] + order[source + 1 :]
    return [*rest[:target], order[source], *rest[target:]]


def _padded(encoded: Encoded, orders: list[list[int]]) -> Tensor:
    ids = encoded.sentence_ids
    return torch.tensor([[[*order, *range(len(order), ids.shape[1])] for order in orders]], device=ids.device)
