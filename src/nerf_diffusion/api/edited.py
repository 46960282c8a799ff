"""A subject with an edit, in any pose."""

from dataclasses import replace
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from torch import Tensor

from nerf_diffusion.animation.expression import Expression, named_expression, parse_expression
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.output import ExpressionSource
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.compact import edited_person
from nerf_diffusion.editing.makers import edits_person
from nerf_diffusion.editing.notes import outcome_of
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.parts import Person
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import InParts
from nerf_diffusion.progress import Progress

if TYPE_CHECKING:
    from nerf_diffusion.animation.rig import Rig


class Edited:
    """In `paper` mode there is no surface, since each view is sampled when it is asked for."""

    def __init__(self, model: Model, subject: Subject, settings: Settings, progress: Progress) -> None:
        self.model, self.subject, self.settings, self._progress = model, subject, settings, progress
        self.outcome = outcome_of(model, subject.code, settings)
        self._sampled = replace(settings, prompt=self.outcome.prompt) if self.outcome.skipped else settings
        self.surface: Surface | None = None
        self.person: Person | None = None  # for a baked head of the built-in prior
        self._poses: list[Expression] = []
        if edits_person(model, settings):
            self.person = edited_person(model, subject, settings, progress)
            self.surface = self.person.surface()
            asked = filter(None, map(self.outcome.look.get, ("expression", "blink")))
            self._poses = [named_expression(each.kind, each.strength) for each in asked]
        elif settings.consistency == "baked":
            self.surface = bake(model, subject, self._sampled, progress)
            if isinstance(model.prior, InParts):
                self.person = _wearing(model.prior.person(subject.code), self.surface)

    @property
    def reading(self) -> list[str]:
        """The edits that the prompt was read as."""
        return list(self.outcome.reading)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the edit."""
        return self.outcome.notes

    @property
    def can_move(self) -> bool:
        """Whether it takes expressions and motions."""
        return self.person is not None

    @property
    def surface_edited(self) -> bool:
        """An expression is only a pose."""
        return len(self.outcome.reading) - len(self.outcome.skipped) > len(self._poses)

    @cached_property
    def rig(self) -> "Rig | None":
        return None if self.person is None else rigged(self.person)

    def expression(self, asked: ExpressionSource = "") -> Expression:
        """The prompt's, under the one asked for."""
        return reduce(or_, [*self._poses, parse_expression(asked)])

    def pose(self, expression: ExpressionSource = "") -> Pose | None:
        """None if the face is to stay as it is."""
        wanted = self.expression(expression)
        return None if wanted == Expression() else Pose(wanted)

    def posed(self, pose: Pose | None) -> Surface:
        if pose is None:
            assert self.surface is not None
            return self.surface
        assert self.rig is not None
        return self.rig.posed(pose)

    def landmarks(self, pose: Pose | None = None) -> Tensor | None:
        """The 468 points of MediaPipe's face mesh in the head frame, if the prior knows them."""
        if pose is not None and self.rig is not None:
            return self.rig.landmarks(pose)
        return self.model.prior.landmarks(self.subject.code) if self.person is None else self.person.landmarks


def rigged(person: Person) -> "Rig":
    from nerf_diffusion.animation.rig import Rig  # slow to import, for a head that never moves

    return Rig(person)


def _wearing(person: Person, surface: Surface) -> Person:
    """Baking keeps a part's type."""
    names = {"skin": "solid", "hair": "hair", "clothes": "clothes", "fringe": "fringe", "glasses": "visor"}
    parts: dict[str, Any] = {name: getattr(surface, field) for name, field in (names | {"worn": "extras"}).items()}
    return replace(person, **parts)
