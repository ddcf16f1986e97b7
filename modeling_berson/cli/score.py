"""`berson score`."""

from ..data.records import Record
from .bulk import bulk_parser, run_bulk


def run(argv: list[str]) -> None:
    description = "Judge each document's order as it stands, and mark its weakest transition with >."
    parser = bulk_parser("score", description, "add this many of the best orders")
    run_bulk("score", parser.parse_args(argv), Record.document)
