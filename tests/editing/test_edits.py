"""The shipped model's edits do what their words say, where they say it, and nothing else."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy import ndimage

from nerf_diffusion.diffusion.compact.vocabulary import EDITS
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.sampling import SubjectSampler
from nerf_diffusion.editing.settings import MOST_GUIDANCE, Settings
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.cells import CELL_CHANNELS
from nerf_diffusion.rendering.interpolation import sample_view, texel_points
from nerf_diffusion.rendering.raster import draw

SIZE = 512
NOSE_TIP, BROW, LOWER_LIP, CHIN, EYE = 4, 151, 16, 199, 159


class Edits:
    """Of one subject, each made once."""

    def __init__(self, studio, subject):
        self.model, self.subject = studio.model, subject
        self.landmarks = self.subject.code["landmarks"]
        self.edited = cache(lambda prompt: bake(self.model, self.subject, Settings(prompt=prompt)))

    def frame(self, surface, yaw=0):
        return draw(surface, self.model.prior.camera(yaw, 0), SIZE)

    def near(self, point, yaw=0):
        x, y, _ = (self.model.prior.camera(yaw, 0).project(point) * SIZE).int().tolist()
        return np.s_[y - 2 : y + 3, x - 2 : x + 3]


@pytest.fixture(scope="module")
def person(compact, seed_3):
    return Edits(compact, seed_3)


@pytest.mark.parametrize("seed", [0, 8, 3])
def test_pink_hair_keeps_its_strands_and_leaves_the_face_and_shirt(compact, seeded, person, seed):
    person = person if seed == 3 else Edits(compact, seeded(seed))
    plain, pink = person.edited(""), person.edited("pink hair")
    for yaw in (-20, 0, 20):
        before, after = (person.frame(surface, yaw).rgba.astype(float) for surface in (plain, pink))
        changed = np.abs(after - before).max(-1) > 25
        red, green, blue = after[changed][:, :3].mean(0)
        assert changed.mean() > 0.02 and red > blue + 15 and blue > green + 10
        inside = ndimage.binary_erosion(changed, iterations=4)
        assert (
            np.abs(ndimage.laplace(after[..., 0]))[inside].mean()
            > 0.9 * np.abs(ndimage.laplace(before[..., 0]))[inside].mean()
        )
        face = person.near(person.landmarks[NOSE_TIP], yaw)
        assert np.abs(after - before)[face].max() <= 1 and np.abs(after - before)[-20:].mean() < 0.5
        assert np.abs(after - before)[..., 3].mean() < 0.1


def test_dye_reaches_all_the_hair_at_the_back(person):
    camera = person.model.prior.camera(180, 0)
    plain, (red, green, _, _) = (
        person.edited(""),
        np.moveaxis(person.frame(person.edited("pink hair"), 180).rgba, -1, 0),
    )
    hair = sample_view(plain.occluders, [part.materials for part in plain.opaque.values()], camera, SIZE)[0][0] > 0.95
    assert hair.float().mean() > 0.1 and (red > 1.2 * green)[hair].mean() > 0.98


def test_the_monkey_has_a_muzzle_and_the_skull_has_sockets(person):
    plain, monkey, skull = (person.frame(person.edited(prompt)) for prompt in ("", "monkey", "skull"))
    lip, eye = person.near(person.landmarks[LOWER_LIP]), person.near(person.landmarks[EYE])
    assert (plain.depth - monkey.depth)[lip].mean() > 0.012
    assert (skull.depth - plain.depth)[eye].mean() > 0.005 and skull.rgba[eye][..., :3].mean() < 30


def test_the_skull_ends_at_the_jaw(person):
    plain, skull = person.edited("").solid, person.edited("skull").solid
    points, chin = texel_points(plain.mesh, plain.texture.shape[1:]), person.landmarks[anatomy.CHIN]
    x, y, z = (points - chin).unbind(-1)
    bone, middle = skull.texture[:3].mean(0) > plain.texture[:3].mean(0) + 0.12, (x.abs() < 0.012) & (y < 0.012)
    assert bone[middle & (z > 0.003)].float().mean() > 0.5 and not bone[middle & (z < -0.008)].any()


def test_edits_combine(compact, seeded):
    person = Edits(compact, seeded(4))  # who has no beard yet
    plain, edited = (
        person.frame(person.edited(prompt)).rgba[..., :3] / 1
        for prompt in ("", "tanned, black beard, lipstick, sunglasses")
    )
    brow, chin, lip = (person.near(person.landmarks[index]) for index in (BROW, CHIN, LOWER_LIP))
    assert 0.6 < edited[brow].mean() / plain[brow].mean() < 0.9
    assert edited[chin].mean() < 0.5 * plain[chin].mean()
    assert "frames" in person.edited("tanned, beard, lipstick, sunglasses").extras
    red, green, _ = edited[lip].mean((0, 1))
    assert red > 2.2 * green


def test_every_edit_is_its_own(compact, person):
    prior, fields = compact.model.prior, []
    hint = prior.render(person.subject.code, [prior.camera(0, 0)], 64).features
    for prompt in ("A photo of a person", *EDITS):
        sampler = SubjectSampler(compact.model, person.subject.code, Settings(prompt=prompt, steps=1), None)
        fields.append(sampler.denoise(sampler.guidance(), hint, None, lambda *_: None)[0, CELL_CHANNELS:, 8:-8, 12:-12])
    apart = torch.stack([(torch.stack(fields) - each).abs().flatten(1).amax(1) for each in fields])
    assert (apart + torch.eye(len(fields))).min() > 0.15


def test_in_paper_mode_the_background_keeps_its_grey(compact, person):
    settings = Settings(prompt="pink hair, glasses", consistency="paper", keep_background=True)
    picture = np.asarray(compact.edit(person.subject, settings=settings).picture(size=128), float)
    assert (
        np.abs(picture[:90, :16] - 204).max() < 8
        and picture[14:24, 56:72, 0].mean() > 1.4 * picture[14:24, 56:72, 1].mean()
    )


def hair_colour(person, prompt):
    plain, pink, edited = (person.frame(person.edited(each)).rgba[..., :3] / 1 for each in ("", "pink hair", prompt))
    return edited[np.abs(pink - plain).max(-1) > 40].mean(0)


def test_a_shade_is_not_just_the_nearest_dye(person):
    white, grey, navy, blue, lavender, purple = (
        hair_colour(person, f"{name} hair") for name in ("white", "grey", "navy", "blue", "lavender", "purple")
    )
    assert white.min() > max(170, grey.max() + 30) and np.ptp(white) < 15
    assert navy.mean() < 0.65 * blue.mean() and navy[2] > 1.6 * navy[0]
    assert lavender.mean() > 1.5 * purple.mean() and lavender[2] > lavender[0] > lavender[1]


def test_guidance_does_not_burn_an_edit(compact, person, caplog):
    usual = np.asarray(compact.edit(person.subject, "pink hair").picture(size=128), float)
    for guidance in (0, MOST_GUIDANCE):
        head = compact.edit(person.subject, "pink hair", Settings(guidance=guidance))
        assert np.abs(head.picture(size=128) - usual).mean() < 0.5
    assert caplog.text.count("`guidance` changes nothing") == 2


def test_hair_dye_leaves_a_bald_head_and_a_scarf_alone_and_says_so(compact, seeded, person):
    code = dict(person.subject.code)
    for name in [name for name in code if name.endswith(".materials")]:
        hair, cloth, cover = code[name]
        code[name] = torch.stack([0 * hair, cloth.maximum(hair), cover])
    covered = replace(person.subject, code=code)
    for subject in (seeded(1), covered):
        dyed = compact.edit(subject, "pink hair")
        assert "Too little hair shows" in dyed.notes[0] and dyed.picture(-30) == compact.edit(subject).picture(-30)
    assert not compact.edit(person.subject, "pink hair").notes
