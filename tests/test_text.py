import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leakdistill.text import spell, split_words


@pytest.mark.parametrize(
    ("typed", "tokenised"),
    [
        ("He didn't go, Tom said.", "He did n't go , Tom said ."),
        ("“It’s late,” she said…", '" It \'s late , " she said ...'),
        ("Yes—and no -- or not", "Yes - - and no - - or not"),
        ("I can't, I won't, I cannot.", "I can n't , I wo n't , I can not ."),
        ("a red-faced man's B-Raf", "a red - faced man 's B @-@ Raf"),
        ('Dr. Lee ("Al") paid $5.', "Dr . Lee -LRB- `` Al '' -RRB- paid $ 5 ."),
    ],
)
def test_typed_and_tokenised_text_give_the_same_ids(vocabulary, typed, tokenised):
    assert (
        vocabulary.encode_words(split_words(typed)).ids == vocabulary.encode_words(split_words(tokenised)).ids
    )


@pytest.mark.parametrize(
    "thing",
    [
        "16:45",
        "1,250,000.50",
        "-3.5",
        "3/4",
        "O’Brien",
        "AT&T",
        "RT-PCR",
        "C++",
        "a.b+c@d.org",
        "https://e.org/~a?b=1#c",
    ],
)
def test_the_model_reads_names_numbers_and_urls_as_typed(thing):
    assert "".join(spell(split_words(f"See {thing}."))) == f" See {thing}."


@given(st.text())
def test_words_are_slices_in_order_and_lose_nothing_visible(text):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert all(a.end <= b.start for a, b in itertools.pairwise(words))
    covered = {i for word in words for i in range(word.start, word.end)}
    assert all(i in covered for i, char in enumerate(text) if char.isprintable() and not char.isspace())


def test_control_tokens_in_text_stay_text(vocabulary):
    ids = vocabulary.encode_words(split_words("<s> <mask> </s> (0 :ARG0 \ud800")).ids[1:-1]
    ids += vocabulary.subwords("<mask></s>")
    assert not set(ids) & set(vocabulary.specials)
    assert max(ids) < vocabulary.first_symbol
