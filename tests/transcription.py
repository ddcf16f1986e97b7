"""The paper's equations, one loop at a time, on a stock backbone call for each pair.

It shares the model's weights and none of its code.
"""

import itertools
import math

import torch
from torch.nn import functional


class Transcription:
    def __init__(self, model, tokenizer, sentences):
        self.model, self.count = model, len(sentences)
        encoder = model.sentence_encoder
        self.cls, views = {}, {i: [] for i in range(self.count)}
        for i, j in itertools.permutations(range(self.count), 2):  # Eq. 1
            has_segments = getattr(model.backbone.config, "type_vocab_size", 0) > 1
            pair = tokenizer(sentences[i], sentences[j], return_tensors="pt", return_token_type_ids=has_segments)
            states = model.backbone(**pair).last_hidden_state[0]  # Eq. 2
            self.cls[i, j] = states[0]
            for half, sentence in enumerate((i, j)):
                words = [state for state, owner in zip(states, pair.sequence_ids(), strict=True) if owner == half]
                views[sentence].append(attend(encoder.word_attention, words))  # Eq. 3
        self.x = [encoder.projection(attend(encoder.sentence_attention, views[i])) for i in views]  # Eq. 4

        rows = self.x
        for layer in model.paragraph_encoder.layers:
            rows = [layer.norm1(row + multi_head(layer.self_attn, row, rows)) for row in rows]  # Eq. 5
            rows = [layer.norm2(row + layer.linear2(layer.linear1(row).relu())) for row in rows]  # Eq. 6
        self.paragraph = sum(rows) / self.count

        self.before_after = {pair: model.decoder.pair_classifier(c).softmax(0) for pair, c in self.cls.items()}  # Eq. 7
        self.relation = {pair: torch.cat([c, self.before_after[pair]]) for pair, c in self.cls.items()}  # Eq. 8

    def steps(self, order):
        """For each step, the probability of every sentence that is left."""
        decoder = self.model.decoder
        parts = ["sentence_key", "last_key", "second_last_key", "placed_key", "unplaced_key"]
        key_weight = torch.cat([getattr(decoder, part).weight for part in parts], dim=1)
        nothing = torch.zeros_like(self.relation[0, 1])
        hidden, cell, previous = self.paragraph, torch.zeros_like(self.paragraph), torch.zeros_like(self.paragraph)
        for step in range(self.count):
            placed, left = order[:step], order[step:]
            hidden, cell = lstm(decoder.lstm, previous, hidden, cell)  # Eq. 9
            scores = []
            for c in left:
                ordered = [
                    self.relation[placed[-1], c] if step > 0 else nothing,
                    self.relation[placed[-2], c] if step > 1 else nothing,
                    sum((self.relation[p, c] for p in placed), nothing) / max(step, 1),
                ]  # Eq. 11
                unordered = sum((self.relation[c, g] for g in left if g != c), nothing) / max(
                    len(left) - 1, 1
                )  # Eq. 13
                z = torch.cat([self.x[c], *ordered, unordered])  # Eq. 14
                scores.append(decoder.scorer.weight[0] @ torch.tanh(decoder.query(hidden) + key_weight @ z))  # Eq. 10
            yield dict(zip(left, torch.stack(scores).softmax(0), strict=True))
            previous = self.x[order[step]]

    def log_probability(self, order):
        return sum(step[choice].log() for step, choice in zip(self.steps(order), order, strict=True))

    def loss(self, order):
        pointer = -self.log_probability(order) / (self.count - 1)  # Eq. 15
        pairs = [-p[int(order.index(i) > order.index(j))].log() for (i, j), p in self.before_after.items()]
        return pointer + self.model.config.pair_loss_weight * sum(pairs) / len(pairs)  # Eq. 16


def weighted_sum(scores, vectors):
    return sum(weight * vector for weight, vector in zip(torch.stack(scores).softmax(0), vectors, strict=True))


def attend(attention, vectors):
    return weighted_sum([attention.scorer.weight[0] @ torch.tanh(attention.projection(v)) for v in vectors], vectors)


def multi_head(attention, row, rows):
    def project(vector):
        return (attention.in_proj_weight @ vector + attention.in_proj_bias).view(3, attention.num_heads, -1)

    heads = []
    for head in range(attention.num_heads):
        query = project(row)[0, head]
        scores = [query @ project(other)[1, head] / math.sqrt(len(query)) for other in rows]
        heads.append(weighted_sum(scores, [project(other)[2, head] for other in rows]))
    return attention.out_proj(torch.cat(heads))


def lstm(weights, vector, hidden, cell):
    gates = functional.linear(vector, weights.weight_ih, weights.bias_ih)
    let_in, keep, new, let_out = (gates + functional.linear(hidden, weights.weight_hh, weights.bias_hh)).chunk(4)
    cell = keep.sigmoid() * cell + let_in.sigmoid() * new.tanh()
    return let_out.sigmoid() * cell.tanh(), cell
