"""What only its author knows of a model."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub.dataclasses import strict

from ..checks import UsageError
from .yaml_files import read_entries

NO_CREDIT = "not stated"
# The ids that the Hub takes.
_LICENSES = """
afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0
cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2
fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research intel-research isc lgpl
lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3 llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by
ofl-1.1 openmdw-1.0 openmdw-1.1 openrail openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
""".split()  # noqa: SIM905


@strict
@dataclass
class CardText:
    """`uses`, `limits`, `credits` and `lineage` are Markdown."""

    name: str | None = None
    license: str | None = None
    language: str | list[str] | None = None
    uses: str = ""
    limits: str = ""
    credits: str | dict[str, str] = field(default_factory=dict)
    # A YAML file of credits by domain, which several recipes can share. `credits` goes before it.
    credits_from: str | None = None
    # The stages before this run, in place of those that the starting checkpoint's card lists.
    lineage: list[str] = field(default_factory=list)
    # None by default, since a card is published and validation text may be private.
    quote_failures: int = 0
    # A file of documents that may be published, to quote from in place of those.
    quote_from: str | None = None

    def __post_init__(self) -> None:
        # The Hub would refuse these only once the run is over.
        if self.license and self.license not in _LICENSES:
            nearest = difflib.get_close_matches(self.license.lower().removesuffix(" license"), _LICENSES, n=1) or [
                "mit"
            ]
            raise UsageError(
                f"The card's license must be an id like {nearest[0]}, from the Hub's list, not {self.license!r}. For "
                "one that it lacks, use `other`."
            )
        for language in self._languages():
            if not re.fullmatch("[a-z]{2,3}|multilingual|code", language):
                raise UsageError(f"The card's language must be a code like en, not {language!r}.")
        self._shared_credits = _read_credits(self.credits_from) if self.credits_from else {}

    def only_languages(self) -> list[str] | None:
        """Give the model's language if it has only one. A model of several often does well on others too."""
        languages = [code for code in self._languages() if code != "code"]
        return languages if len(languages) == 1 and languages != ["multilingual"] else None

    def _languages(self) -> list[str]:
        return [self.language] if isinstance(self.language, str) else self.language or []

    def credit(self, domain: str) -> str:
        if isinstance(self.credits, str):
            return self.credits
        return (self._shared_credits | self.credits).get(domain, NO_CREDIT)


def _read_credits(path: str) -> dict[str, str]:
    try:
        credits = read_entries(Path(path), "news: Wikinews, CC BY 2.5")
    except UsageError as error:
        raise UsageError(f"The card's credits_from cannot be read. {path}: {error}") from None
    for domain, credit in credits.items():
        if not isinstance(credit, str):
            raise UsageError(f"In {path}, the credit of {domain} is not text. Put it in quotes.")
    return credits
