"""A whole training run."""

import contextlib
import itertools
import logging
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed
from transformers import TrainingArguments, set_seed

from ..bundled import locate
from ..checks import UsageError
from ..configuration import UNCALIBRATED
from ..data.domains import pooled
from ..data.sampling import draw
from ..evaluation.outcomes import shuffled_cases
from ..hardware import keep_freed_memory
from ..persistence.adapters import save_adapter
from ..persistence.card import CARD_NAME
from ..persistence.hub import check_write_access, open_repository
from ..persistence.loading import check_tokenizer, load_config
from ..persistence.progress import locked, read_json
from ..persistence.saving import staging
from ..processing import DataCollatorForSentenceOrdering
from .arguments import Settings
from .assessment import assess
from .card import RunFacts, describe_environment, describe_gain, run_card
from .clock import SPENT
from .conversion import fit_new_layers
from .corpus import Corpus, batches_by_length, batches_by_tokens, read_corpus
from .distillation import DistillationCollator, TeacherCache, is_teachable
from .examples import RunExamples
from .lineage import inherited
from .lora import lower_frozen_weights, merge_lora, own_buffers
from .models import Start, starting_point
from .resuming import checkpoint_to_resume, describe_run, is_finished, recipe, record_run, recorded_environment
from .trainer import BersonTrainer

logger = logging.getLogger(__name__)

# In `trainer_state.json`: the time that was spent before the first step.
_FITTING = "fitting_seconds"


def train(settings: Settings) -> dict[str, object] | None:
    """Train, or resume, and save the best model in the output folder. The main process gets a summary."""
    corpus = read_corpus(settings.run, settings.training.get("seed", TrainingArguments.seed))
    documents, validation = pooled(corpus.training), pooled(corpus.validation)
    arguments = settings.training_arguments(validates=bool(validation))
    if arguments.should_log:
        plan = f"Validating on {len(validation)}." if validation else "With no validation data, the last step is kept."
        logger.info("Training on %d of %d documents. %s", len(documents), sum(corpus.available.values()), plan)

    folder = Path(arguments.output_dir)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Choose a folder for --output-dir.")
    with _holding(folder) if arguments.process_index == 0 else contextlib.nullcontext():
        return _train(settings, arguments, corpus)


def training_seconds(folder: Path) -> float | None:
    """Of a finished run: the time of its steps, and of what it fitted before them."""
    logs = (read_json(folder / "trainer_state.json") or {}).get("log_history", [])
    last = {name: value for log in logs for name, value in log.items()}
    return last[_FITTING] + last.get(SPENT, last.get("train_runtime", 0)) if _FITTING in last else None


@contextlib.contextmanager
def _holding(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder):
            yield
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _train(settings: Settings, arguments: TrainingArguments, corpus: Corpus) -> dict[str, object] | None:
    run, documents, validation = settings.run, pooled(corpus.training), pooled(corpus.validation)
    folder, description = Path(arguments.output_dir), describe_run(settings, documents + validation)
    checkpoint = checkpoint_to_resume(folder, description, arguments.resume_from_checkpoint)
    if checkpoint and arguments.should_log:
        logger.info(f"Resuming from {checkpoint}.")

    repo_id, token = None, settings.training.get("hub_token")
    if settings.training.get("push_to_hub") and arguments.process_index == 0:
        # Before the first step, so that a refusal wastes no training.
        repo_id = open_repository(arguments.hub_model_id or folder.resolve().name, arguments.hub_private_repo, token)
        check_write_access(repo_id, token)

    if arguments.device.type == "cpu":
        keep_freed_memory()
    set_seed(arguments.seed)
    start = starting_point(run, settings.model, settings.fitting)
    model, tokenizer = start.model, start.tokenizer
    check_tokenizer(tokenizer, model)
    model.sentence_encoder.check_length(max(map(len, [*documents, *validation, *pooled(corpus.report)])))
    model.config.architectures = [type(model).__name__]
    if start.is_converted and not checkpoint:
        sample = draw(documents, min(run.conversion_samples, len(documents)), arguments.seed)
        fit_new_layers(model, tokenizer, sample, arguments.device)
    own_length = model.config.max_sentence_length
    # A checkpoint reads whole sentences again, and what was chosen for the starting weights does not hold for it.
    saved_settings = {"max_sentence_length": own_length, **UNCALIBRATED}
    model.config.max_sentence_length = min(own_length, run.max_train_sentence_length or own_length)
    collator, began = DataCollatorForSentenceOrdering(tokenizer, model.config), time.perf_counter()
    examples = RunExamples(model, collator.processor, corpus.training, validation, arguments.seed, settings.fitting)
    if not checkpoint:
        model.to(arguments.device)
        examples.teach()
    fitting_seconds = time.perf_counter() - began
    if run.teacher and not is_teachable(model.config):
        raise UsageError("Only the berson presets learn from a --teacher. Leave it out.")
    if run.teacher:
        collator = DistillationCollator(tokenizer, model.config, TeacherCache(run, documents, arguments.device))
    items: Sequence[object] = documents
    if run.sentences_per_batch:
        items = batches_by_length(documents, run.sentences_per_batch, arguments.seed)
    if run.tokens_per_batch:
        items = batches_by_tokens(
            documents, collator.processor.lengths(documents), run.tokens_per_batch, arguments.seed
        )
    if arguments.bf16:
        lower_frozen_weights(model, torch.bfloat16)
    arguments.eval_on_start |= bool(run.model and not checkpoint and arguments.eval_strategy != "no")
    trainer = BersonTrainer(
        run=run,
        fitting=settings.fitting,
        probe=documents[0][:3],
        validation=corpus.validation,
        saved_settings=saved_settings,
        backbone=start.backbone,
        model=model,
        args=arguments,
        train_dataset=[{"sentences": item} for item in items],
        data_collator=collator,
    )
    trainer.accelerator.wait_for_everyone()
    if checkpoint and is_finished(checkpoint):
        trainer.restore_finished(checkpoint)
    else:
        if arguments.should_save:
            record_run(folder, description, describe_environment(arguments))
        if any(weight.requires_grad for weight in model.parameters()):
            trainer.train(resume_from_checkpoint=checkpoint)
        trainer.state.log_history.append({"step": trainer.state.global_step, _FITTING: fitting_seconds})
        if not run.lora_rank:
            # Saved at once, since assessing it takes a while.
            trainer.save_model()
    model.config.update(saved_settings)
    trainer.save_state()
    trainer.accelerator.wait_for_everyone()
    if run.model and trainer.kept_step == 0 < trainer.state.global_step:
        # The starting model was kept, so what was chosen for its weights still holds.
        saved = load_config(locate(run.model))
        model.config.update({name: getattr(saved, name) for name in UNCALIBRATED})
    with _leaving_together():
        if arguments.should_save:
            _finish(trainer, start, examples, corpus, settings)
        if arguments.should_log and (verdict := describe_gain(trainer)):
            logger.info(verdict)
        if repo_id:
            logger.info(f"Pushed: {trainer.push_to_hub(repo_id, token=token, revision=arguments.hub_revision)}")
    return _summary(trainer) if trainer.is_world_process_zero() else None


