"""Random hats as signed distances. `above` is always the height above the band."""

from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from recipes.head.shapes import Dice, blended, ellipsoid, maybe


@dataclass(frozen=True)
class Hats:
    head: Tensor  # the distance to it, at each voxel
    x: Tensor
    z: Tensor
    around: Tensor  # the angle from the front

    def cap(self, dice: Dice, above: Tensor) -> Tensor:
        """A low crown, and a peak whose sides curve down."""
        slack = dice.uniform(0.007, 0.014)
        panel = ellipsoid((self.x, 0.065 + slack), (above, dice.uniform(0.06, 0.085)), (self.z - 0.035, 0.062 + slack))
        reach = ellipsoid((self.x, dice.uniform(0.085, 0.098)), (self.z - 0.085, dice.uniform(0.082, 0.098)))
        ahead = (self.z - 0.06).clamp_min(0)
        droop = ahead * dice.uniform(0.1, 0.45) + dice.uniform(1.5, 4.5) * self.x**2 * smoothstep(ahead, 0, 0.04)
        peak = ((above + droop).abs() - 0.006).maximum(reach).maximum(0.03 - self.z)
        return blended(self.head - slack, panel, 0.015).maximum(-above).minimum(peak)

    def brimmed(self, dice: Dice, above: Tensor) -> Tensor:
        slack = dice.uniform(0.006, 0.016)
        girth = ellipsoid((self.x, 0.078 + slack), (self.z - 0.003, 0.097 + slack))
        tube = -blended(-girth - above * dice.uniform(0, 0.2), dice.uniform(0.09, 0.16) - above, 0.025)
        crown = (self.head - slack).minimum(maybe(dice.chance(0.7), tube))
        droop = girth.clamp_min(0) * (dice.uniform(0, 0.45) - dice.uniform(0, 0.7) * self.around.sin() ** 2)
        brim = ((above + droop).abs() - 0.006).maximum(girth - dice.uniform(0.035, 0.11))
        return crown.maximum(-above).minimum(brim)

    def beanie(self, dice: Dice, above: Tensor) -> Tensor:
        """Or, at its fullest, a turban."""
        slack = dice.uniform(0.008, 0.018) + above.clamp_min(0) * dice.uniform(0.25, 0.65) ** 2
        cuff = dice.uniform(0, 0.008) * smoothstep(above, 0.06, 0.045)
        return (self.head - slack - cuff + 0.002 * dice.lumps(8)[..., 0]).maximum(-above)
