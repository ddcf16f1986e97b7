import pytest
from tiny import build_model

from modeling_berson.persistence.card import render_card


@pytest.mark.parametrize(
    ("system", "said"),
    [
        ({"preset": "b-tsort"}, "It is B-TSort (Prabhumoye et al., 2020), the preset `b-tsort`,"),
        ({"use_ordered_module": False}, "`use_ordered_module=False`"),
        ({"preset": "berson-joint", "decoder_type": "ranker"}, "`RankingDecoder` (Kumar et al. (2020))"),
    ],
)
def test_a_card_says_which_system_it_is(system, said):
    assert said in render_card(build_model(**system), "name", {})
