"""Heads built from plates: what stands out from them, and what is completed on them."""

from dataclasses import replace

import torch

from nerf_diffusion.geometry import capsule
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.completion import complete
from nerf_diffusion.priors.compact.evening import evened
from nerf_diffusion.priors.compact.features import TraitField
from nerf_diffusion.priors.compact.head import Head
from nerf_diffusion.priors.compact.plate import Attire
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.priors.compact.shape import fit_radius
from nerf_diffusion.priors.compact.texture import drafted
from nerf_diffusion.priors.compact.warping import grid_mm

X, Y = grid_mm(512)
NONE = torch.zeros(1, 512, 512)
CROWN = ((X.abs() < 88) & (Y > 62) & (Y < 165))[None].float()
BRIM = ((X.abs() < 145) & (Y > 62) & (Y < 80))[None].float()


def reach(plate, template, low_m, high_m):
    """How far forward and how far back the head's middle reaches between two heights."""
    x, y, z = capsule.points(fit_radius(plate, plate.landmarks, template)).unbind(-1)
    depths = z[(x.abs() < 0.01) & (y > low_m) & (y < high_m)]
    return float(depths.max()), -float(depths.min())


def wearing(plate, hat, peaked=NONE):
    return replace(plate, matte=torch.maximum(plate.matte, hat), attire=Attire(hat, hat, peaked, NONE))


def test_a_brim_goes_all_round_and_a_peak_forward(bald, template):
    plates = wearing(bald, CROWN), wearing(bald, torch.maximum(CROWN, BRIM)), wearing(bald, CROWN, CROWN)
    brimless, brimmed, peaked = (reach(plate, template, 0.05, 0.11) for plate in plates)
    assert brimless[0] < 0.115
    assert brimmed[0] > brimless[0] + 0.035 and brimmed[1] > brimless[1] + 0.02
    assert peaked[0] > brimless[0] + 0.035 and abs(peaked[1] - brimless[1]) < 0.003


def test_a_beard_hangs_from_the_chin_and_not_on_the_neck(bald, template):
    chin = float(bald.landmarks[anatomy.CHIN, 1])
    beard = (torch.hypot(X / 50, (Y - 1000 * chin) / 45) < 1)[None].float()
    bearded = replace(bald, attire=replace(bald.attire, beard=beard))
    beside, below = (
        reach(bearded, template, low, low + 0.01)[0] - reach(bald, template, low, low + 0.01)[0]
        for low in (chin - 0.03, chin - 0.08)
    )
    assert beside > 0.03 and abs(below) < 0.002


def test_thick_hair_stands_off_the_forehead(bald, template):
    mop = ((torch.hypot(X / 100, (Y - 45) / 105) < 1) & (Y > 70))[None].float()
    wide = replace(bald, matte=torch.maximum(bald.matte, mop))
    assert reach(replace(wide, hair=mop), template, 0.08, 0.09)[0] > reach(wide, template, 0.08, 0.09)[0] + 0.006


def test_an_ear_is_drawn_only_where_asked_and_what_was_seen_is_kept(bald, template):
    draft, bearings = drafted(bald, fit_radius(bald, bald.landmarks, template), bald.landmarks, template)
    eared, earless = (complete(draft, each)[0] for each in (bearings, replace(bearings, ear=0 * bearings.ear)))
    at_ear = bearings.ear[0].repeat_interleave(2, 0).repeat_interleave(2, 1) > 0.5
    assert at_ear.sum() > 1000
    assert eared.mean(0)[at_ear].std() > 1.5 * earless.mean(0)[at_ear].std()
    seen = draft.free[0] == 0
    assert seen.float().mean() > 0.1 and (eared - draft.seen)[:, seen].abs().max() < 1e-5


