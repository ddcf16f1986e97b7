"""The trend head, which estimates places from the backbone's own reading."""

import pytest
import torch
from tiny import STORY, build_model, staged_documents, write_documents
from torch.testing import assert_close

from modeling_berson import BersonForSentenceOrdering, BersonProcessor, pipeline


@torch.no_grad()
def test_a_longer_document_in_the_batch_changes_no_estimate(tokenizer):
    model = build_model(preset="rewriter", use_trend=True)
    model.heads["trend"].direction.data.normal_(std=0.2)
    processor = BersonProcessor(tokenizer, model.config)
    alone, together = (model.encode(**processor(batch)).vectors.trend for batch in ([STORY[:3]], [STORY[:3], STORY]))
    assert_close(together[0, :3], alone[0], atol=1e-4, rtol=0)


def test_it_joins_an_adapter_without_changing_an_order_and_then_learns_the_places(train, bart, tokenizer, tmp_path):
    data = write_documents(tmp_path / "data.jsonl", staged_documents(200))
    quick = {"data": data, "lora_rank": 2, "eval_strategy": "no", "max_report_samples": 2}
    train(tmp_path / "start", preset="rewriter", encoder=bart, max_steps=1, **quick)
    added = {"model": tmp_path / "start/adapter", "use_trend": True, "guide_in_training": False} | quick
    train(tmp_path / "idle", max_steps=1, learning_rate=0, head_learning_rate=0, **added)
    before, after = (pipeline("sentence-ordering", model=str(tmp_path / run))(STORY) for run in ("start", "idle"))
    assert after["order"] == before["order"]
    assert after["score"] == pytest.approx(before["score"], abs=1e-4)

    train(tmp_path / "taught", max_steps=60, learning_rate=0, head_learning_rate=3e-2, **added)
    model = BersonForSentenceOrdering.from_pretrained(tmp_path / "taught")
    leads = []
    for document in staged_documents(20, seed=5):
        with torch.no_grad():
            encoded = model.encode(**BersonProcessor(tokenizer, model.config)([document]))
        trend = encoded.vectors.trend[0, encoded.canonical_indices[0]]
        leads.append(trend[0] > trend[-1])
    assert sum(leads) >= 18
