"""`berson train`."""

import contextlib
import json
import sys

from ..training.flags import parse_settings
from ..training.run import train


def run(argv: list[str]) -> None:
    settings = parse_settings(argv)
    # `Trainer` prints its logs, which are progress and not results.
    with contextlib.redirect_stdout(sys.stderr):
        summary = train(settings)
    if summary:
        print(json.dumps(summary))
