"""What a method makes its guesses on, when it runs on a plane a part at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Survey:
    """A `mosaic` of patches that stands for planes or volumes whose slices have this (height, width)."""

    mosaic: Plane
    corners: Array
    """(down, across, 2): the row and the column at which each patch starts in its slice."""
    shape: tuple[int, ...]
    previewed: Callable[[int], Plane]
    """Gives the mosaic of the same patches as a preview of this stride reads them."""
    overview: Callable[[Progress], Plane]
    """Gives a preview of all of the middle slice. For a slide with no pyramid, that takes long."""

    @classmethod
    def of(cls, plane: Plane) -> "Survey":
        """That of a plane which is small enough to stand for itself."""
        return cls(plane, np.zeros((1, 1, 2), int), plane.shape, plane.reduced, lambda progress: plane)

    def of_overview(self, progress: Progress) -> "Survey":
        """With the overview in place of the patches, which may have missed what little there is."""
        return replace(Survey.of(self.overview(progress)), shape=self.shape)

    def enlarged(self, small: Array, part: Plane, *, is_mosaic: bool = False) -> Array:
        """A small float32 map of a whole slice, at each pixel of a part of it or of the mosaic."""
        import cv2

        corners = self.corners if is_mosaic else np.reshape(part.corner[-2:], (1, 1, 2))
        size, scale = np.floor_divide(part.shape, corners.shape[:2]), np.divide(small.shape, self.shape)
        flags, (down, across) = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, scale * part.stride

        def cut(corner: Array) -> Array:
            top, left = (corner + 0.5) * scale - 0.5
            matrix = np.array([[across, 0, left], [0, down, top]])
            return cv2.warpAffine(small, matrix, size[::-1].tolist(), None, flags, cv2.BORDER_REPLICATE)

        return np.block([[cut(corner) for corner in row] for row in corners])

    def in_mosaic(self, previewed: Plane, places: Array, within: Array | int = 0) -> Array:
        """Where some pixels, (axes, count), of the previewed mosaic lie in the full one.

        Each is moved on by `within` pixels, as far as its patch reaches.
        """
        patches = np.array(self.corners.shape[:2])[:, None]
        full, few = (np.array(each.shape[-2:])[:, None] // patches for each in (self.mosaic, previewed))
        patch, inside = np.divmod(places[-2:], few)
        return np.vstack([places[:-2], patch * full + (inside * previewed.stride + within) % full])
