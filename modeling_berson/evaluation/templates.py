"""The package's HTML templates, which escape all that they are given."""

import functools
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template


@functools.cache
def template(path: Path) -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(path.read_text(encoding="utf-8"))
