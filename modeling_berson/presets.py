"""Whole systems by name: a preset is a choice of parts, and the settings that make them that system."""

from dataclasses import dataclass

from .checks import UsageError
from .parts import PARTS, Value

BERSON = "BERSON (Cui, Li and Zhang, EMNLP 2020)"
_BASELINE = f"a baseline of {BERSON}"


@dataclass(frozen=True)
class Preset:
    citation: str
    settings: dict[str, Value]


PRESETS: dict[str, Preset] = {}


def register_preset(name: str, citation: str, **settings: Value) -> None:
    """Name a system, for `preset=` and `--preset`. The settings are keys of `BersonConfig`, the slots among them."""
    if name in _BUILT_IN:
        raise UsageError(f"The preset {name!r} is taken. Choose another name.")
    PRESETS[name] = Preset(citation, settings)


def list_presets() -> list[str]:
    """The names that `preset=` and `--preset` take."""
    return list(PRESETS)


def _add(name: str, citation: str, encoder: str, decoder: str, **settings: Value) -> None:
    PRESETS[name] = Preset(citation, {"sentence_encoder_type": encoder, "decoder_type": decoder, **settings})


_SPARSE: dict[str, Value] = {
    "pair_directions": "one",
    "max_partners": 12,
    "unread_pairs": "learnt",
    "guide_in_training": False,
}
_add("berson", BERSON, "pairs", "relational-pointer")
_add("berson-sparse", f"a form of {BERSON} that reads few pairs", "pairs", "relational-pointer", **_SPARSE)
_add("berson-shared", f"a form of {BERSON} whose pairs share their lower layers", "shared-pairs", "relational-pointer")
_add("berson-joint", f"a form of {BERSON} that reads a document once", "joint", "relational-pointer")
_add("hrse-pd", f"HRSE+PD, {_BASELINE}", "pairs", "pointer")
_add("bert-pair-pd", f"BertPairPD, {_BASELINE}", "mean-pairs", "pointer")
_add("bert-sen-pd", f"BertSenPD, {_BASELINE}", "single", "pointer")
_add("b-tsort", "B-TSort (Prabhumoye et al., 2020)", "pairs", "topological")
_add("pairwise", "the pairwise model of Chen et al. (2016)", "pairs", "pairwise")
_add("ranktxnet", "RankTxNet (Kumar et al., 2020)", "single", "ranker")
_add("bert4so", "BERT4SO (Zhu et al., 2021)", "sequence", "ranker")
_BUILT_IN = frozenset(PRESETS)

# Table 5 of the paper.
ABLATIONS: dict[str, dict[str, Value]] = {
    "no-ordered-module": {"use_ordered_module": False},
    "no-unordered-module": {"use_unordered_module": False},
    "no-pair-loss": {"pair_loss_weight": 0},
}
# What `berson compare` runs unless it is told otherwise.
USUAL_SYSTEMS = [
    "berson", "berson-shared", "berson-joint", "hrse-pd", "bert-pair-pd", "bert-sen-pd", "b-tsort", "pairwise",
    "ranktxnet", "bert4so", "ranktxnet-listnet", "ranktxnet-lambdarank", "ranktxnet-ranknet", "ranktxnet-ranksvm",
    "ranktxnet-pointwise", *ABLATIONS,
]  # fmt: skip


def systems() -> dict[str, dict[str, Value]]:
    """All that can be compared, each as a "preset" and changes to it."""
    return {
        **{name: {"preset": name} for name in PRESETS},
        **{f"ranktxnet-{loss}": {"preset": "ranktxnet", "ranking_loss": loss} for loss in PARTS["ranking_loss"]},
        **{name: {"preset": "berson", **changes} for name, changes in ABLATIONS.items()},
    }
