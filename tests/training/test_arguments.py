from pathlib import Path

import pytest

from modeling_berson.training.flags import parse_settings

RECIPES = Path(__file__).parents[2] / "examples/recipes"
WHERE = ["--data", "d", "--output-dir", "o"]


@pytest.mark.parametrize(
    "recipe", sorted({*RECIPES.rglob("*.yaml")} - {RECIPES / "credits.yaml"}), ids=lambda path: path.stem
)
def test_every_recipe_gives_valid_arguments(recipe, monkeypatch):
    monkeypatch.chdir(RECIPES.parents[1])
    arguments = parse_settings([str(recipe), *WHERE, "--teacher", "t"]).training_arguments(validates=True)
    keeps_the_last_step = recipe.stem in (
        "all-systems",
        "comparison",
        "nips-best",
        "2-short",
        "3-heads",
        "4-balanced",
        "5-taught",
        "6-finish",
        "7-gpu",
        "2-broad",
        "3-long",
        "4-finish",
        "1-start",
        "2-native",
        "3-taught",
        "4-windows",
        "5-finish",
        "roc-best",
    )
    expected = (False, None) if keeps_the_last_step else (True, "kendall_tau")
    assert (arguments.load_best_model_at_end, arguments.metric_for_best_model) == expected


@pytest.mark.parametrize(
    ("name", "row"),
    {
        "nips": (5e-5, 8, 20, 0.2),
        "aan": (5e-5, 32, 10, 0.4),
        "nsf": (2e-5, 16, 10, 0.4),
        "arxiv": (2e-5, 32, 10, 0.8),
        "sind": (2e-5, 8, 10, 1.0),
        "roc": (2e-5, 16, 10, 0.6),
    }.items(),
)
def test_the_papers_recipes_are_its_table_3(name, row):
    settings = parse_settings([str(RECIPES / f"paper-{name}.yaml"), *WHERE])
    values = settings.training | settings.model
    names = ("learning_rate", "per_device_train_batch_size", "num_train_epochs", "pair_loss_weight")
    assert tuple(values[name] for name in names) == row


def test_flags_override_the_recipe_in_either_spelling():
    flags = ["--learning_rate", "0.5", "--hidden-size=64", "--model", "m", "--freeze-word-embeddings", "false"]
    settings = parse_settings([str(RECIPES / "quick.yaml"), *WHERE, *flags])
    assert (settings.training["learning_rate"], settings.model["hidden_size"]) == (0.5, 64)
    assert (settings.run.model, settings.run.encoder, settings.run.freeze_word_embeddings) == ("m", None, False)
    assert settings.run.head_learning_rate == 4e-4


def test_a_recipe_may_hold_everything(tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(
        "encoder: e\ndata: d\noutput-dir: o\neval_strategy: no\nencoder_settings: {hidden_act: relu}\n"
        "lr_scheduler_type: cosine_with_min_lr\nlr_scheduler_kwargs: {min_lr: 0.00001}\nreport_to: []\n",
        encoding="utf-16",
    )
    settings = parse_settings([str(recipe)])
    arguments = settings.training_arguments(validates=True)
    assert (arguments.eval_strategy, arguments.lr_scheduler_kwargs) == ("no", {"min_lr": 1e-5})
    assert settings.run.encoder_settings == '{"hidden_act": "relu"}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat: 1", "Did you mean 'learning_rate'"),
        ("max_steps: many", "invalid int value: 'many'"),
        ("- encoder", "one `name: value` a line"),
        ("encoder: [", "not valid YAML"),
    ],
)
def test_a_bad_recipe_is_named(text, message, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(ValueError, match=f"bad.yaml: .*{message}"):
        parse_settings([str(tmp_path / "bad.yaml"), *WHERE])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (WHERE, "no model to train"),
        (["--encoder", "e", "--data", "d"], "--output-dir"),
        (["--encoder", "e", "--output-dir", "o"], "--data"),
        ([*WHERE, "--encoder", "e", "--model", "m"], "Leave out"),
        ([*WHERE, "--encoder", "e", "--max-step", "3"], "Did you mean '--max-steps'"),
    ],
)
def test_bad_flags_are_named(flags, message):
    with pytest.raises(ValueError, match=message):
        parse_settings(flags)
