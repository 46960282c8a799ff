import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError
from nerf_diffusion.diffusion.compact.reading import read
from nerf_diffusion.diffusion.compact.vocabulary import EDITS, SHADES

seeded = settings(derandomize=True, deadline=None, max_examples=150)
choices = st.lists(st.sampled_from(list(EDITS)), min_size=1, max_size=5, unique_by=lambda name: EDITS[name].group)


def parse(prompt):
    return read(prompt).edits


@seeded
@given(choices, st.data())
def test_case_order_synonyms_and_fillers_do_not_matter(names, data):
    phrases = [data.draw(st.sampled_from([name, *EDITS[name].synonyms])) for name in names]
    prompt = data.draw(st.sampled_from(["", "A photo of a person with ", "make her "]))
    prompt += data.draw(st.sampled_from([", ", " and ", " with a ", ";"])).join(phrases)
    assert set(parse(data.draw(st.sampled_from([str.upper, str.title, str]))(prompt))) == set(names)


@seeded
@given(choices, st.text("bcdfgjkqvwxz猫é", min_size=3, max_size=8))
def test_an_unknown_word_is_named_and_never_dropped(names, word):
    with pytest.raises(UserError, match=f"{word}.*nerf-diffusion edits.*sd15"):
        parse(f"{', '.join(names)} {word}")


@seeded
@given(st.text(max_size=40))
def test_any_text_is_read_or_refused_in_one_line(prompt):
    try:
        assert set(parse(prompt)) <= set(EDITS)
    except UserError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("dye my hair blue", ("blue hair",)),
        ("a pink-haired woman wearing sun glasses", ("pink hair", "sunglasses")),
        ("black hair red lipstick gold mask", ("black hair", "lipstick", "gold mask")),
        ("A photo of a person", ()),
        ("an old bearded man with glasses", ("glasses", "beard", "older")),
        ("put sunglasses on the woman", ("sunglasses",)),
        ("make him look like a monkey", ("monkey",)),
        ("pale, pink hair", ("pink hair", "pale")),
        ("skull face", ("skull",)),
        ("\u201cpink hair\u201d \u2014 \u2018glasses\u2019", ("pink hair", "glasses")),
        ("pink\u2013haired \u2013 sun\u2011kissed", ("pink hair", "tanned")),
    ],
)
def test_plain_english(prompt, names):
    assert parse(prompt) == names


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("no glasses", "'no' is a negation"),
        ("tanned, without a beard", "'without' is a negation"),
        ("-glasses", "negation"),
        ("pink hair and blue hair", "do not combine"),
        ("pink glasses", "'pink' is not an edit"),
        ("glases", "did you mean 'glasses'"),
        ("make him a woman", "names no edit"),
        ("\u2013glasses", "negation"),
        ("pale pink hair", "'pale' describes 'pink hair'"),
        ("pale pink lipstick", "'pale' describes 'pink lipstick'"),
        ("pale blonde", "'pale' describes 'blonde'"),
        ("ginger beard", "'ginger' describes 'beard'"),
        ("dye my beard blonde", "'blonde' describes 'beard'"),
        ("old glasses", "'old' describes 'glasses'"),
        ("tan glasses", "'tan' describes 'glasses'"),
        ("skull glasses", "'skull' describes 'glasses'"),
        ("face mask", "'face' describes 'mask'"),
        ("black woman wearing lipstick", "'black' is not an edit"),
        ("white guy hair", "not an edit"),
        ("shades of blonde", "'shades of' is not part"),
        ("sunglasses on my head", "'on my head' is not part"),
        ("turn him into a woman with lipstick", "into a woman names no edit"),
        ("make me an old lady", "into a lady names no edit"),
        ("turn head", "names no edit"),
        ("glasses, and turn the head", "names no edit"),
        ("white hair, grey hair", "do not combine"),
    ],
)
def test_refusals(prompt, cause):
    with pytest.raises(UserError, match=cause):
        parse(prompt)


@seeded
@given(choices, st.sampled_from([None, *SHADES]))
def test_a_reading_is_a_prompt_that_reads_the_same(names, shade):
    reading = read(", ".join([name for name in names if not shade or EDITS[name].group != "hair"] + [shade or ""]))
    assert reading.shade == shade and read(", ".join(reading.phrases)) == reading


@pytest.mark.parametrize("colour", ["black", "red", "pink", "gold", "white", "dark"])
@pytest.mark.parametrize("person", ["man", "woman with", "person wearing", "face"])
def test_a_colour_never_jumps_over_the_person(colour, person):
    for thing in ("lipstick", "hair", "glasses", "mask"):
        with pytest.raises(UserError):
            read(f"{colour} {person} {thing}")
