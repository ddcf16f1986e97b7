"""Drafts beside their suggestions, as one HTML page with no script and nothing to fetch."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from .passages import Passage
from .review import Finding


def render_page(drafts: dict[str, list[tuple[Passage, Finding | None]]]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))

    def row(passage: Passage, finding: Finding | None) -> dict[str, object]:
        return {"line": passage.line, "text": passage.as_text(list(range(len(passage.units)))), "finding": finding}

    return template.render(drafts={name: [row(*pair) for pair in pairs] for name, pairs in drafts.items()})
