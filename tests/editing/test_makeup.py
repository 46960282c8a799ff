"""Each edit of colour does what its words say, where they say it, and nothing else."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy import ndimage, stats
from skimage.color import rgb2lab

from benchmarks.colours import PIXEL_MM, Comparison, hue_error, picture
from nerf_diffusion.editing.compact import edited_person
from nerf_diffusion.editing.light import lit, photo_light
from nerf_diffusion.editing.notes import ignored, outcome, outcome_of
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.transfer import HAIR, SKIN
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering.interpolation import texel_points
from nerf_diffusion.seeds import generator

BROWS, CHEEKS = (anatomy.RIGHT_BROW, anatomy.LEFT_BROW), (anatomy.RIGHT_CHEEK, anatomy.LEFT_CHEEK)
UNDER_LIP = 200


class Sitter(Comparison):
    def __init__(self, studio, subject, person=None):
        self.model, self.subject = studio.model, replace(subject, code=person.code()) if person else subject
        self.person = Person.from_code(self.subject.code)
        super().__init__(self.person)
        self.after = cache(lambda prompt, **settings: picture(self.edited(prompt, **settings)))

    def edited(self, prompt, **settings):
        return edited_person(self.model, self.subject, Settings(prompt, **settings))

    def notes(self, prompt):
        return " ".join(outcome(self.model, self.subject.code, prompt).notes)

    def lab(self, prompt, slot):
        return rgb2lab(self.colour(self.after(prompt), slot))


@pytest.fixture(scope="module")
def sitter(compact, seed_3):
    return Sitter(compact, seed_3)


def repainted(person, where, colour):
    """`where` takes the skin's x, y and z to a mask."""
    texture = person.skin.texture.clone()
    mask = where(*texel_points(person.skin.mesh, texture.shape[1:]).unbind(-1))
    texture[:3] = torch.where(mask, colour, texture[:3])
    return replace(person, skin=replace(person.skin, texture=texture))


@pytest.mark.parametrize(
    "prompt",
    [
        *("blue hair", "#d07820 hair", "blonde hair", "red lipstick", "teal lipstick", "green eyeshadow"),
        *("blue eyeliner", "green eyes", "blue eyebrows", "pink blush", "purple skin", "yellow clothes"),
    ],
)
def test_a_named_colour_has_its_hue_and_stays_in_its_place(sitter, prompt):
    ((slot, edit),), after = read(prompt).edits.items(), sitter.after(prompt)
    assert (sitter.change(after) > 20).sum() > 40
    assert hue_error(sitter.colour(after, slot), edit.colour) <= 15
    assert sitter.strays(after, [slot]) == 0


def test_the_measure_fails_a_wrong_colour_and_a_wrong_place(sitter):
    assert (
        hue_error(sitter.colour(sitter.after("green hair"), "hair colour"), read("blue hair").get("hair colour").colour)
        > 60
    )
    assert sitter.strays(sitter.after("red lipstick"), ["eyes"]) > 100


def test_blonde_hair_has_dark_gaps_where_dark_hair_had_glints(compact, seeded):
    sitter = Sitter(compact, seeded(6))
    hair = ndimage.binary_erosion(sitter.change(sitter.after("blonde hair")) > 40, iterations=3)
    dark, blonde = (np.log(each.mean(-1)[hair] / 255 + 0.05) for each in (sitter.before, sitter.after("blonde hair")))
    assert stats.skew(dark) > 0 and stats.skew(blonde) < min(0, stats.skew(dark) - 0.3) and 0.15 < blonde.std() < 0.45


def test_bleached_hair_is_darker_at_the_hairline(sitter):
    hair = sitter.shares[HAIR] > 0.95
    hair[int(sitter.landmarks[BROWS[0], 1].min()) :] = False
    from_skin_mm = ndimage.distance_transform_edt(sitter.shares[SKIN] < 0.5) * PIXEL_MM
    gain = sitter.after("blonde hair").mean(-1) - sitter.before.mean(-1)
    assert gain[hair & (from_skin_mm < 4)].mean() < 0.9 * gain[hair & (from_skin_mm > 15)].mean()


def test_lighter_darker_and_strength_order_the_hair(sitter):
    prompts = ("darker hair", "", "slightly lighter hair", "lighter hair", "much lighter hair")
    assert np.diff([sitter.lab(prompt, "hair colour")[0] for prompt in prompts]).min() > 3
    chroma = [
        np.hypot(*sitter.lab(f"{degree} blue hair".strip(), "hair colour")[1:]) for degree in ("subtle", "", "intense")
    ]
    assert np.diff(chroma).min() > 3


