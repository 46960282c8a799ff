"""The portrait model's edits mean what they say, stay where they belong, and differ from take to take."""

import math
from functools import cache

import numpy as np
import pytest
import torch
from skimage.color import rgb2lab

from nerf_diffusion.diffusion.portrait.maps import HairMaps, mirrored
from nerf_diffusion.editing.growing import own
from nerf_diffusion.editing.growing.colours import grows_its_colour
from nerf_diffusion.editing.growing.describing import Description
from nerf_diffusion.editing.growing.requests import hair_caption, wanted_age
from nerf_diffusion.editing.growing.stage import portrait_model
from nerf_diffusion.editing.makeup.sheet import Sheet
from nerf_diffusion.editing.notes import outcome
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.transfer import CLOTH, HAIR
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import blur, luminance
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.raster import pictures

SIZE = 384
CLEAN_SHAVEN, BEARDED, OLD, BALD, LONG_HAIRED = 4, 3, 5, 1, 23
YOUNG, FAINTLY_BEARDED, GREY_BEARDED = 13, 9, 14
UPPER_LIP, CHIN, JAW, CHEEK, BROW, NOSE, SIDE = 164, 199, 136, 205, 151, 4, 215


class Takes:
    def __init__(self, studio, subject):
        self.camera = studio.model.prior.camera
        self.head = cache(lambda prompt, take=0: studio.edit(subject, prompt, Settings(noise_seed=take)))
        self.landmarks = subject.code["landmarks"]

    def picture(self, prompt, take=0):
        return pictures(self.head(prompt, take).surface, [self.camera(0, 0)], SIZE)[0]

    def patch(self, prompt, landmark, reach=4):
        x, y, _ = (self.camera(0, 0).project(self.landmarks[landmark]) * SIZE).int().tolist()
        return self.picture(prompt)[:, y - reach : y + reach, x - reach : x + reach]

    def darkened(self, prompt, landmark):
        return float(self.patch(prompt, landmark).mean() / self.patch("", landmark).mean())

    def creases(self, prompt):
        brow = luminance(self.patch(prompt, BROW, 14)).log()
        return float((brow - blur(brow, 3)).std())

    def hair(self, prompt, yaw=0):
        """The points of it that show."""
        surface, camera = self.head(prompt).surface, self.camera(yaw, 0)
        maps, depth = sample_view(surface.occluders, [part.materials for part in surface.opaque.values()], camera, 128)
        return camera.points(depth)[Materials.unpack(maps).hair[0] > 0.5]


@pytest.fixture(scope="module")
def of(compact, seeded):
    return cache(lambda seed: Takes(compact, seeded(seed)))


def test_long_hair_hangs_below_the_chin_all_round_and_leaves_the_face(of):
    person = of(CLEAN_SHAVEN)
    chin = person.landmarks[anatomy.CHIN, 1]
    for yaw in (0, 180):
        assert person.hair("", yaw)[:, 1].min() > chin and person.hair("long hair", yaw)[:, 1].min() < chin - 0.03
    assert (person.patch("long hair", NOSE, 20) - person.patch("", NOSE, 20)).abs().max() < 0.02


def test_a_bald_head_has_no_hair_and_the_colour_of_skin(of):
    person = of(CLEAN_SHAVEN)
    bald = person.head("bald").surface
    assert bald.hair is None and bald.fringe is None and not len(person.hair("bald", 180))
    back = pictures(bald, [person.camera(180, 0)], 64)[0, :, 20:28, 28:36].mean((1, 2))
    cheek = person.patch("", CHEEK).mean((1, 2))
    assert 0.6 < back.mean() / cheek.mean() < 1.1 and (back / back.sum() - cheek / cheek.sum()).abs().max() < 0.04


def test_a_bald_head_has_no_seam_behind(of):
    person = of(CLEAN_SHAVEN)
    across = pictures(person.head("bald").surface, [person.camera(180, 0)], 128)[0, :, 20:36, 56:72].mean((0, 1))
    assert across.min() > 0.96 * across.max()


