"""Average the weights of checkpoints that were trained on from one another, or from the same start.

The first gives the config. A layer that some of them lack is averaged over those that have it.

python examples/recipes/average.py runs/one runs/other --output-dir runs/mean
"""

import argparse

from modeling_berson import BersonForSentenceOrdering
from modeling_berson.bundled import locate
from modeling_berson.persistence.loading import load_tokenizer


def mean_model(models, shares):
    states = [model.state_dict() for model in models]

    def mean(name):
        having = [(state[name], share) for state, share in zip(states, shares, strict=True) if name in state]
        return sum(weight * share for weight, share in having) / sum(share for _, share in having)

    models[0].load_state_dict({name: mean(name) for name in states[0]})
    return models[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--shares", type=float, nargs="+", help="one for each model; default: equal")
    parser.add_argument("--output-dir", required=True)
    flags = parser.parse_args()

    models = [BersonForSentenceOrdering.from_pretrained(name) for name in flags.models]
    model = mean_model(models, flags.shares or [1] * len(models))
    model.card = None
    model.save_pretrained(flags.output_dir)
    load_tokenizer(locate(flags.models[0])).save_pretrained(flags.output_dir)


if __name__ == "__main__":
    main()
