"""The trend head, which estimates places from the backbone's own reading."""

import pytest
import torch
from tiny import STORY, build_model, staged_documents, write_documents
from torch.testing import assert_close

from modeling_berson import BersonForSentenceOrdering, BersonProcessor, pipeline


def with_opinions(preset):
    model = build_model(preset=preset, use_trend=True, trend_weight=0.5)
    model.heads["trend"].direction.data.normal_(std=0.2)
    return model


@pytest.mark.parametrize("preset", ["berson-joint", "ranktxnet", "rewriter"])
@torch.no_grad()
def test_a_candidate_gains_its_lead_over_the_others(preset, tokenizer):
    model = with_opinions(preset)
    encoded = model.encode(**BersonProcessor(tokenizer, model.config)([STORY]))
    guided = encoded.score([range(4)]).step_log_probabilities[0, 0]
    model.config.trend_weight = 0
    plain = encoded.score([range(4)]).step_log_probabilities[0, 0]
    trend = encoded.vectors.trend[0, encoded.canonical_indices[0]]
    leads = (4 * trend - trend.sum()) / 3
    assert leads.std() > 0.01
    assert_close(guided, (plain + 0.5 * 4 * leads).log_softmax(0), atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_longer_document_in_the_batch_changes_no_estimate(tokenizer):
    model = with_opinions("rewriter")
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
