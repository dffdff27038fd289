"""The part of an image that is on screen."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class View:
    """Every `stride`-th pixel of a rectangle inside the image. `bottom` and `right` are exclusive.

    A view of a volume's run also has a `depth`: the slices that it takes, which make a first axis.
    """

    top: int
    left: int
    bottom: int
    right: int
    stride: int = 1
    depth: range | None = None

    @classmethod
    def of(cls, shape: tuple[int, ...], longest: int | None = None) -> "View":
        """As `whole`, of a plane or a volume. A volume then has about as many pixels as such a plane."""
        if len(shape) == 2:
            return cls.whole(shape, longest)
        side = longest and math.ceil(longest ** (2 / 3))
        depth = range(0, shape[0], -(-shape[0] // side) if side else 1)
        return replace(cls.whole(shape[1:], side), depth=depth)

    @classmethod
    def whole(cls, shape: tuple[int, ...], longest: int | None = None) -> "View":
        """All of an image of this (height, width), with at most `longest` pixels on a side."""
        height, width = shape[:2]
        return cls(0, 0, height, width, -(-max(height, width) // longest) if longest else 1)

    @classmethod
    def pixel(cls, *place: int) -> "View":
        """The single pixel at (row, column), or at (slice, row, column)."""
        *depth, row, column = place
        return cls(row, column, row + 1, column + 1, 1, range(depth[0], depth[0] + 1) if depth else None)

    @property
    def slices(self) -> tuple[slice, ...]:
        """The index that cuts this view from a (height, width, ...) array, or from a volume."""
        flat = slice(self.top, self.bottom, self.stride), slice(self.left, self.right, self.stride)
        depth = self.depth
        return flat if depth is None else (slice(depth.start, depth.stop, depth.step), *flat)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the cut."""
        return tuple(len(range(each.start, each.stop, each.step)) for each in self.slices)

    def within(self, outer: "View") -> "View":
        """This view of the cut that `outer` makes, as a view of what `outer` cuts from."""
        rows = range(outer.top, outer.bottom, outer.stride)[self.slices[-2]]
        columns = range(outer.left, outer.right, outer.stride)[self.slices[-1]]
        return View(rows.start, columns.start, rows[-1] + 1, columns[-1] + 1, rows.step, self.depth)

    def overlap(self, other: "View") -> "View | None":
        """The part of another view's rectangle that lies inside this one's, with the other's stride."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        return View(top, left, bottom, right, other.stride) if top < bottom and left < right else None

    def middle(self, side: int) -> "View":
        """The middle of its rectangle, with at most so many of the image's pixels on a side."""
        top, left = (self.top + self.bottom - side) // 2, (self.left + self.right - side) // 2
        return self.overlap(View(top, left, top + side, left + side, self.stride)) or self

    def index_of(self, row: int, column: int) -> tuple[int, int] | None:
        """Where a pixel of the image is in the cut, or None if it is outside the rectangle."""
        if self.top <= row < self.bottom and self.left <= column < self.right:
            return (row - self.top) // self.stride, (column - self.left) // self.stride
        return None

    def part_in(self, box: "View") -> "View | None":
        """A box of the image as a view of the cut, or None if it lies outside."""
        if (inside := self.overlap(box)) is None:
            return None
        top, left = (inside.top - self.top) // self.stride, (inside.left - self.left) // self.stride
        return View(
            top,
            left,
            -((self.top - inside.bottom) // self.stride),
            -((self.left - inside.right) // self.stride),
        )
