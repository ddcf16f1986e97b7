import json

import pytest
from tiny import STORY, byte_tokenizer, save_backbone, write_documents
from transformers import BertTokenizer

from modeling_berson import BersonForSentenceOrdering, pipeline


def edit(name, change):
    def damage(folder):
        (folder / name).write_text(json.dumps(change(json.loads((folder / name).read_text()))))

    return damage


def of_the_backbone(**changes):
    return edit("config.json", lambda config: config | {"encoder_config": config["encoder_config"] | changes})


DAMAGES = {
    "a list for a config": edit("config.json", lambda _: []),
    "no such type": edit("config.json", lambda config: config | {"dtype": "float33"}),
    "odd labels": edit("config.json", lambda config: config | {"id2label": 3}),
    "no model type": edit("config.json", lambda config: {key: config[key] for key in config if key != "model_type"}),
    "no heads": of_the_backbone(num_attention_heads=0),
    "no such activation": of_the_backbone(hidden_act="nope"),
    "an empty tokenizer": edit("tokenizer.json", lambda _: {}),
    "a list for its config": edit("tokenizer_config.json", lambda _: []),
    "a larger tokenizer": lambda folder: byte_tokenizer().save_pretrained(folder),
    "a smaller one": lambda folder: BertTokenizer(
        vocab={token: index for index, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "rain"])}
    ).save_pretrained(folder),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_is_one_line(damage, berson, copied, tmp_path):
    DAMAGES[damage](copied)
    status, out, err = berson("score", write_documents(tmp_path / "a.jsonl", [STORY]), "--model", copied)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    with pytest.raises(ValueError, match=r"cannot be opened|model_type|tokenizer|Could not load"):
        pipeline("sentence-ordering", model=str(copied))


def test_a_backbone_whose_positions_would_be_wrong_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not supported"):
        BersonForSentenceOrdering.from_encoder_pretrained(save_backbone(tmp_path, "longformer", attention_window=8))
