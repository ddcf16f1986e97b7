"""The loss and the term of a head that estimates places.

Such a head gives each sentence a score, and the difference of two scores is the log-odds that the first precedes.
"""

from torch import Tensor
from torch.nn import functional

from ..losses.base import Labels, margins, mean_where
from ..parts import Cursor
from ..search.cursors import LeadCursor


def placing_loss(scores: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """RankNet's loss (Burges et al., 2005), for each document."""
    return mean_where(functional.softplus(-margins(scores.gather(1, truth))), Labels.of_order(mask).pairs)


def early_first(scores: Tensor, mask: Tensor, weight: float) -> Cursor:
    """Favour the candidates that the scores put before the other unplaced sentences."""
    # The longer the text, the less its neighbours say of where in it a sentence stands.
    return LeadCursor(margins(scores.detach() * (weight * mask.sum(1, keepdim=True))))
