"""The checkpoint that comes with the package."""

import os
from pathlib import Path

FOLDER = str(Path(__file__).with_name("checkpoint"))
NAME = "default"


def locate(model: str | None) -> str:
    """What `--model` means. A folder of the user's own may have the same name."""
    return FOLDER if model is None or (model == NAME and not os.path.exists(Path(NAME, "config.json"))) else model
