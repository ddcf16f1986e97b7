"""Trains and evaluates several systems with several seeds. Each result is saved as it comes, so nothing is redone."""

import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ..checks import UsageError, check_names
from ..data.benchmarks import benchmark_named
from ..data.domains import pooled, read_domains
from ..data.records import ReadOptions
from ..data.writing import write_whole
from ..evaluation.layout import Findings, Name, Prose
from ..evaluation.markdown import as_markdown
from ..evaluation.outcomes import Case, Outcome, shuffled_cases
from ..evaluation.tables import preset_tables
from ..evaluation.trials import Trial, Trials
from ..hardware import describe_device
from ..modeling import BersonForSentenceOrdering
from ..parts import Part, Value
from ..persistence.card import CARD_NAME
from ..persistence.loading import load_tokenizer, public_name
from ..persistence.progress import locked, read_json, write_json
from ..pipelines import SentenceOrderingPipeline
from ..presets import PRESETS, systems
from .arguments import Settings
from .clock import SEEN
from .corpus import read_corpus
from .flags import parse_settings
from .resuming import changed_settings, describe_run
from .run import training_seconds

logger = logging.getLogger(__name__)

# Of the shuffles and the bootstrap, which are the same for every run.
_SEED = 42
# All that the tables need of a run, so its model may be deleted.
_RESULT = "result.json"
# The documents that each of `all` sees, unless the run's length is given.
_DOCUMENTS = 2000
# The flags of `berson train` that `--documents` stands in place of.
_LENGTHS = ("--minutes", "--max-steps", "--num-train-epochs")
# These cannot stand beside a preset's own `--tokens-per-batch`.
_BATCH_SIZES = ("--per-device-train-batch-size", "--sentences-per-batch")
# A last batch may be larger for one system than for another, so counts within this ratio pass as equal.
_EQUAL_WITHIN = 1.05


@dataclass
class Comparison:
    flags: list[str]  # of `berson train`, for every run
    folder: Path
    systems: list[str]
    seeds: list[int]
    split: str
    jobs: int
    documents: int | None = None  # how many each system is to see in training, with repeats

    def settings(self) -> Settings:
        return parse_settings([*self.flags, f"--output-dir={self.folder}"])

    def run(self) -> Findings:
        """The tables, which are also saved in the folder."""
        with locked(self.folder / "tables.md"):
            return self._run()

    def _run(self) -> Findings:
        settings = self.settings()
        if "all" in self.systems:
            self.systems = list(
                dict.fromkeys(name for one in self.systems for name in (PRESETS if one == "all" else [one]))
            )
            has_length = settings.run.minutes or settings.training.keys() & {"max_steps", "num_train_epochs"}
            if not (self.documents or has_length):
                # The usual three epochs of a large corpus would be too long for so many systems.
                self.documents = _DOCUMENTS
        check_names(self.systems, systems(), "preset")
        if not settings.run.encoder:
            raise UsageError("Each preset is built on a backbone. Name it with --encoder.")
        if self.documents:
            self.flags = [*self.flags, *self._length_flags(settings, self.documents)]
            settings = self.settings()
        data = str(settings.run.data)
        documents = read_domains(data, self.split, ReadOptions.of(settings.run))
        training = pooled(read_corpus(settings.run, _SEED).training)
        length = {"--documents": self.documents} if self.documents else {}
        self._check_same(describe_run(settings, training + pooled(documents)) | {"split": self.split} | length)

        runs = [(system, seed) for seed in self.seeds for system in self.systems]
        if self.jobs > 1:
            with ThreadPoolExecutor(self.jobs) as pool:
                # After a failure, `map` cancels the runs that have not begun.
                list(pool.map(self._train, *zip(*runs, strict=True)))
        # One at a time, since they are timed.
        cases = shuffled_cases(documents, _SEED)
        results = {run: self._result(*run, cases, settings.run.num_beams, len(training)) for run in runs}

        own = {system: [results[system, seed] for seed in self.seeds] for system in self.systems}
        trials = Trials({system: _trial(own[system]) for system in own}, _SEED, [case.domain for case in cases])
        setting: Prose = [
            f"On the {len(cases)} {self.split} documents of ",
            Name(public_name(data)),
            f", after training on {len(training)} documents. ",
            *_backbones(self.systems, str(settings.run.encoder)),
            f" Figures are means over the seeds ({', '.join(map(str, self.seeds))}), "
            "with 95% bootstrap intervals over documents and seeds. Speed is on "
            f"{' and '.join(sorted({one['device'] for one in results.values()}))}.",
            _inequality([trials.systems[system] for system in own if own[system][0].get("steps")]),
        ]
        is_nips_test = benchmark_named(Path(data)) == "nips" and self.split == "test"
        findings = Findings(setting, preset_tables(trials, is_nips_test=is_nips_test), trials.figures())
        write_whole(self.folder / "tables.md", [as_markdown(findings)])
        return findings

    def _length_flags(self, settings: Settings, documents: int) -> list[str]:
        """Flags for a run that sees this many documents, whatever the size of a preset's batches."""
        if rival := self._given(_LENGTHS):
            raise UsageError(f"--documents stands in place of {rival}. Leave one out.")
        available = len(pooled(read_corpus(settings.run, _SEED).training))
        # A sample, and not a part of an epoch, so that the systems which take no steps are fitted on it too.
        sample = [f"--max-train-samples={documents}"] if documents < available else []
        # The last flag undoes a recipe's number of steps, which would overrule the epochs.
        return [*sample, f"--num-train-epochs={max(1, documents / available)}", "--max-steps=-1"]

    def _given(self, names: tuple[str, ...]) -> str | None:
        """The first of these flags that is on the command line, as against in the recipe."""
        given = (flag.split("=")[0].replace("_", "-") for flag in self.flags)
        return next((name for name in given if name in names), None)

    def _check_same(self, description: dict) -> None:
        recorded = read_json(path := self.folder / "comparison.json") or description
        if changed := changed_settings(recorded, description):
            raise UsageError(
                f"{self.folder} holds a comparison with other settings ({changed}). Choose another --output-dir."
            )
        write_json(path, description)

    def _train(self, system: str, seed: int) -> None:
        folder = self.folder / system / f"seed-{seed}"
        if (folder / _RESULT).exists():
            return
        # A run's card is written last. Without checkpoints it could not be resumed for that, but its model is whole.
        if (folder / "config.json").exists() and (
            (folder / CARD_NAME).exists() or not any(folder.glob("checkpoint-*"))
        ):
            return
        folder.mkdir(parents=True, exist_ok=True)
        logger.info(f"Training {system} with seed {seed}. Its log is {folder / 'train.log'}.")
        settings, training = systems()[system], _suited_flags(system)
        if self._given(_BATCH_SIZES):
            training.pop("tokens_per_batch", None)
        suited, own = ([f"--{name}={value}" for name, value in one.items()] for one in (training, settings))
        # What suits a preset overrides the recipe, and its flags too, which are meant for a pretrained encoder.
        flags = [*self.flags, *suited, *own, f"--seed={seed}", f"--output-dir={folder}"]
        with (folder / "train.log").open("ab") as log:
            status = subprocess.call([sys.executable, "-m", "modeling_berson", "train", *flags], stdout=log, stderr=log)
        if status:
            lines = (folder / "train.log").read_text(encoding="utf-8", errors="replace").splitlines()
            raise UsageError(f"{system} stopped with status {status}; the same command resumes. {''.join(lines[-1:])}")

    def _result(self, system: str, seed: int, cases: list[Case], num_beams: int, sample_size: int) -> dict:
        folder = self.folder / system / f"seed-{seed}"
        self._train(system, seed)
        if not (result := read_json(path := folder / _RESULT)):
            logger.info(f"Evaluating {system} with seed {seed}.")
            model = BersonForSentenceOrdering.from_pretrained(folder)
            # A stray document in another language than the card's must not end a comparison after its training.
            orderer = SentenceOrderingPipeline(model, load_tokenizer(folder), num_beams=num_beams, check_language=False)
            documents = [{"sentences": case.shuffled} for case in cases]
            orderer(documents[:2])
            start = time.perf_counter()
            found = zip(cases, orderer(documents), strict=True)
            result = {"seconds": time.perf_counter() - start, "device": describe_device(orderer.device)}
            result["training_seconds"] = training_seconds(folder)
            result |= _exposure(folder, model, sample_size)
            result["ranks"] = [Outcome(case, one["order"], one["score"]).ranks for case, one in found]
            write_json(path, result)
        return result


