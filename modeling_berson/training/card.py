"""The model card of a training run. Every figure in it is the run's own."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
import transformers
import yaml
from huggingface_hub import EvalResult
from transformers import TrainingArguments

from .. import __version__
from ..bundled import locate
from ..evaluation.outcomes import Outcome, by_domain, by_length, measure
from ..hardware import describe_device
from ..modeling import BersonForSentenceOrdering
from ..persistence.card import as_text, render_card, table
from ..persistence.loading import public_name
from .assessment import Assessment
from .card_text import NO_CREDIT, CardText
from .clock import SEEN, SPENT
from .corpus import Corpus
from .lineage import DATA, STAGES, Lineage
from .trainer import BersonTrainer

_SHOWN = {"kendall_tau": "τ", "accuracy": "accuracy", "pmr": "perfect"}
_NAMED_DOMAINS = 6
_THRESHOLDS = (0.0, 0.25, 0.5, 0.75, 0.9)


@dataclass
class RunFacts:
    """What a card says of its run. `address` is the Hub id or folder name by which the model is loaded."""

    address: str
    recipe: dict
    text: CardText
    corpus: Corpus
    trainer: BersonTrainer
    environment: str
    assessment: Assessment | None
    quotable: list[Outcome]
    lineage: Lineage
    fitted_parts: bool


def run_card(model: BersonForSentenceOrdering, facts: RunFacts) -> str:
    text, assessment = facts.text, facts.assessment
    start = facts.trainer.run.start
    sections = {"Results": "The run had no validation data, so nothing was measured.", "Limits": text.limits.strip()}
    details = {STAGES: _stages(facts), DATA: _data(facts), "Recipe": _recipe(facts)}
    metadata: dict[str, object] = {"license": text.license, "language": text.language}
    if not Path(locate(start)).exists():
        metadata["base_model"] = start
    if assessment:
        outcomes = assessment.outcomes
        failures = [sections["Limits"], _failures(outcomes), *_quotes(facts.quotable, text.quote_failures)]
        sections = {
            "Results": _results(outcomes, facts),
            "Limits": "\n\n".join(failures).strip(),
            "Results by data": _scores("data", {as_text(name): own for name, own in by_domain(outcomes).items()}),
            "Confidence": _confidence(assessment, facts),
            "Speed": _speed(assessment, facts.trainer.args.device),
        }
        metadata["eval_results"] = _eval_results(outcomes)
    filled = {heading: body for heading, body in (sections | details).items() if body}
    return render_card(model, facts.address, filled, title=text.name, uses=text.uses, **metadata)


def describe_gain(trainer: BersonTrainer) -> str:
    """Say whether training improved on the starting model. The text is empty if that model was not validated."""
    start, kept = trainer.validation_tau(0), trainer.validation_tau(trainer.kept_step)
    if start is None or kept is None or not trainer.state.global_step:
        return ""
    if trainer.kept_step == 0:
        return f"No step did better than the starting model, whose validation τ is {start:.3f}, so that model was kept."
    return f"Training took the validation τ from {start:.3f} to {kept:.3f}."


def describe_environment(arguments: TrainingArguments) -> str:
    precision = "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "fp32"
    processes = f" in each of {arguments.world_size} processes" if arguments.world_size > 1 else ""
    return (
        f"in {precision} on {describe_device(arguments.device)}{processes}, with modeling_berson {__version__}, "
        f"transformers {transformers.__version__} and torch {torch.__version__}"
    )


def _stages(facts: RunFacts) -> str:
    stages = [*(facts.text.lineage or facts.lineage.stages), _own_stage(facts)]
    return "\n".join(f"{number}. {' '.join(stage.split())}" for number, stage in enumerate(stages, start=1))


def _own_stage(facts: RunFacts) -> str:
    """Later cards repeat this, so it must hold without the rest of this card."""
    trainer, domains = facts.trainer, list(facts.corpus.training)
    data = f"{len(domains)} domains" if len(domains) > _NAMED_DOMAINS else ", ".join(map(as_text, domains))
    if trainer.state.global_step and not trainer.kept_step:
        return f"A run on {data} did not improve them, and left them as they were."
    if not trainer.kept_step:
        fitted = " It fitted the parts that learn by themselves, such as heads." * facts.fitted_parts
        calibrated = " It calibrated the scores." * trainer.run.calibrate
        return f"A run on {data} took no step of the main training.{fitted}{calibrated} It ran {facts.environment}."
    logs = [log for log in trainer.state.log_history if log["step"] == trainer.kept_step and log.get(SEEN)]
    amount = f", which read {logs[-1][SEEN]:,} documents in {logs[-1][SPENT] / 60:,.1f} minutes" if logs else ""
    teacher = f" Their teacher was {as_text(public_name(trainer.run.teacher))}." if trainer.run.teacher else ""
    return (
        f"They were trained on {data} up to step {trainer.kept_step:,}{amount}.{teacher} That ran {facts.environment}."
    )


def _data(facts: RunFacts) -> str:
    credits = {name: " ".join(facts.text.credit(name).split()).replace("|", r"\|") for name in facts.corpus.available}
    rows = [
        [as_text(name), len(facts.corpus.training.get(name, ())), count, credits[name]]
        for name, count in facts.corpus.available.items()
    ]
    # An earlier row adds nothing if it has the same credit as this run's row of that name, or has none.
    own = {(as_text(name), known) for name, credit in credits.items() for known in (credit, NO_CREDIT)}
    earlier = [[name, 0, "", credit] for name, credit in facts.lineage.credits if (name, credit) not in own]
    heads = ["data", "documents drawn in the last run", "documents in all", "credit and licence"]
    note = "A run may read fewer documents than it draws."
    note += " The lineage says how many its steps read." * bool(facts.trainer.kept_step)
    note += " The rows with no count in all are sources of the earlier stages alone." * bool(earlier)
    return f"{table(heads, rows + earlier)}\n\n{note}"


def _recipe(facts: RunFacts) -> str:
    state, seed = facts.trainer.state, facts.trainer.args.seed
    settings = {
        key: public_name(value) if isinstance(value, str) else value
        for key, value in facts.recipe.items()
        if not key.endswith(("_dir", "_path"))
    }
    kept = f" It kept step {facts.trainer.kept_step} of {state.global_step}, in {state.epoch or 0:.2f} epochs."
    return (
        f"```yaml\n{yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)}```\n\n"
        f"This is the recipe of the last run, whose seed was {seed}.{kept if state.global_step else ''}"
    )


def _results(outcomes: list[Outcome], facts: RunFacts) -> str:
    return (
        f"{_scores('sentences', by_length(outcomes) | {'**all**': outcomes})}\n\n"
        f"These are validation documents of two sentences or more, ordered with a beam of {facts.trainer.run.num_beams}"
        ". They may have helped to choose the checkpoint. Kendall's τ is 1 for the true order and −1 for its reverse. "
        "`accuracy` is the share of sentences in their true position, and `perfect` the share of documents with all of "
        f"them there. The random order is the shuffle that the model was given. {describe_gain(facts.trainer)}"
    ).strip()


def _scores(title: str, groups: dict[str, list[Outcome]]) -> str:
    rows = []
    for name, members in groups.items():
        untouched = [Outcome(member.case, sorted(member.order), 0) for member in members]
        rows.append(
            [name, len(members), *(found[key] for found in map(measure, (members, untouched)) for key in _SHOWN)]
        )
    return table([title, "documents", *_SHOWN.values(), *(f"random {name}" for name in _SHOWN.values())], rows)


def _confidence(assessment: Assessment, facts: RunFacts) -> str:
    outcomes = assessment.outcomes
    accepted = {floor: [outcome for outcome in outcomes if outcome.score >= floor] for floor in _THRESHOLDS}
    rows = [
        [f"{floor:g}", len(members) / len(outcomes), fmean(member.is_perfect for member in members)]
        for floor, members in accepted.items()
        if members
    ]
    state = f"was calibrated on these documents, to a temperature of {assessment.temperature}"
    return (
        f"`score` {state if facts.trainer.run.calibrate else 'is not calibrated'}. Its expected calibration error "
        f"against a perfect match is {measure(outcomes)['calibration_error']:.3f} here.\n\n"
        + table(["`score` at least", "share of documents", "perfect among them"], rows)
    )


def _speed(assessment: Assessment, device: torch.device) -> str:
    outcomes = assessment.outcomes
    return (
        f"It ordered {len(outcomes) / assessment.seconds:,.2f} of these documents a second, at "
        f"{fmean(len(outcome.order) for outcome in outcomes):.1f} sentences each, in "
        f"{assessment.precision} on {describe_device(device)}."
    )


def _failures(outcomes: list[Outcome]) -> str:
    wrong = [outcome for outcome in outcomes if not outcome.is_perfect]
    if not wrong:
        return f"It made no mistake in these {len(outcomes)} documents."
    lengths, domains = by_length(outcomes), by_domain(outcomes)
    weakest = f"documents of {min(lengths, key=lambda name: _tau(lengths[name]))} sentences"
    if len(domains) > 1:
        weakest += f", and on {as_text(min(domains, key=lambda name: _tau(domains[name])))}"
    return f"It misordered {len(wrong)} of {len(outcomes)} validation documents. Its τ is lowest on {weakest}."


def _quotes(outcomes: list[Outcome], count: int) -> list[str]:
    wrong, parts = [outcome for outcome in outcomes if not outcome.is_perfect], []
    # The worst, and of those the shortest, of one domain after another.
    queues = [sorted(members, key=lambda one: (_tau([one]), len(one.order))) for members in by_domain(wrong).values()]
    ranked = sorted(
        (pair for queue in queues for pair in enumerate(queue)), key=lambda pair: (pair[0], _tau([pair[1]]))
    )
    for _, outcome in ranked[:count]:
        case = outcome.case
        rows = [[case.reference.index(index) + 1, as_text(case.shuffled[index])] for index in outcome.order]
        heads = ["true place", f"its order of a document from {as_text(case.domain)}, with score {outcome.score:.2f}"]
        parts.append(table(heads, rows))
    return parts


def _tau(outcomes: list[Outcome]) -> float:
    return measure(outcomes)["kendall_tau"]


def _slug(name: str) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", name)) or "data"


def _eval_results(outcomes: list[Outcome]) -> list[EvalResult]:
    """The metadata has the pooled figures alone, since the card's tables have those of each domain."""
    domains = list(by_domain(outcomes))
    name = domains[0] if len(domains) == 1 else f"{len(domains)} domains"
    return [
        EvalResult("sentence-ordering", _slug(name), name, key, round(value, 4), dataset_split="validation")
        for key, value in measure(outcomes).items()
        if key in _SHOWN
    ]