def test_an_unseen_collar_has_an_edge(bald, template):
    shirt = (Y < -125).expand_as(NONE).float()
    colour = torch.lerp(bald.colour, torch.tensor([0.1, 0.3, 0.9])[:, None, None], shirt)
    head = Head.from_plate(replace(bald, colour=colour, attire=replace(bald.attire, cloth=shirt)), template)
    nape = head.texture[:, 400:, 60]
    blueness = nape[2] - nape[0]
    assert blueness[0] < 0 and blueness[-1] > 0.4
    assert ((blueness > 0) & (blueness < 0.35)).sum() <= 2


def test_clothes_of_the_skins_colour_are_not_skin(bald, template):
    shirt = (Y < -125).expand_as(NONE).float()

    def skin_on_chest(cloth):
        head = Head.from_plate(replace(bald, attire=replace(bald.attire, cloth=cloth)), template)
        traits, _ = TraitField(Person.from_code(head.code()), template.landmarks).seen_from(
            CompactPrior().camera(0, 0), 64
        )
        return traits.skin[0, -3:, 29:35].mean()

    assert skin_on_chest(shirt) < 0.05 and skin_on_chest(NONE) > 0.9


def test_the_harshest_picture_gives_a_finite_head(bald, template):
    speckle = torch.rand(3, 512, 512, generator=torch.Generator().manual_seed(0)).round()
    assert all(
        part.isfinite().all() for part in vars(Head.from_plate(replace(bald, colour=speckle), template)).values()
    )


def test_no_ear_is_drawn_on_a_scarf_that_was_not_recognised(bald, template):
    scarf = (torch.hypot(X / 95, (Y - 10) / 135) < 1)[None].float()
    colour = torch.lerp(torch.tensor([0.1, 0.2, 0.6])[:, None, None], bald.colour, smoothstep(X.abs(), 68, 64))
    wrapped = replace(bald, colour=colour, matte=torch.maximum(bald.matte, scarf))
    assert not drafted(wrapped, fit_radius(wrapped, bald.landmarks, template), bald.landmarks, template)[1].ear.any()


def test_a_ponytail_stays_on_its_own_side(bald, template):
    tail = ((X > 45) & (X < 85) & (Y < -35) & (Y > -150) & (torch.hypot(X / 76, (Y - 15) / 110) > 1))[None].float()
    head = Head.from_plate(
        replace(bald, colour=bald.colour * (1 - 0.9 * tail), matte=bald.matte.maximum(tail), hair=tail), template
    )
    right, left = head.hair[0, 215:260].chunk(2, dim=-1)
    assert left.mean() > 0.3 and right.mean() < 0.02


def test_a_tint_on_the_unseen_side_of_a_cheek_is_mostly_taken_out(bald, template):
    draft, bearings = drafted(bald, fit_radius(bald, bald.landmarks, template), bald.landmarks, template)
    skin, spill = torch.tensor([0.7, 0.5, 0.4])[:, None, None], torch.tensor([-0.06, 0.03, 0.03])[:, None, None]
    shaven = replace(bearings, stubble=bearings.stubble - 9, ear=0 * bearings.ear)
    tinted = skin + spill * draft.free
    colour = evened(tinted, torch.ones_like(draft.free), draft.free, shaven)
    assert (colour - skin)[:, 380:440, 560:620].abs().mean() < 0.5 * (tinted - skin)[:, 380:440, 560:620].abs().mean()
    assert torch.allclose(colour[:, 300:450, 340:430], tinted[:, 300:450, 340:430], atol=1e-3)


def test_a_raised_shoulder_leaves_no_collar_on_the_other_side_of_the_neck(bald, template):
    shirt = ((X < -50) & (Y < -65) | (Y < -135))[None].float()
    dressed = replace(bald, colour=bald.colour * (1 - 0.9 * shirt), attire=replace(bald.attire, cloth=shirt))
    head = Head.from_plate(replace(dressed, matte=bald.matte.maximum(shirt)), template)
    raised, level = head.cloth[0, 245:260, 96:288].chunk(2, dim=-1)
    assert raised.max() > 0.9 and level.max() < 0.1
