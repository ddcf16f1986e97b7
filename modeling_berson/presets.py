"""Whole systems by name: a preset is a choice of parts, and the settings that make them that system."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field

from .checks import UsageError
from .parts import PARTS, Value

BERSON = "BERSON (Cui, Li and Zhang, EMNLP 2020)"
_BASELINE = f"a baseline of {BERSON}"


@dataclass(frozen=True)
class Preset:
    citation: str
    settings: dict[str, Value]
    # Flags of `berson train` that suit it: its defaults, and what `berson compare` runs it with.
    training: dict[str, Value] = field(default_factory=dict)
    # The defaults of `berson train --model` for a checkpoint of this system.
    fine_tuning: dict[str, Value] = field(default_factory=dict)


PRESETS: dict[str, Preset] = {}


def register_preset(name: str, citation: str, **settings: Value) -> None:
    """Name a system, for `preset=` and `--preset`. The settings are keys of `BersonConfig`, the slots among them."""
    if name in _BUILT_IN:
        raise UsageError(f"The preset {name!r} is taken. Choose another name.")
    PRESETS[name] = Preset(citation, settings)


def list_presets() -> list[str]:
    """List the names of the presets, for `preset=` and `--preset`.

    Those also take a preset's variants: `ranktxnet-LOSS`, `feature-ranker-LOSS` or just `LOSS` for any ranking loss,
    and the ablations `no-ordered-module`, `no-unordered-module` and `no-pair-loss`.
    """
    return list(PRESETS)


def _add(
    name: str, citation: str, encoder: str, decoder: str, training: dict | None = None, /, **settings: Value
) -> None:
    slots = {"sentence_encoder_type": encoder, "decoder_type": decoder}
    PRESETS[name] = Preset(citation, slots | settings, training or {})


def _rates(backbone: float, above: float | None = None) -> dict[str, Value]:
    return {"learning_rate": backbone, "head_learning_rate": above or backbone}


def _transformer(layers: int, heads: int, width: int) -> dict[str, Value]:
    return {"num_paragraph_layers": layers, "num_attention_heads": heads, "intermediate_size": width}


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
_add("bert4so", "BERT4SO (Zhu et al., 2021)", "sequence", "ranker", ranking_loss="margin-listmle")

# fmt: off
_add("erson", "ERSON (Li, Cui and Zhang, 2021)", "shared-pairs", "relational-pointer")
_add("manku", "the global pairwise model of Manku and Paul (2022)", "pairs", "global-pairwise", sharpness=10,
     **_transformer(2, 12, 3072))

# Without pretraining.
_add("attordernet", "ATTOrderNet (Cui et al., 2018)", "bilstm", "pointer", _rates(2e-3, 2e-4), hidden_size=1024,
     **_transformer(2, 8, 2048))
_add("fudecoder", "the enhanced pointer of Yin et al. (2020)", "bilstm", "future-history", _rates(2e-3, 4e-4),
     hidden_size=512, **_transformer(2, 4, 512))
_CHEN_CNN: dict[str, Value] = {"filter_widths": "3", "num_filters": 100, "filter_activation": "tanh"}
_GONG_CNN: dict[str, Value] = {"filter_widths": "3,4,5", "num_filters": 512}
for _words in ("cbow", "cnn", "lstm"):
    _add(f"chen-{_words}", "a pairwise model of Chen et al. (2016)", _words, "pairwise", _rates(2e-3), hidden_size=100,
         **(_CHEN_CNN if _words == "cnn" else {}))
for _words in ("cbow", "cnn", "lstm"):
    _add(f"gong-{_words}", "a pointer network of Gong et al. (2016)", _words, "pointer", _rates(2e-3),
         paragraph_encoder_type="lstm", hidden_size=100, **(_GONG_CNN if _words == "cnn" else {}))
_add("v-lstm", "the set-to-sequence model of Logeswaran et al. (2018)", "lstm", "bilinear-pointer", _rates(2e-3, 5e-4),
     paragraph_encoder_type="set-lstm", word_size=300, hidden_size=1000)
_add("refresh", "Refresh (Narayan et al., 2018), as an orderer", "cnn", "ranker", _rates(2e-3, 5e-4),
     paragraph_encoder_type="reread", ranking_loss="reinforce", word_size=200, filter_widths="1,2,3,4,5,6,7",
     num_filters=50, hidden_size=600)

# Neighbours and positions.
_add("scm", "the Sentence Correlation Measure (Golestani et al., 2021)", "mean", "similarity", freeze_backbone=True,
     sharpness=50)
_add("sort-story", "the unary text model of Agrawal et al. (2016)", "mean", "positions", _rates(2e-3),
     freeze_backbone=True, blends_positions=True, sharpness=20)
_add("seq2seq", "the generative model of Li and Jurafsky (2017)", "words", "generators", _rates(3e-3), word_size=300,
     hidden_size=300, sharpness=20)
_add("entity-grid", "the entity grid (Barzilay and Lapata, 2008)", "none", "entity-grid", _rates(0.3), sharpness=5)
_add("lapata", "the probabilistic model of Lapata (2003)", "none", "feature-counts", sharpness=50)

# Graphs.
_STAGED: dict[str, Value] = {"classifier_share": 0.3}
_GRAPH: dict[str, Value] = {"hidden_size": 300, "dropout": 0.5}
_add("se-graph", "SE-Graph (Yin et al., 2019)", "bilstm", "pointer", _rates(2e-3, 1e-3),
     paragraph_encoder_type="entity-graph", **_GRAPH)
_add("pruned-graph", "the pruned graph of Golestani et al. (2021)", "mean", "pointer", _rates(1e-4, 1e-3),
     paragraph_encoder_type="pruned-graph", hidden_size=300)
_add("irse-graph", "IRSE-Graph (Lai et al., 2021)", "bilstm", "pointer", _rates(2e-3, 1e-3) | _STAGED,
     paragraph_encoder_type="refined-graph", graph_steps=3, direction_gate=True, **_GRAPH)
_add("consgraph", "the constraint graphs of Zhu et al. (2021)", "pairs", "ranker", _STAGED,
     paragraph_encoder_type="constraint-graphs", graph_norm="batch", windows="3,5,8", hidden_size=512)

# Other decoders.
_add("han", "the hierarchical attention network of Wang and Wan (2019)", "attentive-bilstm", "attention-pointer",
     _rates(2e-3, 3e-4), paragraph_encoder_type="attention", word_size=300, hidden_size=512, num_paragraph_layers=3,
     num_attention_heads=4)
_add("tgcm", "the topic-guided model of Oh et al. (2019)", "topical-bilstm", "topical-pointer", _rates(2e-3, 3e-4),
     hidden_size=512, **_transformer(2, 4, 512))
_add("boid", "the bidirectional decoder of Bai et al. (2023)", "single", "two-way-pointer")
_add("re-bart", "Re-BART (Chowdhury et al., 2021)", "marked", "generative",
     _rates(6e-4, 1e-4) | {"encoder": "facebook/bart-large-mnli", "lora_rank": 16})

_LOW_RANK: dict[str, Value] = {"lora_rank": 16, "tokens_per_batch": 600, "save_dtype": "float16"}
PRESETS["rewriter"] = Preset(
    "a denoising BART (Lewis et al., 2020) that rewrites the text in order",
    {"sentence_encoder_type": "running-text", "decoder_type": "rewriting", "narrowing_after": 6},
    training=_LOW_RANK | {"encoder": "facebook/bart-large-mnli", "learning_rate": 6e-4},
    fine_tuning=_LOW_RANK | {"learning_rate": 2e-4},
)

# The survey's rankers, on a frozen encoder's features.
_FEATURES: dict[str, Value] = {"paragraph_encoder_type": "centred", "freeze_backbone": True}
_add("feature-ranker", "a ranker of a frozen encoder's features", "mean", "ranker", _rates(1e-3), **_FEATURES)
for _loss, _citation in {
    "bpr": "BPR (Rendle et al., 2009)",
    "bpr-plus": "BPR++ (Lerche and Jannach, 2014)",
    "bprh": "BPRH (Qiu et al., 2018)",
    "mbpr": "MBPR (Wang and Han, 2019)",
    "at-mbpr": "AT-MBPR (Wang and Han, 2019)",
}.items():
    _add(_loss, f"{_citation}, as an orderer", "mean", "factorised", _rates(2e-3), ranking_loss=_loss, **_FEATURES)
for _learner, (_citation, _decoder) in {
    "svm": ("the SVM of Nallapati (2004)", "linear-ranker"),
    "ranksvm-newton": ("RankSVM in the primal (Chapelle and Keerthi, 2010)", "linear-ranker"),
    "prank": ("PRank (Crammer and Singer, 2001)", "linear-ranker"),
    "adarank": ("AdaRank (Xu and Li, 2007)", "linear-ranker"),
    "cfbrs": ("CFBRS (Ahmad, 2018)", "linear-ranker"),
    "pkrank": ("PKRank (Suzuki et al., 2018)", "kernel-ranker"),
    "mcrank": ("McRank (Li et al., 2007)", "tree-ranker"),
    "igbrt": ("IGBRT (Mohan et al., 2011)", "tree-ranker"),
    "lambdamart": ("LambdaMART (Wu et al., 2010)", "tree-ranker"),
    "gbrank": ("GBRank (Zheng et al., 2007)", "tree-ranker"),
    "rankboost": ("RankBoost (Freund et al., 2003)", "tree-ranker"),
    "rankboost-plus": ("RankBoost+ (Connamacher et al., 2020)", "tree-ranker"),
    "sortnet": ("SortNet (Rigutini et al., 2011)", "comparator"),
}.items():
    _add(_learner, f"{_citation}, as an orderer", "mean", _decoder, learner=_learner, **_FEATURES)
# fmt: on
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
    """Give every name that `--preset` and `--presets` take, each as a "preset" and the settings that change it."""
    losses = PARTS["ranking_loss"]
    variants: dict[str, dict[str, Value]] = {
        **{
            f"{name}-{loss}": {"preset": name, "ranking_loss": loss}
            for name in ("ranktxnet", "feature-ranker")
            for loss in losses
        },
        # With these, every ranker of `berson rank` orders sentences under its own name.
        **{loss: {"preset": "feature-ranker", "ranking_loss": loss} for loss in losses},
        **{name: {"preset": "berson", **changes} for name, changes in ABLATIONS.items()},
    }
    return variants | {name: {"preset": name} for name in PRESETS}


def resolve_preset(name: str, settings: Mapping[str, Value]) -> tuple[str, dict[str, Value]]:
    """Turn the name of a variant into the preset that it changes, and add its changes to the user's `settings`.

    >>> resolve_preset("no-pair-loss", {"hidden_size": 256})
    ('berson', {'hidden_size': 256, 'pair_loss_weight': 0})
    """
    known = systems()
    if not isinstance(name, str) or name not in known:
        nearest = "".join(f" Did you mean {one!r}?" for one in difflib.get_close_matches(str(name), known, n=1))
        raise UsageError(
            f"Unknown preset {name!r}.{nearest} Choose one of: {', '.join(PRESETS)}; an ablation: "
            f"{', '.join(ABLATIONS)}; or LOSS, ranktxnet-LOSS or feature-ranker-LOSS, where LOSS is one of: "
            f"{', '.join(PARTS['ranking_loss'])}."
        )
    preset = str((changes := known[name]).pop("preset"))
    for key, value in changes.items():
        if settings.get(key, value) != value:
            raise UsageError(
                f"The preset {name} is {preset} with {key}={value}, but {key}={settings[key]} was given too. Leave "
                f"that setting out, or use the preset {preset}."
            )
    return preset, {**settings, **changes}
