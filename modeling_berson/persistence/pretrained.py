"""The model's ways in and out: `from_pretrained`, `save_pretrained` and `push_to_hub`."""

import os
import warnings
from pathlib import Path
from typing import Any, Self

import torch
from huggingface_hub import CommitInfo
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..backbones.base import family
from ..bundled import locate
from ..checks import Name, UsageError
from ..configuration import UNCALIBRATED, BersonConfig, all_settings
from ..upgrades import KEY_MAPPING
from .adapters import apply_adapter, is_adapter, load_adapter
from .card import CARD_NAME, true_card
from .flattening import add_code
from .hub import push
from .loading import (
    check_loading,
    has_tokenizer,
    hub_options,
    load_adapters_backbone,
    load_card,
    load_tokenizer,
    loading,
    require_safetensors,
)
from .lora import peft_base, with_peft_adapter
from .saving import staging


class BersonPreTrainedModel(PreTrainedModel):
    config_class = BersonConfig
    # Where the model was loaded from, as arguments for `load_tokenizer`, and the card that it came with.
    origin: dict[str, Any] | None = None
    card: str | None = None

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Name | None, *args: Any, **kwargs: Any) -> Any:
        """Load a checkpoint or an adapter. Its weights must be safetensors, and must fill the whole model.

        Args:
            pretrained_model_name_or_path: A folder, a Hub id, or one of the package's own checkpoints: "default",
                "large" or "multilingual".
            kwargs: The usual options of transformers, and settings of `BersonConfig` to change. The weights are raised
                to fp32, which training needs, unless `dtype` says otherwise. "auto" keeps the saved type.

        Returns:
            The model in eval mode, with any adapter merged in.
        """
        name, options = locate(pretrained_model_name_or_path), hub_options(kwargs)
        kwargs["dtype"] = kwargs.get("dtype") or kwargs.pop("torch_dtype", None) or torch.float32
        # On a GPU, transformers would fetch kernels from the Hub, and fail offline. The readers have no use for them.
        kwargs.setdefault("use_kernels", False)
        wants_report = kwargs.pop("output_loading_info", False)
        # A mismatch is let through only so that `check_loading` can explain it.
        kwargs |= {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
        # `AutoModel` has put an adapter's checkpoint in its place.
        adapter = (kwargs.pop("adapter_kwargs", None) or {}).get("_adapter_model_path")
        with loading(name):
            if base := peft_base(name, **options, token=kwargs.get("token")):
                adapter, name = name, locate(base[0])
                kwargs = {key: value for key, value in kwargs.items() if key != "subfolder"} | {
                    "revision": base[1] or "main"
                }
            adapter_options, options = options, hub_options(kwargs)
            if is_adapter(folder := Path(name, options.get("subfolder", ""))):
                model, report = cls._from_adapter(folder, kwargs)
            else:
                require_safetensors(name, **options, token=kwargs.get("token"))
                model, report = super().from_pretrained(name, *args, **({"key_mapping": KEY_MAPPING} | kwargs))
        check_loading(name, report)
        model.origin = {"name": name, **options}
        model.card = load_card(**model.origin, token=kwargs.get("token"))
        if adapter:
            with loading(adapter):
                model = with_peft_adapter(model, adapter, **adapter_options, token=kwargs.get("token"))
            model.config.update(UNCALIBRATED)
            model.card = None
        if (saved := model.config.architectures) and saved[0] not in [one.__name__ for one in cls.__mro__]:
            warnings.warn(
                f"{name} was saved by the class {saved[0]}, and is opened as {cls.__name__}, without that class's "
                f"changes. Use {saved[0]}.from_pretrained.",
                stacklevel=2,
            )
        return (model, report) if wants_report else model

    @classmethod
    def _from_adapter(cls, folder: Path, kwargs: dict[str, Any]) -> tuple[Self, dict[str, list[str]]]:
        """A whole model, with the adapter merged into its encoder."""
        settings = {name: kwargs[name] for name in all_settings() if name in kwargs}
        own = BersonConfig.from_pretrained(folder, **settings)
        config = kwargs.get("config") or own
        # The merged weights are rounded to the type that the adapter was saved with, whichever is asked for.
        saved, asked = own.dtype or torch.float32, str(kwargs["dtype"]).removeprefix("torch.")
        model = cls(config, load_adapters_backbone(folder, config.encoder_config, saved, kwargs)).to(saved).eval()
        report = apply_adapter(model, load_adapter(folder))
        return model if asked == "auto" else model.to(getattr(torch, asked)), report

    def save_pretrained(
        self,
        save_directory: str | os.PathLike,
        is_main_process: bool = True,
        *,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        """Save the weights, config, card and code. An interrupted save leaves an earlier checkpoint as it was.

        Args:
            save_directory: The folder to save to.
            is_main_process: Whether this process writes the files, in a distributed run.
            push_to_hub: Whether to upload the checkpoint afterwards.
            kwargs: The usual options of transformers, such as `max_shard_size` and `repo_id`.
        """
        # The "original" format would bring back old BERT's `gamma` and `beta`, which `Trainer` cannot resume from.
        kwargs = {"save_original_format": False} | kwargs
        with staging(save_directory) as folder:
            super().save_pretrained(folder, is_main_process, **kwargs)
            # Only the main process has written anything.
            is_written = (folder / "config.json").exists()
            if is_written and not hasattr(self.config, "part_modules"):
                add_code(folder, [*self.config.parts(), family(self.config.backbone)])
            if is_written and (card := true_card(self)):
                (folder / CARD_NAME).write_text(card, encoding="utf-8")
        if push_to_hub and is_written:
            # What is pushed is the folder, with the card and the tokenizer that were put there.
            saved = type(self).from_pretrained(folder := Path(save_directory), dtype="auto")
            saved.origin = saved.origin if has_tokenizer(folder) else self.origin
            options = ("commit_message", "private", "token", "revision", "create_pr", "max_shard_size")
            repo_id = kwargs.get("repo_id") or folder.resolve().name
            saved.push_to_hub(repo_id, **{name: kwargs[name] for name in options if name in kwargs})

    def push_to_hub(
        self, repo_id: str, *, tokenizer: PreTrainedTokenizerBase | None = None, **options: Any
    ) -> CommitInfo:
        """Upload the weights, config, tokenizer, card and code, in one commit.

        Args:
            repo_id: The repository, such as "your-name/orderer". It is created if it does not exist.
            tokenizer: The tokenizer to upload. The default is the one beside the checkpoint or backbone that was
                loaded.
            options: The usual options of transformers, such as `private`, `token`, `revision` and `commit_message`.

        Returns:
            The Hub's description of the commit.
        """
        if tokenizer is None and self.origin is None:
            raise UsageError("A checkpoint needs its tokenizer. Pass it: model.push_to_hub(repo_id, tokenizer=...).")
        if tokenizer is None:
            tokenizer = load_tokenizer(**self.origin or {}, token=options.get("token"))
        return push(self, tokenizer, repo_id, **options)
