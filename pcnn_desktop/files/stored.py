"""What a decoder finds in a file, before it is taken as an image or as labels."""

from dataclasses import dataclass, replace

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.limits import check_memory, check_size


@dataclass(frozen=True, eq=False)
class Stored:
    """The stored numbers, (planes, height, width, channels), and what the file says of them.

    `opaque` is (planes, height, width). `palette` has an RGB row for each stored number. `white_is_zero`
    marks a stored negative. In a `measured` file, as ImageJ and we write, those only say how to show it.
    """

    pixels: Array
    format: str
    bits: int
    opaque: Mask | None = None
    rgb: bool = False
    palette: Bytes | None = None
    white_is_zero: bool = False
    measured: bool = False
    lossy: bool = False
    channel_names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    classes: tuple[PixelClass, ...] = ()
    remarks: tuple[str, ...] = ()

    def upright(self, orientation: object) -> "Stored":
        """Turned and mirrored as an EXIF or TIFF orientation, 1 to 8, asks."""
        if orientation not in range(2, 9):
            return self
        transposed = orientation in (5, 6, 7, 8)
        down = -1 if orientation in (3, 4, 7, 8) else 1
        across = -1 if orientation in (2, 3, 6, 7) else 1

        def turn(planes: Array) -> Array:
            return (planes.swapaxes(1, 2) if transposed else planes)[:, ::down, ::across]

        size = self.pixel_size
        return replace(
            self,
            pixels=turn(self.pixels),
            opaque=None if self.opaque is None else turn(self.opaque),
            pixel_size=PixelSize(size.y, size.x, size.unit) if size and transposed else size,
            remarks=(*self.remarks, "turned upright"),
        )


def check_header(name: str, planes: int, height: int, width: int, channels: int, itemsize: int) -> None:
    """Refuse an image that is past a limit or cannot fit in memory, before any of it is decoded."""
    check_size(name, planes, height, width, channels, itemsize)
    check_memory(f"Opening {name}", 2 * planes * height * width * channels * itemsize)
