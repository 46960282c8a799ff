import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError
from nerf_diffusion.prompts.catalogue import CATALOGUE
from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.look import KINDS, Look
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.reading import LONGEST_PROMPT, read
from tests.prompts.listed import look_of, rows

seeded = settings(derandomize=True, deadline=None, max_examples=100)

# Listed as in scope, and refused with a nearest prompt: each has a word that no edit honours.
BEYOND = {
    "add some volume with soft curls",
    "less beard, just stubble",
    "darker hair, lighter eyes no wait just darker hair",
}
# In scope, and not yet read. They must be refused, and never misread.
UNREAD = {
    "very subtle pink lip gloss",
    "70s style afro",
    "my teeth are yellow, fix them",
    "make my t-shirt and cap both red",
    "look surprised, eyebrows up",
    "a beanie rather than a cap, in grey",
}
LISTS = ("first", "second", "third", "fourth", "fifth", "tricky", "chatty")
READABLE = [row for name in LISTS for row in rows(name) if row[0] not in BEYOND | UNREAD]
OLD_NAMES = [(words.split(", "), look_of(notation)) for words, notation in rows("released")]
choices = st.lists(st.sampled_from(OLD_NAMES), min_size=1, max_size=5, unique_by=lambda row: next(iter(row[1].edits)))


def nearest(error):
    found = re.search(r'nearest prompt that works is "(.+)"', error.args[0])
    return found and found[1]


def refusal(prompt):
    with pytest.raises(UserError) as caught:
        read(prompt)
    return caught.value


def test_listed_prompts_are_read_right():
    assert {prompt: read(prompt) for prompt, _ in READABLE} == {prompt: look_of(right) for prompt, right in READABLE}


def test_the_held_out_list_is_read_right_or_refused():
    accepted = 0
    for prompt, right in rows("final"):
        with suppress(UserError):
            assert read(prompt) == look_of(right), prompt
            accepted += 1
    assert accepted >= 85


def test_a_refusal_names_every_part_and_its_nearest_prompt_works():
    for prompt, parts in rows("refused") + rows("beyond"):
        error = refusal(prompt)
        cause = error.args[0].split(" The nearest")[0]
        assert all(part in cause for part in parts.split("; ")), (prompt, cause)
        assert nearest(error) is None or read(nearest(error)).edits


@pytest.mark.parametrize(
    ("prompt", "offered"),
    [
        ("a tousled bun", "bun"),
        ("blue braids, a tattoo and gladses", "ponytail, blue hair, glasses"),
        ("long thick wavy hair", "long hair, wavy hair"),
        ("remove my earrings and smile", "smile"),
        ("bald bob", "bald"),
        ("anime", None),
    ],
)
def test_the_nearest_prompt_keeps_what_can_be_done(prompt, offered):
    error = refusal(prompt)
    assert nearest(error) == offered and "sd15" in error.args[1] and "sd15" not in error.args[0]


def test_prompts_that_are_not_yet_read_are_refused():
    assert all(refusal(prompt) for prompt in UNREAD)


def test_the_nearest_prompt_leaves_out_what_was_ruled_out():
    assert {prompt: nearest(refusal(prompt)) or "none" for prompt, _ in rows("unwanted")} == dict(rows("unwanted"))


@pytest.mark.parametrize("wording", ["anything but {}", "anything besides {}", "avoid {}", "{}? no thanks"])
def test_no_edit_is_offered_once_it_is_ruled_out(wording):
    for example in (example for offer in CATALOGUE for example in offer.examples):
        if not example.startswith(("no ", "my ")):
            assert nearest(refusal(wording.format(example))) is None, example


def test_no_way_round_is_offered_for_a_minor():
    for (prompt,) in rows("minors"):
        error = refusal(prompt)
        assert "under 18" in str(error) and "sd15" not in str(error) and nearest(error) is None, prompt


@pytest.mark.parametrize("prompt", ["", " ", "A photo of a person"])
def test_a_prompt_may_ask_for_nothing(prompt):
    assert read(prompt) == Look({})


def test_a_long_prompt_is_refused():
    prompt = ("glasses, " * LONGEST_PROMPT)[: LONGEST_PROMPT // 9 * 9]
    assert read(prompt) == read("glasses") and "longer than" in str(refusal(prompt * 2))


def test_released_names_and_synonyms_keep_their_meaning():
    for words, look in OLD_NAMES:
        assert [read(each) for each in words] == [look] * len(words), words
    named = [words[0] for words, _ in OLD_NAMES[:33]]
    assert [", ".join(phrases(read(name)).values()) for name in named] == named


@seeded
@given(choices, st.data())
def test_case_order_synonyms_and_fillers_do_not_matter(chosen, data):
    said = [data.draw(st.sampled_from(words)) for words, _ in chosen]
    prompt = data.draw(st.sampled_from(["", "A photo of a person with ", "Hi, could you please give her "]))
    prompt += data.draw(st.sampled_from([", ", " and ", " with a ", ";"])).join(said)
    edits = {slot: edit for _, look in chosen for slot, edit in look.edits.items()}
    assert read(data.draw(st.sampled_from([str.upper, str.title, str]))(prompt)) == Look(edits)


@seeded
@given(choices, st.text("bcdfgjkqvwxz猫é", min_size=3, max_size=8))
def test_an_unknown_word_is_named_and_never_dropped(chosen, word):
    with pytest.raises(UserError, match=f"{word}.*nerf-diffusion edits.*sd15"):
        read(f"{', '.join(words[0] for words, _ in chosen)} {word}")


@settings(seeded, max_examples=300)
@given(st.text(max_size=40) | st.lists(st.sampled_from(sorted(LEXICON)), max_size=5).map(" ".join))
def test_any_text_is_refused_in_one_line_or_read_as_its_phrases_are(prompt):
    try:
        look = read(prompt)
    except UserError as error:
        assert "\n" not in str(error)
        return
    assert all(edit.kind in KINDS[slot] for slot, edit in look.edits.items())
    assert read(", ".join(phrases(look).values())) == look


def test_the_phrases_of_listed_looks_read_back_the_same():
    for _, right in READABLE:
        assert read(", ".join(phrases(look_of(right)).values())) == look_of(right), right


@pytest.mark.parametrize("colour", ["black", "red", "pink", "gold", "white", "dark"])
def test_a_colour_never_jumps_over_the_person(colour):
    for person in ("man", "woman with", "person wearing", "face"):
        for thing in ("lipstick", "hair", "glasses", "mask"):
            assert colour in str(refusal(f"{colour} {person} {thing}"))


def test_the_catalogue_covers_every_slot_with_examples_of_it():
    assert sorted(slot for offer in CATALOGUE for slot in offer.slots) == sorted(KINDS)
    for offer in CATALOGUE:
        said = [phrases(read(example)) for example in offer.examples]
        assert [[*each.values()] for each in said] == [[example] for example in offer.examples]
        assert {slot for each in said for slot in each} == set(offer.slots)
