"""What the model returns."""

from dataclasses import dataclass

from torch import Tensor
from transformers.utils import ModelOutput


@dataclass
class SentenceOrderingOutput(ModelOutput):
    """What a forward pass gives. Sentences are numbered as in the input, and the first three fields need `labels`.

    Args:
        loss: Eq. 16, averaged over the documents.
        log_probability: [documents], of the order in `labels`.
        step_log_probabilities: [documents, steps, sentences], of each sentence coming next along that order.
        pair_logits: [documents, i, j, 2], for sentence i being before or after j. None without a pair head.
        sentence_vectors: [documents, sentences, hidden], x_i.
        relations: [documents, i, j, backbone width], C_ij. None if the decoder reads none.
        orders: [documents, sentences], as `order` gives them. Only in eval mode, with `config.eval_num_beams`.
    """

    loss: Tensor | None = None
    log_probability: Tensor | None = None
    step_log_probabilities: Tensor | None = None
    pair_logits: Tensor | None = None
    sentence_vectors: Tensor | None = None
    relations: Tensor | None = None
    orders: Tensor | None = None


@dataclass
class OrderOutput(ModelOutput):
    """What `order` gives. With `top_k`, both fields have a second dimension of that size, best first.

    Args:
        orders: [documents, sentences], the input index of the sentence at each position, padded with -100.
        log_probabilities: [documents]. Minus infinity marks the rows past a document's last distinct order.
    """

    orders: Tensor | None = None
    log_probabilities: Tensor | None = None
