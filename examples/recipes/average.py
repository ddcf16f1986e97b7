"""Average the weights of checkpoints that were trained on from one another, or from the same start.

The first gives the config. A layer that some of them lack is averaged over those that have it. Adapters give an
adapter, whose factors are averaged. That is close to the mean of their models only if all went on from one adapter.

python examples/recipes/average.py runs/one runs/other --output-dir runs/mean
"""

import argparse
from pathlib import Path

from modeling_berson import BersonForSentenceOrdering
from modeling_berson.bundled import locate
from modeling_berson.persistence.adapters import backbone_source, is_adapter, load_adapter, save_adapter
from modeling_berson.persistence.loading import load_config, load_tokenizer


def mean_weights(states, shares):
    def mean(name):
        having = [(state[name], share) for state, share in zip(states, shares, strict=True) if name in state]
        if len({weight.shape for weight, _ in having}) > 1:
            raise SystemExit(f"These models differ in the shape of {name}. Average models that share their start.")
        return sum(weight.double() * share for weight, share in having) / sum(share for _, share in having)

    return {name: mean(name).to(weight.dtype) for name, weight in states[0].items()}


def average_adapters(folders, shares, target):
    backbone, *others = map(backbone_source, folders)
    if any(other != backbone for other in others):
        raise SystemExit("These adapters were trained on different backbones or revisions, so they cannot be averaged.")
    weights = mean_weights([load_adapter(folder) for folder in folders], shares)
    save_adapter(target, weights, load_config(folders[0]), **backbone)


def average_checkpoints(folders, shares, target):
    models = [BersonForSentenceOrdering.from_pretrained(folder) for folder in folders]
    if len({model.config.encoder_config.model_type for model in models}) > 1:
        raise SystemExit("These checkpoints have different kinds of backbone, so they cannot be averaged.")
    models[0].load_state_dict(mean_weights([model.state_dict() for model in models], shares))
    models[0].card = None
    models[0].save_pretrained(target)
    load_tokenizer(folders[0]).save_pretrained(target)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--shares", type=float, nargs="+", help="one for each model; default: equal")
    parser.add_argument("--output-dir", type=Path, required=True)
    flags = parser.parse_args()

    folders = [locate(name) for name in flags.models]
    average = average_adapters if all(map(is_adapter, folders)) else average_checkpoints
    average(folders, flags.shares or [1] * len(folders), flags.output_dir)


if __name__ == "__main__":
    main()
