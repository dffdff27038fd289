import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate

from pcnn_desktop.features.derivatives import ScaleSpace


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (7, 2), (16, 20), (301, 1027), (260, 1024)])
def test_the_derivatives_are_those_of_the_whole_mirrored_plane(shape):
    lightness = np.random.default_rng(0).random(shape, np.float32)
    even = np.pad(np.float64(lightness), [(1, 1 + side % 2) for side in shape], "reflect")
    smooth, rise, bend = [1, 2, 1], [-1, 0, 1], [1, -2, 1]
    right, down, across, along, twist = (
        correlate(even, np.outer(*pair))[1:-1, 1:-1]
        for pair in [(smooth, rise), (rise, smooth), (smooth, bend), (bend, smooth), (rise, rise)]
    )
    mean, gap, slope = (across + along) / 2, np.hypot((across - along) / 2, twist), right + 1j * down
    turned = slope**2 / (abs(slope) + 1e-9)
    roughness, steepness, *direction = (
        cv2.pyrDown(each.reshape(len(each) // 2, 2, -1, 2).sum(axis=(1, 3)))
        for each in (abs(mean + gap) + abs(mean - gap) + 2 * gap, abs(slope), turned.real, turned.imag)
    )
    found = ScaleSpace([lightness[None]] * 2, thickness=1e9).derivatives(1)
    curvatures = np.array([mean + gap, mean - gap])[:, : shape[0], : shape[1]]
    assert np.allclose(found.curvatures * abs(found.curvatures), curvatures, atol=1e-4)
    assert np.allclose(found.roughness, roughness / 2, atol=1e-4)
    assert np.allclose(found.direction, direction / (steepness + 1e-4), atol=1e-3)
