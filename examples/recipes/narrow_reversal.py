"""Give a checkpoint that reads pairs in one direction a reversal layer of low rank, which makes it smaller.

python examples/recipes/narrow_reversal.py runs/wide runs/narrow --data runs/corpus
"""

import argparse

import torch

from modeling_berson import BersonConfig, BersonForSentenceOrdering
from modeling_berson.data.domains import pooled, read_domains
from modeling_berson.data.sampling import sample
from modeling_berson.inference.runtime import Runtime
from modeling_berson.inputs.batching import batches
from modeling_berson.persistence.loading import load_tokenizer

# Many documents vary more than many pairs of one.
SENTENCES = 3


@torch.no_grad()
def pair_vectors(model, tokenizer, documents):
    runtime, read = Runtime(model, tokenizer, backend="torch"), []
    runtime.model.sparse.reversal.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].float().cpu()))
    for batch in batches(document[:SENTENCES] for document in documents):
        runtime.model.encode(**runtime.tokenize(batch))
    return torch.cat(read)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--data", required=True, help="a folder of domains, whose training documents are read")
    parser.add_argument("--documents", type=int, default=432)
    parser.add_argument("--rank", type=int, default=256)
    parser.add_argument("--seed", type=int, default=42)
    flags = parser.parse_args()

    wide, tokenizer = BersonForSentenceOrdering.from_pretrained(flags.source), load_tokenizer(flags.source)
    settings = wide.config.settings() | {"reversal_rank": flags.rank}
    narrow = BersonForSentenceOrdering(
        BersonConfig(encoder_config=wide.config.backbone, preset=wide.config.preset, **settings)
    )
    kept = {name: weight for name, weight in wide.state_dict().items() if not name.startswith("sparse.reversal.")}
    narrow.load_state_dict(kept, strict=False)
    documents = pooled(sample(read_domains(flags.data, "train"), flags.documents, flags.seed))
    reversal = wide.sparse.reversal
    narrow.sparse.reversal.imitate(reversal.matrix, reversal.correction.bias, pair_vectors(wide, tokenizer, documents))
    narrow.save_pretrained(flags.target)
    tokenizer.save_pretrained(flags.target)


if __name__ == "__main__":
    main()
