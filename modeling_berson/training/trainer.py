"""`Trainer`, with a learning rate for the new layers and validation by search."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import EvalPrediction, Trainer, TrainerState

from ..evaluation import ordering_metrics
from .arguments import RunArguments
from .clock import Clock
from .distillation import distillation_loss


class BersonTrainer(Trainer):
    data_collator: Any
    lr_scheduler: Any

    def __init__(self, *, run: RunArguments, **kwargs: Any) -> None:
        super().__init__(compute_metrics=_measure, **kwargs)
        self.run = run
        self.clock = Clock(run.minutes) if run.minutes else None
        if self.clock:
            self.add_callback(self.clock)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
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

    def get_train_dataloader(self) -> Any:
        collator = self.data_collator
        if self.run.sentences_per_batch:
            self.data_collator = partial(_collate_whole_batch, collator)
        try:
            return super().get_train_dataloader()
        finally:
            self.data_collator = collator

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        if self.clock and self.lr_scheduler is None:
            self.lr_scheduler = self.clock.scheduler(optimizer or self.optimizer, self.args)
        return super().create_scheduler(num_training_steps, optimizer)

    def restore_finished(self, checkpoint: str) -> None:
        """Stand as at the end of a run. Resuming from its last checkpoint would take one step too many."""
        self.state = TrainerState.load_from_json(f"{checkpoint}/trainer_state.json")
        best = self.args.load_best_model_at_end and self.state.best_model_checkpoint
        kept = Path(checkpoint).with_name(Path(best or checkpoint).name)
        self._load_from_checkpoint(str(kept))

    def compute_loss(self, model: nn.Module, inputs: Any, return_outputs: bool = False, **kwargs: Any) -> Any:
        lessons = inputs.get("lessons")
        outputs = model(**{name: value for name, value in inputs.items() if name != "lessons"})
        loss = outputs.loss
        if lessons is not None:
            loss = loss + distillation_loss(outputs, inputs["labels"], lessons, self.run, self.model.config)
        return (loss, outputs) if return_outputs else loss

    @torch.no_grad()
    def prediction_step(self, model: nn.Module, inputs: Any, *args: Any, **kwargs: Any) -> tuple[Tensor, Any, Tensor]:
        """The loss and the search share one pass through the backbone."""
        inputs = self._prepare_inputs(dict(inputs))
        inputs.pop("lessons", None)
        labels, ids = inputs.pop("labels"), inputs["sentence_ids"]
        with self.accelerator.autocast():
            encoded = self.model._encode(**inputs)
        orders = self.model._search(*encoded, ids, self.run.num_beams).orders
        return self.model._score(*encoded, labels).loss, (orders, ids), labels


def _collate_whole_batch(collator: Any, items: list[Any]) -> Any:
    return collator([document for item in items for document in item["sentences"]])


def _measure(evaluation: EvalPrediction) -> dict[str, float]:
    orders, sentence_ids = evaluation.predictions
    return ordering_metrics(orders, evaluation.label_ids, sentence_ids)
