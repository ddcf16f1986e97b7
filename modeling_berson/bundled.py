"""The checkpoints that come with the package."""

import os
from pathlib import Path
from typing import Any

FOLDER = str(Path(__file__).with_name("checkpoint"))
NAME = "default"
_FOLDERS = {NAME: FOLDER, "multilingual": f"{FOLDER}_multilingual"}


def locate(model: Any) -> Any:
    """What a model's name means. A folder of the user's own may have the same name."""
    if model is None:
        return FOLDER
    is_ours = isinstance(model, str) and model in _FOLDERS and not os.path.exists(Path(model, "config.json"))
    # Code that has travelled with a checkpoint has no others beside it.
    return _FOLDERS[model] if is_ours and os.path.isdir(_FOLDERS[model]) else model
