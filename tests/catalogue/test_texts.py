import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from starhop.catalogue.search import TextSearch, folded
from starhop.catalogue.texts import TextIndex, Texts
from starhop.items import ItemIndex

seeded = settings(max_examples=150, derandomize=True, deadline=None)
texts = st.text("ab \0\xe9e\u0301\u8336\ud800", max_size=6)


@seeded
@given(st.lists(texts))
def test_texts_read_back_as_a_list_does(values):
    own = Texts.of(values)
    assert (list(own), [own[at] for at in range(-len(own), len(own))], own[1::2]) == (
        values,
        values * 2,
        values[1::2],
    )
    assert own == values
    assert own != [*values, ""]


def test_the_index_finds_what_a_dictionary_does():
    ids = [*map(str, range(3000)), "007", "th\xe9", "cafe\u0301", "\ud800"]
    asked = [*ids, " 7\u200b", "3000", "", "the\u0301", "caf\xe9 ", "the"]
    assert TextIndex(Texts.of(ids)).rows(asked).tolist() == ItemIndex(ids).rows(asked).tolist()


@seeded
@given(
    st.lists(st.text("abcE \xe9\u8336", max_size=12), max_size=150),
    st.text("abce \xc9\u8336", max_size=6),
    st.integers(0, 9),
)
def test_a_search_finds_the_best_ranked_texts_that_hold_every_word(titles, query, count):
    ranks = np.random.default_rng(0).permutation(len(titles)).astype(np.int32)
    holds = [all(word in folded(title) for word in folded(query).split()) for title in titles]
    assert (
        TextSearch.of(titles).best(query, ranks, count).tolist()
        == sorted(ranks[np.array(holds, bool)])[:count]
    )