def test_cutting_long_hair_shows_the_shirt_under_it(of):
    person = of(LONG_HAIRED)
    before, after = (Sheet(person.head(prompt).surface.clothes) for prompt in ("", "bald"))
    x, _, z = before.points.unbind(-1)
    covered = before.pure[HAIR] & (x.abs() > 0.08) & (z > 0)
    assert covered.sum() > 100 and after.shares[CLOTH, covered].mean() > 0.9
    shirt, guessed = before.coarse_colour[:, before.pure[CLOTH]], after.coarse_colour[:, covered]
    assert (shirt.median(1).values - guessed.median(1).values).abs().max() < 0.1


def test_a_fringe_covers_the_brow(of):
    person = of(OLD)

    def on_brow(prompt):
        return int(((person.hair(prompt) - person.landmarks[BROW])[:, :2].norm(dim=1) < 0.015).sum())

    assert on_brow("") == 0 and on_brow("fringe") > 20


@pytest.mark.parametrize(
    ("prompt", "lip", "chin", "jaw"),
    [("black beard", True, True, True), ("black goatee", True, True, False), ("black moustache", True, False, False)],
)
def test_each_kind_of_facial_hair_grows_in_its_place(of, prompt, lip, chin, jaw):
    person = of(CLEAN_SHAVEN)
    assert [person.darkened(prompt, place) < 0.75 for place in (UPPER_LIP, CHIN, JAW)] == [lip, chin, jaw]
    assert person.darkened(prompt, BROW) == pytest.approx(1, abs=0.01)


def test_a_beard_takes_the_colour_asked_for(of):
    red, green, blue = of(CLEAN_SHAVEN).patch("blue beard", CHIN).mean((1, 2))
    assert blue > green and blue > red


@pytest.mark.parametrize(
    ("prompt", "chin", "side"), [("black chin beard", True, False), ("black mutton chops", False, True)]
)
def test_a_part_of_a_beard_leaves_the_upper_lip_bare(of, prompt, chin, side):
    darkened = [of(CLEAN_SHAVEN).darkened(prompt, place) < 0.8 for place in (UPPER_LIP, CHIN, SIDE)]
    assert darkened == [False, chin, side]


def test_a_moustache_is_shaved_alone(of):
    lip, chin = (of(BEARDED).darkened("no moustache", place) for place in (UPPER_LIP, CHIN))
    assert lip > 1.2 and chin == pytest.approx(1, abs=0.02)


def test_shaving_bares_the_upper_lip(of):
    assert of(BEARDED).darkened("no beard", UPPER_LIP) > 1.2


def test_a_faint_moustache_is_shaved_and_a_grey_beard_leaves_no_band_on_the_neck(of):
    assert of(FAINTLY_BEARDED).darkened("no beard", UPPER_LIP) > 1.05
    person = of(GREY_BEARDED)
    x, y, _ = (person.camera(0, 0).project(person.landmarks[anatomy.CHIN]) * SIZE).int().tolist()
    before, after = (person.picture(prompt)[:, y + 8 : y + 24, x - 20 : x + 20] for prompt in ("", "no beard"))
    assert after.mean() > 0.8 * before.mean()


def test_age_adds_lines_and_grey_and_youth_takes_lines_away(of):
    young, old = of(YOUNG), of(OLD)
    assert young.creases("me at 80") > 1.5 * young.creases("") and old.creases("me at 25") < 0.7 * old.creases("")
    plain, grey = (young.picture(prompt)[:, 50:70, 170:210].mean((1, 2)) for prompt in ("", "me at 80"))
    assert grey.mean() > plain.mean() + 0.1 and grey.std() < plain.std()


def test_another_take_is_another_beard(of):
    person = of(CLEAN_SHAVEN)
    first, second, plain = (blur(person.picture(*each), 2) for each in (("black beard",), ("black beard", 1), ("",)))
    assert (first - second).abs().mean() > 0.1 * (first - plain).abs().mean()


def test_another_take_is_another_old_age(of):
    person = of(CLEAN_SHAVEN)
    first, second, plain = (blur(person.picture(*each), 2) for each in (("me at 80",), ("me at 80", 1), ("",)))
    assert (first - second).abs().mean() > 0.15 * (first - plain).abs().mean()


