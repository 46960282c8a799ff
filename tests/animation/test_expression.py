"""How expressions are written."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion import UserError
from nerf_diffusion.animation.expression import NAMES, Expression, named_expression, parse_expression
from nerf_diffusion.head.template import load_template
from nerf_diffusion.prompts.look import KINDS, SLIGHTLY, VERY


def test_the_names_are_the_templates_in_its_order():
    assert load_template().expression_names == NAMES


@settings(derandomize=True, max_examples=30)
@given(st.dictionaries(st.sampled_from(NAMES), st.floats(0, 1)), st.sampled_from([str, str.upper, str.lower]))
def test_any_values_are_read_back_in_any_case(values, cased):
    written = ", ".join(f"{cased(name)} = {value!r}" for name, value in values.items())
    assert parse_expression(written) == parse_expression(values) == Expression(values)


def test_one_side_overrides_both_and_both_override_a_named_expression_in_any_order():
    expression = parse_expression("mouthSmileLeft=0.1,mouthSmile=0.9,laugh")
    assert (expression.values["mouthSmileLeft"], expression.values["mouthSmileRight"]) == (0.1, 0.9)
    assert expression.relaxed == 1 and expression.values["jawOpen"] > 0.2


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("jawOpn=1", "did you mean jawOpen"),
        ("jawOpen=60", "from 0 to 1, not 60"),
        ("jawOpen=nan", "from 0 to 1"),
        ("jawOpen=", "from 0 to 1"),
        ("jawOpen=0,6", "no shape named '6'"),
        ("jawOpen=1,JAWOPEN=0", "twice"),
        ({"jawOpen": None}, "from 0 to 1"),
        (7, "must be text"),
    ],
)
def test_mistakes_are_named(written, said):
    with pytest.raises(UserError, match=said):
        parse_expression(written)


def test_every_expression_of_a_prompt_has_shapes_that_grow_with_its_strength():
    for kind in {*KINDS["expression"], *KINDS["blink"]} - {"neutral"}:
        slightly, plainly, very = (named_expression(kind, each).values for each in (SLIGHTLY, 1, VERY))
        assert plainly and all(slightly[name] < plainly[name] <= very[name] <= 1 for name in plainly)
    assert not named_expression("wink").relaxed and named_expression("neutral") == Expression({}, 1)


def test_flags_can_be_checked_without_pytorch():
    code = "import sys, nerf_diffusion.animation.motion; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_prompts_wink_is_laid_over_its_smile(compact, seed_3):
    head = compact.edit(seed_3, prompt="smile and wink")
    assert head.expression() == named_expression("smile") | named_expression("wink") and not head.surface_edited
