import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError
from nerf_diffusion.prompts.phrasing import summary
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.prompts.spelling import respelt
from tests.prompts.listed import look_of, rows

seeded = settings(derandomize=True, deadline=None, max_examples=200)
small_talk = st.sampled_from([sentence for (sentence,) in rows("talk")])
orders = st.sampled_from(["{talk}. {request}", "{talk}, so {request}", "{request}. {talk}", "{request}, {talk}"])
ASKING = """give me a {0} and a beard; a {0} beard; blue hair, {0}; me in a {0} with a beard; I'd like a {0}, and smile;
    my wife wants me to try a {0}, add glasses; I'm thinking {0}, and a bob; what if I had a {0}? Also add a cap;
    swap my glasses for a {0}; I could use a {0} and some blush; make me look like a {0} with a beard;
    I want a {0}, and glasses; I thought a {0} and a cap would be nice; I can see myself in a {0}, with a cap""".split(
    ";"
)


@seeded
@given(small_talk, st.sampled_from(rows("first")), orders)
def test_small_talk_changes_nothing(talk, row, order):
    assert read(order.format(talk=talk, request=row[0])) == look_of(row[1])


@seeded
@given(small_talk, st.sampled_from(ASKING), orders, st.sampled_from(["poncho", "snood", "crinkled"]))
def test_an_unknown_word_that_asks_for_something_is_named_beside_any_small_talk(talk, request, order, word):
    with pytest.raises(UserError, match=f"'{word}' is (unknown|not a thing)"):
        read(order.format(talk=talk, request=request.strip().format(word)))


def test_the_summary_names_the_words_that_were_passed_over():
    assert summary(read("I've got a wedding in Lisbon, so give me a bob")).splitlines() == [
        "Read as: bob",
        "Taken as small talk: wedding, lisbon",
    ]
    assert summary(read("I hate my beard, remove it please")) == "Read as: no facial hair"


def test_slips_and_endings_are_undone():
    meant = {"glases": "glasses", "hiar": "hair", "purpel": "purple", "fedoras": "fedora", "shortish": "short"}
    assert {word: respelt(word) for word in meant} == meant


def test_a_real_word_is_never_corrected_into_another():
    words = "bear board bread back block money skill heir chair classes glosses fairy shorts caped sliver".split()
    assert [respelt(word) for word in words] == words