def _suited_flags(system: str) -> dict[str, Value]:
    return dict(PRESETS[str(systems()[system]["preset"])].training)


def _backbones(names: list[str], encoder: str) -> Prose:
    """A sentence that names the recipe's backbone, and that of each system which brings its own."""
    own = {name: backbone for name in names if (backbone := _suited_flags(name).get("encoder"))}
    prose: Prose = [Name(public_name(encoder))] if len(own) < len(names) else []
    for name, backbone in own.items():
        prose += [", or " if prose else "", Name(public_name(str(backbone))), " for ", Name(name)]
    return ["The backbone, where a system has one, is ", *prose, "."]


def _exposure(folder: Path, model: BersonForSentenceOrdering, sample_size: int) -> dict[str, int | None]:
    """A finished run's steps, and the documents that it saw. One without steps reads its sample once, or not at all."""
    state = read_json(folder / "trainer_state.json") or {}
    if (steps := state.get("global_step")) == 0:
        is_fitted = any(part.learn is not Part.learn for part in model.config.parts())
        return {"steps": 0, SEEN: sample_size if is_fitted else 0}
    counts = (log[SEEN] for log in reversed(state.get("log_history", [])) if SEEN in log)
    return {"steps": steps, SEEN: next(counts, None)}


def _trial(results: list[dict]) -> Trial:
    """One system's results with all the seeds. Those of an earlier release lack some of the costs."""

    def mean(key: str) -> float | None:
        values = [one[key] for one in results if one.get(key) is not None]
        return fmean(values) if values else None

    speed = len(results[0]["ranks"]) / fmean(one["seconds"] for one in results)
    return Trial([one["ranks"] for one in results], speed, mean("training_seconds"), mean(SEEN))


def _inequality(trials: list[Trial]) -> str:
    """A warning for the reader of the tables, if these systems did not see equally many documents."""
    counts = [trial.documents_seen for trial in trials if trial.documents_seen]
    if not counts or max(counts) <= _EQUAL_WITHIN * min(counts):
        return ""
    return (
        f" The systems saw from {min(counts):,.0f} to {max(counts):,.0f} documents in training, so a difference may "
        "come from that and not from the method."
    )
