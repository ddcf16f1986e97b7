"""Put a finished run into the package: as the default checkpoint, or its adapter as `large` or `multilingual`.

The default's backbone gets a weights file of its own, so that a change to the other layers leaves that file alone.

python examples/recipes/bundle.py runs/default
"""

import argparse
import json
import shutil
from pathlib import Path

from safetensors.torch import save_file

from modeling_berson import BersonForSentenceOrdering
from modeling_berson.persistence.adapters import WEIGHTS_NAME, is_adapter
from modeling_berson.persistence.card import readdressed

ROOT = Path(__file__).parents[2]


def bundle_default(run, target):
    model = BersonForSentenceOrdering.from_pretrained(run, dtype="auto")
    weights = model.state_dict()
    files = {name: f"model-0000{1 if name.startswith('backbone.') else 2}-of-00002.safetensors" for name in weights}
    for file in set(files.values()):
        save_file({name: weights[name] for name in weights if files[name] == file}, target / file, {"format": "pt"})
    index = {"metadata": {"total_size": sum(weight.nbytes for weight in weights.values())}, "weight_map": files}
    (target / "model.safetensors.index.json").write_text(json.dumps(index, indent=2, sort_keys=True) + "\n")
    model.config.save_pretrained(target)
    for file in [*run.glob("tokenizer*"), run / "README.md"]:
        shutil.copyfile(file, target / file.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--root", type=Path, default=ROOT, help="the repository")
    parser.add_argument("--name", choices=["large", "multilingual"], default="multilingual", help="of an adapter")
    flags = parser.parse_args()
    # A run that does not open must not cost the package its checkpoint.
    BersonForSentenceOrdering.from_pretrained(flags.run)
    # A run that goes on from an adapter is one itself.
    adapter = flags.run if is_adapter(flags.run) else flags.run / "adapter"
    has_adapter = adapter.exists()
    target = flags.root / "modeling_berson" / (f"checkpoint_{flags.name}" if has_adapter else "checkpoint")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    if has_adapter:
        for name in (WEIGHTS_NAME, "config.json", "README.md"):
            shutil.copyfile(adapter / name, target / name)
    else:
        bundle_default(flags.run, target)
    card = readdressed((target / "README.md").read_text(encoding="utf-8"), flags.name if has_adapter else "default")
    for file in [target / "README.md"] if has_adapter else [target / "README.md", flags.root / "MODEL_CARD.md"]:
        file.write_text(card, encoding="utf-8")
    for file in target.iterdir():
        file.chmod(0o644)


if __name__ == "__main__":
    main()
