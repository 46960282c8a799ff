import numpy as np
import pytest
from PIL import ImageColor
from skimage.color import lab2lch, rgb2lab

from nerf_diffusion.prompts.colours import colour_of
from nerf_diffusion.prompts.reading import read

# Ranges of CIELAB hue, in degrees.
HUES = {"red": (15, 50), "orange": (50, 80), "green": (120, 170), "blue": (255, 310), "pink": (-15, 20)}


def lch(colour):
    lightness, chroma, hue = lab2lch(rgb2lab(np.array(colour)))
    return lightness, chroma, np.degrees(hue)


def asked(prompt):
    (edit,) = read(prompt).edits.values()
    return edit.colour


@pytest.mark.parametrize("thing", ["hair", "beard", "lipstick", "eyeshadow", "cap", "glasses", "shirt"])
def test_a_colour_has_its_hue_on_every_thing_and_in_every_tone(thing):
    for name, (low, high) in HUES.items():
        for tone in ("", "dark", "bright"):
            assert (lch(asked(f"{tone} {name} {thing}"))[2] - low) % 360 < high - low, (tone, name)


def test_every_css_name_is_read_and_most_keep_their_hue():
    moved = set()
    for name in ImageColor.colormap:
        _, chroma, hue = lch(np.array(ImageColor.getrgb(name)) / 255)
        if abs((lch(asked(f"{name} cap"))[2] - hue + 180) % 360 - 180) > 15 and chroma > 15:
            moved.add(name)
    assert moved == {"brown"}  # which in CSS is a red


@pytest.mark.parametrize("name", ["pink", "blue", "brown", "blonde"])
def test_tones_are_in_order(name):
    very_dark, dark, plain, light = (lch(asked(f"{tone} {name} hair")) for tone in ("very dark", "dark", "", "light"))
    assert very_dark[0] < dark[0] < plain[0] < light[0]
    pastel, bright = (lch(asked(f"{tone} {name} hair")) for tone in ("pastel", "bright"))
    assert pastel[0] > plain[0] and pastel[1] < bright[1] > plain[1]


def test_hair_and_eyes_take_natural_colours():
    lightness, chroma, hue = lch(asked("brown hair"))
    assert lightness < 30 and chroma < 25 and 50 < hue < 75
    assert all(lch(asked(f"{name} eyes"))[1] < 35 for name in ("blue", "green", "brown", "hazel", "grey"))
    assert len({asked(f"{name} hair") for name in ("white", "grey", "navy", "blue", "lavender", "purple")}) == 6


def test_hex_is_exact_and_a_mix_lies_between():
    assert asked("#FF6600 hair") == asked("#f60 lipstick") == (1, 0.4, 0)
    assert lch(asked("green hair"))[2] < lch(asked("blue-green hair"))[2] < lch(asked("blue hair"))[2]
    assert colour_of("red blue", "hair colour") is None
