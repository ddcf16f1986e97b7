"""Reading the YAML files of a run: its recipe, and its card's credits."""

from pathlib import Path
from typing import Any

import yaml

from ..checks import UsageError


def read_entries(path: Path, example: str) -> dict[str, Any]:
    """Read a file of names and values. `example` is a line of such a file, for the message if this one is not."""
    try:
        entries = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise UsageError(f"{error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        raise UsageError(f"This is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(entries, dict):
        raise UsageError(f"This file must have one `name: value` a line, such as `{example}`.")
    return {str(name): value for name, value in entries.items()}
