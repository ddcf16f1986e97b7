"""`Trainer`, with a learning rate for the new layers and validation by search."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import CommitInfo
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader
from transformers import EvalPrediction, Trainer, TrainerState

from ..checks import UsageError
from ..configuration import BersonConfig
from ..data.domains import Domains, pooled
from ..evaluation import ordering_metrics
from ..parts import Value
from ..persistence.adapters import is_adapter, load_adapter, save_adapter
from ..processing import DataCollatorForSentenceOrdering
from .arguments import RunArguments
from .clock import Clock
from .distillation import distillation_loss
from .lora import adapter_weights


class BersonTrainer(Trainer):
    data_collator: Any
    lr_scheduler: LRScheduler | None

    def __init__(
        self,
        *,
        run: RunArguments,
        fitting: dict[str, Value],
        probe: list[str],
        validation: Domains,
        saved_settings: dict[str, Any],
        backbone: dict[str, Any] | None,
        **kwargs: object,
    ) -> None:
        """Take these beside the arguments of `Trainer`.

        Args:
            run: The run's own settings.
            fitting: The parts' own flags.
            probe: A short document, on which a model is tried before it is saved.
            validation: The validation documents.
            saved_settings: The settings that a saved model has in place of those that it trains with.
            backbone: The `name` and `revision` of the pretrained backbone, if the run trains an adapter for one.
        """
        records = [{"sentences": document} for document in pooled(validation)]
        try:
            super().__init__(compute_metrics=partial(_measure, validation), eval_dataset=records or None, **kwargs)
        except (ImportError, RuntimeError, ValueError) as error:
            raise UsageError(f"These training arguments cannot be used here: {error}") from error
        self.run, self.fitting, self.probe = run, fitting, probe
        self.saved_settings, self.backbone = saved_settings, backbone
        self.clock = Clock(run.minutes)
        self.add_callback(self.clock)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Every save comes through here, so a model that has diverged never replaces a sound one."""
        was_training = self.model.training
        with torch.no_grad():
            batch = DataCollatorForSentenceOrdering.__call__(self.data_collator, [self.probe]).to(self.model.device)
            values = [self.model.eval()(**batch).loss, *(weight.sum() for weight in self.model.parameters())]
        self.model.train(was_training)
        if not all(value.isfinite() for value in values):
            raise UsageError(
                f"Training has diverged by step {self.state.global_step}, so that model was not saved. Train at a "
                "lower learning rate, into another --output-dir."
            )
        with _changed(self.model.config, self.saved_settings) as config:
            if not self.backbone:
                super().save_model(output_dir, _internal_call)
            elif self.args.should_save:
                folder = Path(output_dir or self.args.output_dir)
                save_adapter(folder, adapter_weights(self.model), config, **self.backbone)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        if is_adapter(resume_from_checkpoint):
            self.model.load_state_dict(load_adapter(resume_from_checkpoint), strict=False)
        else:
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        """The stock method would find no weights in an adapter, and keep the last step."""
        self._load_from_checkpoint(self.state.best_model_checkpoint)

    def push_to_hub(self, repo_id: str, **options: object) -> CommitInfo:
        """The stock method would upload the run's pickles, and write a blank card over the true one."""
        return self.model.push_to_hub(repo_id, tokenizer=self.data_collator.tokenizer, **options)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new and self.run.head_learning_rate is not None:
            backbone = set(self.model.backbone.parameters())
            for group in list(optimizer.param_groups):
                head = [parameter for parameter in group["params"] if parameter not in backbone]
                group["params"] = [parameter for parameter in group["params"] if parameter in backbone]
                optimizer.add_param_group(group | {"params": head, "lr": self.run.head_learning_rate})
        return optimizer

    def get_train_dataloader(self) -> DataLoader:
        collator = self.data_collator
        if self.run.fills_batches:
            self.data_collator = partial(_collate_whole_batch, collator)
        try:
            return super().get_train_dataloader()
        finally:
            self.data_collator = collator

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> LRScheduler:
        if self.run.minutes and self.lr_scheduler is None:
            self.lr_scheduler = self.clock.scheduler(optimizer or self.optimizer, self.args)
        return super().create_scheduler(num_training_steps, optimizer)

    def restore_finished(self, checkpoint: str) -> None:
        """Stand as at the end of a run. Resuming from its last checkpoint would take one step too many."""
        self.state = TrainerState.load_from_json(f"{checkpoint}/trainer_state.json")
        best = self.args.load_best_model_at_end and self.state.best_model_checkpoint
        kept = Path(checkpoint).with_name(Path(best or checkpoint).name)
        self._load_from_checkpoint(str(kept))

    def compute_loss(
        self, model: nn.Module, inputs: dict, return_outputs: bool = False, **kwargs: object
    ) -> Tensor | tuple:
        self.clock.count(len(inputs["labels"]) if model.training else 0)
        if model.training:
            progress = self.clock.share if self.run.minutes else self.state.global_step / self.state.max_steps
            for part in self.model.parts():
                part.pace(progress, self.fitting)
        lessons = inputs.get("lessons")
        outputs = model(**{name: value for name, value in inputs.items() if name != "lessons"})
        loss = outputs.loss
        # While a part learns alone, the decoder takes no steps that a teacher could correct.
        if lessons is not None and model.training and "step_log_probabilities" in outputs:
            loss = loss + distillation_loss(outputs, inputs["labels"], lessons, self.run, self.model.config)
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: object, **kwargs: object) -> None:
        """With `--minutes`, `Trainer` would work out its speeds from a number of steps that stands for no end."""
        wrong = ("train_samples_per_second", "train_steps_per_second") if self.run.minutes else ()
        super().log({name: value for name, value in logs.items() if name not in wrong}, *args, **kwargs)

    def evaluate(self, *args: object, **kwargs: object) -> dict[str, float]:
        """The width of the search is the run's, and is not saved with the model."""
        with _changed(self.model.config, {"eval_num_beams": self.run.num_beams}) as config:
            kwargs["ignore_keys"] = [key for key in config.keys_to_ignore_at_inference if key != "log_probability"]
            metrics = super().evaluate(*args, **kwargs)
        if self.is_in_train and self.state.global_step == 0 and self.args.load_best_model_at_end:
            self._save_start_as_best(metrics)
        return metrics

    def _save_start_as_best(self, metrics: dict[str, float]) -> None:
        """`Trainer` validates the start if asked, but would not keep it when no later step is better."""
        folder = str(Path(self.args.output_dir, "checkpoint-0"))
        self.save_model(folder, _internal_call=True)
        self._determine_best_metric(metrics, trial=None)
        self.state.best_model_checkpoint = folder

    @property
    def kept_step(self) -> int:
        """The step whose weights the finished run holds."""
        has_chosen = self.state.best_model_checkpoint and self.args.load_best_model_at_end
        return self.state.best_global_step if has_chosen else self.state.global_step

    def validation_tau(self, step: int) -> float | None:
        """Give the validation τ of that step, or None if it was not validated."""
        logs = (log for log in self.state.log_history if log["step"] == step)
        return next((log["eval_kendall_tau"] for log in logs if "eval_kendall_tau" in log), None)


@contextlib.contextmanager
def _changed(config: BersonConfig, settings: dict[str, Any]) -> Iterator[BersonConfig]:
    own = {name: getattr(config, name) for name in settings}
    config.update(settings)
    try:
        yield config
    finally:
        config.update(own)


def _collate_whole_batch(collator: DataCollatorForSentenceOrdering, items: list[dict]) -> object:
    return collator([document for item in items for document in item["sentences"]])


def _measure(domains: Domains, evaluation: EvalPrediction) -> dict[str, float]:
    """Give the pooled metrics and, for learning curves, the τ and the order's loss in each of several domains."""
    (log_probabilities, orders), truths = evaluation.predictions, evaluation.label_ids
    # The collator and the search both keep a sentence's copies in turn, so those are never counted as misplaced.
    metrics, start = ordering_metrics(orders, truths), 0
    for name, documents in domains.items() if len(domains) > 1 else ():
        own, choices = slice(start, start := start + len(documents)), [max(1, len(one) - 1) for one in documents]
        metrics[f"kendall_tau/{name}"] = ordering_metrics(orders[own], truths[own])["kendall_tau"]
        metrics[f"order_loss/{name}"] = -float((log_probabilities[own] / choices).mean())
    return metrics
