import numpy as np
import pytest

from pcnn_desktop.core.image import Plane
from pcnn_desktop.features.components import KNEE, Basis, project


@pytest.mark.parametrize(("dtype", "hottest"), [(np.uint8, 255), (np.int16, -30_000), (np.float64, 1e300)])
@pytest.mark.parametrize("shape", [(1, 1, 1), (37, 61, 3), (2, 300, 200, 5)])
def test_components_are_a_mix_of_the_scaled_channels_which_grow_as_a_logarithm_past_the_knee(
    shape, dtype, hottest
):
    random, channels = np.random.default_rng(0), shape[-1]
    pixels = random.integers(60, size=shape).astype(dtype)
    pixels.flat[::97] = hottest
    basis = Basis(np.full(channels, 25.0), random.uniform(20, 40, channels), random.random((channels, 2)), 6)
    scaled = (pixels - basis.origin) / basis.span
    tamed = np.sign(scaled) * KNEE * (1 + np.log(np.clip(abs(scaled) / KNEE, 1, 1e3)))
    project(Plane(pixels), basis, found := np.empty((2, *shape[:-1]), np.float32))
    expected = np.where(abs(scaled) > KNEE, tamed, scaled) @ basis.mixing
    assert np.allclose(np.moveaxis(found, 0, -1), expected, atol=1e-5)