@pytest.mark.parametrize(("colour", "grown"), [("ginger", True), ("blue", False)])
def test_new_hair_has_the_colour_asked_for(of, colour, grown):
    person, look = of(CLEAN_SHAVEN), read(f"{colour} bob")
    surface, camera = person.head(f"{colour} bob").surface, person.camera(0, 0)
    maps, _ = sample_view(surface.occluders, [part.materials for part in surface.opaque.values()], camera, SIZE)
    made = person.picture(f"{colour} bob")[:, Materials.unpack(maps).hair[0] > 0.9].mean(1)
    hues = [torch.tensor(rgb2lab(np.array(each))[1:]) for each in (made.tolist(), look.get("hair colour").colour)]
    assert grows_its_colour(look) == grown and torch.cosine_similarity(*hues, dim=0) > math.cos(math.radians(15))


def test_colour_and_strength_are_conditions():
    said = [{"lightness": -0.5, "warmth": 0}, {"lightness": -2.2, "warmth": 0}, {"thickness": 1.5}, {"thickness": -1.5}]
    white, black, thick, thin = portrait_model().draw(
        [{"haircut": "short", "facial hair": "beard"} | s for s in said], 0
    )
    assert white.hair.grey.max() > 0.7 and black.hair.grey.max() < 0.3
    assert thick.face.beard.sum() > 1.3 * thin.face.beard.sum()


def test_captions_steer_the_outline_and_the_control_keeps_one():
    model, cuts = portrait_model(), ("short", "bob", "long")
    short, bob, long = (
        each.hair for each in model.draw([{"haircut": cut, "hair texture": "straight"} for cut in cuts], 0)
    )
    ends = [int((each.depth[0] > 0).any(1).nonzero().max()) for each in (short, bob, long)]
    assert ends[0] + 6 < ends[1] < ends[2] - 6
    for kept in (short, long):
        (drawn,) = model.draw([{"hair texture": "curly"}], 1, kept=kept)
        assert ((drawn.hair.depth > 0) & (kept.depth > 0)).sum() > 0.7 * (
            (drawn.hair.depth > 0) | (kept.depth > 0)
        ).sum()


def test_a_mirror_turns_a_diagonal_flow_over():
    ones = torch.ones(1, 4, 4)
    maps = HairMaps(
        torch.arange(4.0) * ones, torch.cat([0.3 * ones, 0.5 * ones]), ones, torch.cat([ones, ones]), ones, ones
    )
    turned = HairMaps.unpack(mirrored(maps.pack()[None])[0])
    assert turned.flow[:, 0, 0].tolist() == pytest.approx([0.3, -0.5]) and turned.depth[0, 0, 0] == pytest.approx(3)


def test_nobody_is_made_younger_than_an_adult():
    assert wanted_age(30, read("40 years younger").get("age")) == 18
    assert wanted_age(50, read("10 years younger").get("age")) == 40


def test_what_is_not_asked_for_stays():
    theirs = Description(30, "shoulder-length", "wavy")
    assert hair_caption(theirs, read("longer hair")) == {"haircut": "long", "hair texture": "wavy", "fringe": "none"}
    assert hair_caption(theirs, read("curly hair"))["haircut"] == "shoulder-length"


def test_a_bald_head_is_given_hair_for_an_updo_but_not_for_less_hair(compact, seeded):
    def skipped(prompt):
        return set(outcome(compact.model, seeded(BALD).code, prompt).skipped)

    assert not skipped("pink ponytail") and skipped("shorter hair") == {"shorter hair"}
    assert skipped("no bangs, pink hair") == {"no fringe", "pink hair"}


def test_hair_too_thin_to_hide_the_scalp_does_not_set_the_colour_of_new_hair(compact, seeded, monkeypatch):
    person, scalp = Person.from_code(seeded(BALD).code), torch.tensor([0.9, 0.5, 0.3])

    def colour(area_m2):
        monkeypatch.setattr(own, "_seen_hair", lambda _: (scalp, torch.tensor(area_m2)))
        return own.Own(compact.model.prior, person).hair_colour

    assert torch.equal(colour(0.008), scalp) and torch.equal(colour(0.003), colour(0.0))
    assert colour(0.003)[0] < 0.6 * scalp[0]


def test_an_afro_on_a_bald_head_has_a_colour_everywhere(of):
    assert all(part.texture.isfinite().all() for part in of(BALD).head("afro").surface.opaque.values())
