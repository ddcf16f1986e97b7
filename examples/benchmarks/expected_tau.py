"""Compare the most probable order with the one of the beam whose expected τ is highest.

python examples/benchmarks/expected_tau.py NIPS --model runs/nips-best
"""

import argparse

from paths import quiet_workers

from modeling_berson import load_documents, ordering_metrics, pipeline
from modeling_berson.evaluation.metrics import pairs_in_order
from modeling_berson.evaluation.shuffling import shuffle_documents


def expected_agreement(order, beam):
    return sum(other["score"] * pairs_in_order(list(map(other["order"].index, order))) for other in beam)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a folder with a validation split")
    parser.add_argument("--model")
    flags = parser.parse_args()
    quiet_workers()

    shuffled, references = shuffle_documents(load_documents(flags.data, split="validation")["sentences"], seed=42)
    beams = pipeline("sentence-ordering", model=flags.model)(shuffled, top_k=16)
    choices = {
        "most probable": [beam[0]["order"] for beam in beams],
        "best expected τ": [
            max(beam, key=lambda one: expected_agreement(one["order"], beam))["order"] for beam in beams
        ],
    }
    for name, orders in choices.items():
        metrics = ordering_metrics(orders, references, shuffled)
        print(name, *(f"{key} {metrics[key]:.4f}" for key in ("macro_accuracy", "accuracy", "pmr", "kendall_tau")))


if __name__ == "__main__":
    main()
