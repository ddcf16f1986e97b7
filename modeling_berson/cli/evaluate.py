"""`berson evaluate`."""

import json

from ..data.formats import read_documents
from ..data.loading import find_split
from ..data.sampling import sample
from ..evaluation import ordering_metrics
from ..evaluation.shuffling import shuffle_documents
from .orderer import Orderer, add_model_flags, count
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(prog="berson evaluate", description="Shuffle each document, order it, and measure the result.")
    parser.add_argument("data", help="a file of documents in their true order, or a folder of splits")
    parser.add_argument("--split", help="the folder's split (default: validation)")
    parser.add_argument("--max-samples", type=count, help="use a seeded sample of this many documents")
    parser.add_argument("--seed", type=int, default=42, help="for the shuffles and the sample (default: 42)")
    parser.add_argument("--json", action="store_true", help="write one JSON object")
    add_model_flags(parser)
    flags = parser.parse_args(argv)

    documents = sample(read_documents(find_split(flags.data, flags.split)), flags.max_samples, flags.seed)
    # Documents of like length fill their batches best.
    shuffled, references = shuffle_documents(sorted(documents, key=len), flags.seed)
    orderer = Orderer(flags)
    predictions = [result["order"] for result in orderer([{"sentences": document} for document in shuffled])]
    if not orderer.state.is_main_process:
        return
    report = ordering_metrics(predictions, references, shuffled) | {
        "documents": len(documents),
        "one_sentence_documents": sum(len(document) == 1 for document in documents),
        "empty_documents": documents.count([]),
    }
    if flags.json:
        print(json.dumps(report))
    else:
        for name, value in report.items():
            print(f"{name:24}{value:.4f}" if isinstance(value, float) else f"{name:24}{value}")
