import random
from collections import Counter

import pytest

from modeling_berson.data.domains import pooled
from modeling_berson.data.sampling import sample

PASSAGES = [[str(number)] for number in range(23)]


@pytest.mark.parametrize("size", [8, 23, 30, 46, 91])
def test_translations_repeat_no_passage_until_all_have_been_drawn(size):
    drawn = sample(dict.fromkeys(["de", "es", "fr", "it"], PASSAGES), size, seed=0)
    counts = Counter(document[0] for document in pooled(drawn))
    assert (counts.total(), len(counts)) == (size, min(size, len(PASSAGES)))
    assert all(len({document[0] for document in own}) == len(own) for own in drawn.values())


def test_a_domain_of_its_own_size_is_sampled_by_the_seed_alone():
    drawn = sample({"short": PASSAGES[:9], "long": PASSAGES}, 10, seed=3)
    assert drawn["long"] == random.Random(3).sample(PASSAGES, 5)
