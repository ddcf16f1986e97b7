"""A whole training run."""

import sys
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..data.formats import read_documents
from ..data.loading import find_splits
from ..data.sampling import sample
from ..hardware import keep_freed_memory
from ..processing import DataCollatorForSentenceOrdering
from .arguments import RunArguments, Settings
from .distillation import LessonCollator, Lessons
from .models import starting_point
from .resuming import checkpoint_to_resume, describe_run, is_finished, record_run
from .trainer import BersonTrainer


def train(settings: Settings) -> dict[str, Any] | None:
    """Train, or resume, and save the best model in the output folder. The main process gets a summary."""
    run = settings.run
    training_file, validation_file = _data_files(run)
    arguments = settings.training_arguments(validates=validation_file is not None)
    training = read_documents(training_file)
    usable = [document for document in training if 2 <= len(document) <= (run.max_train_sentences or len(document))]
    if not usable:
        limit = f" and at most {run.max_train_sentences}" if run.max_train_sentences else ""
        raise ValueError(f"{training_file} has no document of at least two sentences{limit}. Check its form.")
    documents = sample(usable, run.max_train_samples, arguments.seed)
    validation = (
        sample(read_documents(validation_file), run.max_eval_samples, arguments.seed) if validation_file else []
    )
    if arguments.should_log:
        print(
            f"Training on {len(documents)} of {len(training)} documents. "
            + (
                f"Validating on {len(validation)}." if validation else "With no validation data, the last step is kept."
            ),
            file=sys.stderr,
        )

    folder, description = Path(arguments.output_dir), describe_run(settings, documents + validation)
    checkpoint = checkpoint_to_resume(folder, description, arguments.resume_from_checkpoint)
    if checkpoint and arguments.should_log:
        print(f"Resuming from {checkpoint}.", file=sys.stderr)

    keep_freed_memory()
    set_seed(arguments.seed)
    model, tokenizer = starting_point(run, settings.model)
    collator = DataCollatorForSentenceOrdering(tokenizer, model.config)
    if run.teacher:
        collator = LessonCollator(tokenizer, model.config, Lessons(run, documents, arguments.device))
    trainer = BersonTrainer(
        run=run,
        model=model,
        args=arguments,
        train_dataset=[{"sentences": document} for document in documents],
        eval_dataset=[{"sentences": document} for document in validation] or None,
        data_collator=collator,
    )
    trainer.accelerator.wait_for_everyone()
    if arguments.should_save:
        record_run(folder, description)
    if checkpoint and is_finished(checkpoint):
        trainer.restore_finished(checkpoint)
    else:
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.save_model()
    trainer.save_state()
    trainer.accelerator.wait_for_everyone()
    return _summary(trainer) if trainer.is_world_process_zero() else None


def _data_files(run: RunArguments) -> tuple[Any, Any]:
    data = Path(str(run.data)).expanduser()
    splits = find_splits(data) if data.is_dir() else {"train": data}
    if "train" not in splits:
        raise ValueError(f"{run.data} has no train split, only {' and '.join(splits)}. Name a file with --data.")
    return splits["train"], run.validation_data or splits.get("validation")


def _summary(trainer: BersonTrainer) -> dict[str, Any]:
    state = trainer.state
    kept = state.best_global_step if state.best_model_checkpoint and trainer.args.load_best_model_at_end else None
    kept = kept or state.global_step
    measured: Any = next((log for log in state.log_history if log["step"] == kept and "eval_kendall_tau" in log), {})
    return {
        "output_dir": trainer.args.output_dir,
        "steps": state.global_step,
        "kept_step": kept,
        "processes": trainer.args.world_size,
        "kendall_tau": measured.get("eval_kendall_tau"),
    }