def test_strength_reaches_only_its_own_edit(sitter):
    subtle, plain = sitter.after("subtle lipstick, blue hair"), sitter.after("lipstick, blue hair")
    lips = sitter.reach("lips")
    assert (subtle == plain)[~lips].all() and sitter.change(subtle)[lips].sum() < 0.85 * sitter.change(plain)[
        lips
    ].sum()


def test_blush_is_a_faint_flush_with_no_edge(sitter):
    before, after = rgb2lab(sitter.before), rgb2lab(sitter.after("blush"))
    redder, cheeks = ndimage.gaussian_filter((after - before)[..., 1], 2), sitter.inside(CHEEKS)
    assert redder[cheeks].mean() > 2 and redder.max() < 13
    assert np.hypot(*np.gradient(redder, PIXEL_MM))[cheeks].max() < 1
    assert sitter.strays(sitter.after("blush"), ["blush"]) == 0


def test_freckles_are_many_small_dark_spots_that_another_take_moves(sitter):
    first, second = (
        sitter.before.sum(-1, int) - sitter.after("freckles", noise_seed=seed).sum(-1, int) for seed in (0, 1)
    )
    spots, count = ndimage.label(first > 20)
    assert count > 60 and np.median(np.bincount(spots.ravel())[1:]) * PIXEL_MM**2 < 4 and first.min() >= -3
    assert (second[spots > 0] > 20).mean() < 0.4


def test_a_tan_darkens_and_pallor_lightens_the_skin(sitter):
    tanned, plain, pale = (sitter.lab(prompt, "skin") for prompt in ("tanned", "", "pale"))
    assert tanned[0] < plain[0] - 5 and tanned[2] / tanned[0] > plain[2] / plain[0] and pale[0] > plain[0] + 5


def test_a_wing_runs_out_and_up_from_the_eye(sitter):
    plain, winged = (np.argwhere(sitter.change(sitter.after(each)) > 15) for each in ("eyeliner", "winged eyeliner"))
    tip_down, tip_across = winged[winged[:, 1].argmax()]
    assert (tip_across - plain[:, 1].max()) * PIXEL_MM > 2.5 and tip_down < sitter.landmarks[anatomy.LEFT_EYE[0], 1]


def test_brows_thicken_thin_and_go(sitter):
    near = ndimage.distance_transform_edt(~sitter.inside(BROWS)) * PIXEL_MM < 5
    darkness = [
        -sitter.after(f"{kind} eyebrows" if kind else "")[near].mean() for kind in ("no", "thinner", "", "thicker")
    ]
    assert np.diff(darkness).min() > 3
    assert sitter.after("no eyebrows")[sitter.inside(BROWS)].mean() > 0.75 * sitter.before[sitter.inside(CHEEKS)].mean()


def test_brows_lighten_and_darken(sitter):
    light, dark = (sitter.after(f"{shade} eyebrows")[sitter.inside(BROWS)].mean() for shade in ("lighter", "darker"))
    assert dark + 5 < sitter.before[sitter.inside(BROWS)].mean() < light - 5


def test_clothes_keep_their_folds(sitter):
    after = sitter.after("yellow clothes")
    cloth = ndimage.binary_erosion(sitter.change(after) > 40, iterations=3)
    assert np.corrcoef(sitter.before[cloth].mean(-1), after[cloth].mean(-1))[0, 1] > 0.8


def test_teeth_are_whitened_where_they_show(compact, sitter):
    landmarks, mouth = sitter.person.landmarks.clone(), sitter.person.landmarks[anatomy.MOUTH].mean(0)
    landmarks[anatomy.MOUTH, 1] = mouth[1]
    assert "teeth do not show" in Sitter(
        compact, sitter.subject, replace(sitter.person, landmarks=landmarks.clone())
    ).notes("whiter teeth")
    landmarks[anatomy.MOUTH, 1] += 0.003 * torch.linspace(0, 2 * torch.pi, len(anatomy.MOUTH) + 1)[:-1].sin()
    yellow = torch.tensor([0.72, 0.66, 0.5])[:, None, None]
    person = repainted(
        sitter.person, lambda x, y, z: ((x - mouth[0]).abs() < 0.015) & ((y - mouth[1]).abs() < 0.003), yellow
    )
    grinning = Sitter(compact, sitter.subject, replace(person, landmarks=landmarks))
    (lightness, _, yellowness), before = grinning.lab("whiter teeth", "teeth"), rgb2lab(yellow.flatten().numpy())
    assert lightness > before[0] + 3 and yellowness < 0.6 * before[2]
    assert grinning.strays(grinning.after("whiter teeth"), ["teeth"]) == 0


