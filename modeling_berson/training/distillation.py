"""Learning from a trained checkpoint, whose outputs for each document are computed once and kept on disk.

The collator shows a document in an order that depends on its text alone, so a teacher's outputs line up with a
student's whatever their tokenizers.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import torch
from accelerate import PartialState
from huggingface_hub import cached_assets_path
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase
from transformers.utils import ModelOutput

from ..bundled import locate
from ..checks import UsageError
from ..configuration import BersonConfig
from ..decoders.base import Decoder
from ..inference.runtime import Runtime
from ..inputs.batching import PADDING, batches
from ..inputs.documents import as_sentences
from ..inputs.languages import detect_language, is_foreign
from ..losses.base import mean_where
from ..modeling import BersonForSentenceOrdering
from ..parts import PARTS, pair_mask
from ..persistence.card import weights_digest
from ..persistence.loading import load_tokenizer
from ..processing import DataCollatorForSentenceOrdering, fingerprint
from .arguments import RunArguments
from .resuming import is_whole

# The teacher's outputs that are kept, and how many of their leading dimensions count sentences.
_OUTPUTS = {"step_log_probabilities": 2, "pair_logits": 2, "sentence_vectors": 1, "relations": 2}


def is_teachable(config: BersonConfig) -> bool:
    """Whether a model has all the outputs that are taught."""
    decoder = cast(type[Decoder], PARTS["decoder_type"][config.decoder_type])
    return config.needs("sentences") and decoder.learns_from_teacher


class TeacherCache:
    """A teacher's outputs, a file a document, in a folder named for its weights and its precision."""

    def __init__(self, run: RunArguments, documents: Sequence[list[str]], device: torch.device) -> None:
        teacher = BersonForSentenceOrdering.from_pretrained(locate(run.teacher))
        longest, languages = run.max_taught_sentences, teacher.config.languages
        has_all = is_teachable(teacher.config) and teacher.decoder.has_pair_head
        if not (has_all or run.encoder or run.model):
            raise UsageError(
                f"{run.teacher} has no trained pair head and pointer for a student to copy. Name the student with "
                "--encoder or --model, or use a teacher with a berson preset."
            )
        self.taught = list(_OUTPUTS) if has_all else ["step_log_probabilities"]
        runtime = Runtime(teacher, load_tokenizer(run.teacher), device, backend=run.teacher_backend)
        root = Path(run.teacher_cache or cached_assets_path("modeling_berson", "teachers"))
        identity = fingerprint(teacher.config.to_json_string() + weights_digest(teacher)).hex()[:16]
        self.folder = root / f"{identity}-{runtime.backend}-{runtime.dtype}".replace("torch.", "")

        state = PartialState()
        short = [document for document in documents if 2 <= len(document) <= (longest or len(document))]
        # In a language that it has not learnt, a teacher would only mislead.
        distinct = {
            self.path(document): document
            for document in short
            if not (languages and is_foreign(detect_language(document), languages))
        }
        self._paths = set(distinct)
        if short and not distinct:
            raise UsageError(
                f"{run.teacher} has learnt only {', '.join(languages or [])}, and no document that it could teach "
                "is in that language. Choose another --teacher, or leave it out."
            )
        if not distinct:
            raise UsageError(f"No document has at most {longest} sentences to be taught. Raise --max-taught-sentences.")
        share = list(distinct)[state.process_index :: state.num_processes]
        # The second pass finds work only on machines that share no disk, each of which needs every lesson.
        for paths in (share, list(distinct) if state.is_local_main_process else []):
            if missing := sorted((distinct[path] for path in paths if not is_whole(path)), key=len):
                collator = DataCollatorForSentenceOrdering(runtime.processor)
                for batch in batches(tqdm(missing, "Teacher", unit="document", disable=not state.is_main_process)):
                    with torch.no_grad():
                        self._save(batch, runtime.model(**collator(batch).to(device)))
            state.wait_for_everyone()

    def lesson(self, document: list[str]) -> dict[str, Tensor]:
        """The teacher's outputs, or nothing for a document that this run does not teach, such as one to validate on."""
        return load_file(path) if (path := self.path(document)) in self._paths else {}

    def path(self, document: list[str]) -> Path:
        name = fingerprint(json.dumps(document)).hex()
        return self.folder / name[:2] / f"{name}.safetensors"

    def _save(self, documents: list[list[str]], outputs: ModelOutput) -> None:
        for row, document in enumerate(documents):
            lesson = {
                name: _unpadded(outputs, name, row, len(document)).to("cpu", torch.float16).contiguous()
                for name in self.taught
            }
            path = self.path(document)
            path.parent.mkdir(parents=True, exist_ok=True)
            # A killed run must not leave half a file under the real name.
            save_file(lesson, partial := path.with_suffix(f".{os.getpid()}"))
            partial.replace(path)


class DistillationCollator(DataCollatorForSentenceOrdering):
    """Adds "lessons" to a batch: for each document the teacher's outputs, or nothing."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: BersonConfig, lessons: TeacherCache) -> None:
        super().__init__(tokenizer, config)
        self.lessons = lessons

    def __call__(self, records: Sequence[object]) -> dict[str, object]:
        documents = [as_sentences(record, "A record") for record in records]
        return {**super().__call__(documents), "lessons": list(map(self.lessons.lesson, documents))}


def distillation_loss(
    student: ModelOutput, labels: Tensor, lessons: list[dict[str, Tensor]], run: RunArguments, config: BersonConfig
) -> Tensor:
    """What teaching adds to Eq. 16, averaged over the documents.

    Both of its cross-entropies are linear in their targets, so moving `teacher_weight` of each target from the truth to
    the teacher's distribution adds that share of the difference. A student that began as the teacher's copy shares its
    vector spaces, and is drawn to its x_i and C_ij too.
    """
    total = student.loss.new_zeros(())
    for row, lesson in enumerate(lessons):
        if not lesson:
            continue
        order = labels[row][labels[row] != PADDING]
        size = len(order)
        own = {name: _unpadded(student, name, row, size).float() for name in lesson}
        step_shift = lesson["step_log_probabilities"].float().softmax(-1) - functional.one_hot(order, size)
        pointer = -(step_shift * own["step_log_probabilities"].nan_to_num(neginf=0)).sum() / (size - 1)
        total = total + run.teacher_weight * pointer
        if "pair_logits" not in lesson:
            continue

        is_pair, places = pair_mask(torch.ones_like(order, dtype=torch.bool)[None]), order.argsort()
        pair_shift = lesson["pair_logits"].float().softmax(-1) - functional.one_hot(
            (places[:, None] > places).long(), 2
        )
        pairs = mean_where(-(pair_shift * own["pair_logits"].log_softmax(-1)).sum(-1)[None], is_pair)[0]
        total = total + run.teacher_weight * config.pair_loss_weight * pairs

        if not (run.encoder or run.model):
            total = total + run.teacher_feature_weight * (
                _relative_error(own["relations"][is_pair[0]], lesson["relations"][is_pair[0]].float())
                + _relative_error(own["sentence_vectors"], lesson["sentence_vectors"].float())
            )
    return total / len(lessons)


def _unpadded(outputs: ModelOutput, name: str, row: int, size: int) -> Tensor:
    return outputs[name][(row, *[slice(size)] * _OUTPUTS[name])]


def _relative_error(vectors: Tensor, targets: Tensor) -> Tensor:
    return functional.mse_loss(vectors, targets) / targets.square().mean()
