import numpy as np
import pytest

from pcnn_desktop import InputError
from pcnn_desktop.core.parameters import Parameter, resolve

RADIUS = Parameter("radius", "Radius", float, 1.5, "", 1, 10)
STEPS = Parameter("steps", "Steps", int, None, "", 1, 100)
CAP = Parameter("cap", "Cap", bool, True, "")
STOP = Parameter("stop", "Stop", str, "lowest", "", choices=("lowest", "first-rise"))


@pytest.mark.parametrize(
    ("parameter", "given", "expected"),
    [
        (RADIUS, " 2 ", 2.0),
        (RADIUS, np.float32(2.5), 2.5),
        (RADIUS, 0.1 + 1.1, 0.1 + 1.1),
        (STEPS, "4.0", 4),
        (STEPS, "Auto", None),
        (STEPS, None, None),
        (CAP, "OFF", False),
        (CAP, np.True_, True),
        (STOP, "First-Rise", "first-rise"),
    ],
)
def test_reads_text_and_python_values(parameter, given, expected):
    value = parameter.read(given)
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize(
    ("parameter", "given"),
    [
        (RADIUS, "nan"),
        (RADIUS, 11),
        (RADIUS, True),
        (RADIUS, "auto"),
        (STEPS, 2.5),
        (CAP, "maybe"),
        (STOP, "x"),
    ],
)
def test_refusal_says_what_is_allowed(parameter, given):
    with pytest.raises(InputError, match=parameter.allowed):
        parameter.read(given)


def test_resolve_fills_defaults_and_names_the_known_parameters():
    assert resolve("m", (RADIUS, CAP), {"cap": "no"}) == {"radius": 1.5, "cap": False}
    with pytest.raises(InputError, match="radius, cap"):
        resolve("m", (RADIUS, CAP), {"radios": 1})