@contextlib.contextmanager
def _leaving_together() -> Iterator[None]:
    """Hold the other processes while the main one works alone, since with NCCL they must all close at one time.

    They wait in a group of their own, whose time limit outlasts that work.
    """
    is_launched = distributed.is_available() and distributed.is_initialized()
    group = distributed.new_group(backend="gloo", timeout=timedelta(days=1)) if is_launched else None
    yield
    if group:
        distributed.barrier(group)


def _finish(trainer: BersonTrainer, start: Start, examples: RunExamples, corpus: Corpus, settings: Settings) -> None:
    """Round, calibrate and describe the model in that order, so that its card is true of the weights as saved."""
    run, arguments = settings.run, trainer.args
    folder = Path(arguments.output_dir)
    model, tokenizer, dtype = trainer.model.eval(), start.tokenizer, getattr(torch, run.save_dtype)
    adapter = merge_lora(model, dtype) if run.lora_rank else {}
    model.float()
    examples.finish()
    for weight in model.parameters():
        weight.data = weight.data.to(dtype)
    for buffer in (buffers := own_buffers(model)).values():
        buffer.data = buffer.data.to(dtype if buffer.is_floating_point() else buffer.dtype)
    model.config.dtype, model.config.languages = dtype, run.card_text().only_languages()
    # The heads were fitted after the merge.
    adapter |= buffers | model.heads.state_dict(prefix="heads.")
    assessment = None
    if corpus.report:
        cases = shuffled_cases(corpus.report, arguments.seed)
        assessment = assess(model, tokenizer, cases, run.num_beams, calibrate=run.calibrate)
        model.config.step_temperature = assessment.temperature
    quotable = assessment.outcomes if assessment else []
    if corpus.quotable:
        quotable = assess(model, tokenizer, shuffled_cases(corpus.quotable, arguments.seed), run.num_beams).outcomes
    address = arguments.hub_model_id or folder.resolve().name
    environment = recorded_environment(folder) or "on a machine that was not recorded"
    text, lineage = run.card_text(), inherited(run.start)
    fitted = examples.were_read or start.is_converted
    facts = RunFacts(
        address, recipe(settings), text, corpus, trainer, environment, assessment, quotable, lineage, fitted
    )
    model.card = run_card(model, facts)
    with staging(folder) as scratch:
        # A run that goes on from an adapter gives an adapter again, and no copy of the backbone.
        is_whole = not (start.backbone and run.model)
        if is_whole:
            model.save_pretrained(scratch, max_shard_size=run.max_shard_size)
            tokenizer.save_pretrained(scratch)
        if start.backbone:
            save_adapter(place := scratch / "adapter" if is_whole else scratch, adapter, model.config, **start.backbone)
            (place / CARD_NAME).write_text(model.card, encoding="utf-8")
        _set_aside(folder / CARD_NAME, model.card)


def _set_aside(card: Path, new_text: str) -> None:
    """An earlier card may hold its author's own words."""
    if card.exists() and card.read_text(encoding="utf-8", errors="replace") != new_text:
        names = (card.with_suffix(f".{number}.md") for number in itertools.count(1))
        kept = card.rename(next(name for name in names if not name.exists()))
        logger.info(f"The earlier card is now {kept}.")


def _summary(trainer: BersonTrainer) -> dict[str, object]:
    return {
        "output_dir": trainer.args.output_dir,
        "steps": trainer.state.global_step,
        "kept_step": trainer.kept_step,
        "processes": trainer.args.world_size,
        "start_kendall_tau": trainer.validation_tau(0),
        "kendall_tau": trainer.validation_tau(trainer.kept_step),
    }