def test_an_own_beard_is_dyed_and_a_missing_one_is_named(compact, sitter):
    nose, mouth = (sitter.person.landmarks[index, 1] for index in (anatomy.NOSE_BASE, 17))
    cheek = torch.tensor(sitter.before[sitter.inside(CHEEKS)].mean(0) / 255).float()[:, None, None]
    shaven = repainted(sitter.person, lambda x, y, z: y < nose + 0.03, cheek)
    assert "No facial hair shows" in Sitter(compact, sitter.subject, shaven).notes("dye my beard blue")
    bristles = 0.05 + 0.2 * torch.rand(shaven.skin.texture.shape[1:], generator=generator("bristles"))
    bearded = Sitter(
        compact, sitter.subject, repainted(shaven, lambda x, y, z: (y < mouth - 0.003) & (z > 0.04), bristles)
    )
    after, (across, down) = bearded.after("dye my beard blue"), bearded.landmarks[UNDER_LIP].astype(int)
    assert hue_error(after[down : down + 8, across - 8 : across + 8].mean((0, 1)) / 255, (0.15, 0.27, 0.48)) <= 15
    assert bearded.change(after)[: int(bearded.landmarks[17, 1]) - 10].max() <= 3


def test_a_beard_that_is_warmer_than_the_skin_is_found(compact, sitter):
    nose, mouth = (sitter.person.landmarks[index, 1] for index in (anatomy.NOSE_BASE, 17))
    cheek = torch.tensor(sitter.before[sitter.inside(CHEEKS)].mean(0) / 255).float()[:, None, None]
    shaven = repainted(sitter.person, lambda x, y, z: y < nose + 0.03, cheek)
    bristles = 0.4 + 0.5 * torch.rand(shaven.skin.texture.shape[1:], generator=generator("bristles"))
    ginger = cheek * bristles * torch.tensor([1, 0.7, 0.45])[:, None, None]
    bearded = repainted(shaven, lambda x, y, z: (y < mouth - 0.003) & (z > 0.04), ginger)
    assert not Sitter(compact, sitter.subject, bearded).notes("no beard")


def test_edits_take_the_light_of_a_dim_photo_and_leave_the_rest_exactly(compact, sitter):
    dim = Sitter(compact, sitter.subject, lit(sitter.person, torch.full((3,), 0.3)))
    blonde, skin = (dim.colour(dim.after("blonde hair"), slot).mean() for slot in ("hair colour", "skin"))
    usual = np.divide(*(sitter.colour(sitter.after("blonde hair"), slot).mean() for slot in ("hair colour", "skin")))
    assert blonde / skin == pytest.approx(usual, rel=0.3)
    assert dim.change(dim.after("blonde hair"))[~dim.reach("hair colour")].max() == 0


def test_edits_take_the_colour_of_a_tinted_light(sitter):
    red, _, blue = photo_light(lit(sitter.person, torch.tensor([0.4, 0.7, 1])))
    assert blue > 1.15 * red and photo_light(sitter.person).std() == 0


def test_what_a_new_face_hides_is_named(sitter):
    assert sitter.notes("skull, green eyes, lipstick") == "The skull covers the eyes, so 'green eyes' was left out."
    assert sitter.notes("gold mask, goatee") == "The gold mask covers the mouth, so 'goatee' was left out."


def test_a_prompt_weight_of_0_leaves_every_edit_out_and_says_so(compact, sitter):
    head = compact.edit(sitter.subject, "cap, round glasses, smile", Settings(prompt_weight=0))
    assert head.picture(size=96) == compact.edit(sitter.subject).picture(size=96) and len(head.notes) == 3


@pytest.mark.parametrize(
    ("prompt", "drawn"), [("aged 100", 90), ("80 years older", 90), ("80 years younger", 18), ("aged 90", None)]
)
def test_an_age_past_the_models_range_is_named(sitter, prompt, drawn):
    told = outcome_of(sitter.model, sitter.subject.code, Settings(prompt))
    assert told.look.get("age") and [f"drawn as {drawn}," in note for note in told.notes] == [True] * bool(drawn)


def test_a_second_colour_needs_no_new_sample(sitter):
    stages = []
    for prompt in ("red lipstick", "green lipstick"):
        stages.append([])
        edited_person(
            sitter.model, sitter.subject, Settings(prompt, noise_seed=77), lambda *step: stages[-1].append(step)
        )
    assert stages[0] and not stages[1]


def test_rules_load_no_diffusion_model(sitter, tmp_path):
    sitter.subject.save(tmp_path / "subject.safetensors")
    script = f"""import sys, nerf_diffusion as nd
studio = nd.Studio()
studio.edit(studio.from_file({str(tmp_path / "subject.safetensors")!r}), "green eyes, red clothes")
sys.exit("diffusers" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    (note,) = ignored(sitter.model, Settings("green eyes", steps=9, prompt_weight=1))
    assert "steps" in note
