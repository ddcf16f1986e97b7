import subprocess

from tiny import HEAD, training_flags

from modeling_berson.cli import main
from modeling_berson.evaluation.tables import Trial, comparison_tables


def test_a_comparison_resumes_and_refuses_other_settings(berson, backbone, corpus, tmp_path, monkeypatch):
    flags = training_flags(encoder=backbone, data=corpus, output_dir=tmp_path, max_steps=2, eval_strategy="no", **HEAD)
    assert berson("compare", *flags, "--presets", "berson")[0] == 0

    trained = []
    # The first run was a real process. These are run in this one, to be counted.
    monkeypatch.setattr(subprocess, "call", lambda command, **_: trained.append(command) or main(command[3:]))
    command = ["compare", *flags, "--presets", "berson", "no-ordered-module", "ranktxnet-listnet", "--seeds", 42, 1]
    status, out, _ = berson(*command)
    assert (status, len(trained)) == (0, 5)
    assert '"use_ordered_module": false' in (tmp_path / "no-ordered-module/seed-1/config.json").read_text()
    assert all(part in out for part in ("11 validation documents", "Table 4", "Table 5", "`ranktxnet-listnet`"))
    for file in (tmp_path / "berson/seed-1").iterdir():
        if file.is_file() and file.name != "result.json":
            file.unlink()
    assert berson(*command)[1] == out[out.index("On the 11") :] == (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert len(trained) == 5
    assert "other settings (learning_rate)" in berson(*command, "--learning-rate", "1e-3")[2]
    assert "Did you mean 'b-tsort'" in berson("compare", *flags, "--presets", "btsort")[2]


def test_the_tables_say_which_differences_the_intervals_do_not_support():
    right, wrong = list(range(10)), list(range(10))[::-1]
    shares = {"berson": 40, "hrse-pd": 39, "b-tsort": 20}
    trials = {name: Trial([[right] * share + [wrong] * (50 - share)], 2.5) for name, share in shares.items()}
    text = comparison_tables(trials, seed=0, is_nips_test=True)
    assert "In τ, the intervals do not support a difference for: `hrse-pd`." in text
    assert "| `berson` | 80.0 (" in text
    assert "There are 50 such documents" in text
    assert "73.87" in text
    assert "73.87" not in comparison_tables(trials, seed=0, is_nips_test=False)
