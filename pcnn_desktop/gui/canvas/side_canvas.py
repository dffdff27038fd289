"""The canvases that show a volume from the side and in projection."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter

from pcnn_desktop.core.marks import Point
from pcnn_desktop.core.sections import SectionKind
from pcnn_desktop.gui.canvas.camera import Camera
from pcnn_desktop.gui.canvas.canvas import Canvas
from pcnn_desktop.gui.canvas.pointer import Gesture, Pointer


class LinkedCamera(Camera):
    """It zooms with the main canvas, and pans with it along the axis that they share."""

    def __init__(self, main: Canvas, kind: SectionKind, widget_size: Callable[[], QSize]) -> None:
        super().__init__(main)
        self._main, self._kind, self._depth_axis = main, kind, int(kind == "YZ")
        self._widget_size = widget_size
        self._depth: float | None = None
        main.camera.moved.connect(self._follow)

    @property
    def pose(self) -> tuple[Point, float]:
        """Until it is panned, the middle slice is in the middle."""
        main, section = self._main.placement, self._main.session.section(self._kind)
        centre = list(main.centre)
        centre[self._depth_axis] = section.depth / 2 if self._depth is None else self._depth
        return (centre[0], centre[1]), main.scale * self._ratio()

    def move(self, pose: tuple[Point, float] | None) -> None:
        if pose:
            centre = list(pose[0])
            self._depth = centre[self._depth_axis]
            centre[self._depth_axis] = self._main.placement.centre[self._depth_axis]
            pose = (centre[0], centre[1]), pose[1] / self._ratio()
        self._main.camera.move(pose)

    def keep_in_sight(self, room: float) -> None:
        """Bring the slice on show to the middle, if it is outside a pane that is so many pixels deep."""
        session, (centre, scale) = self._main.session, self.pose
        depth = session.section(self._kind).point(session.voxel)[self._depth_axis]
        if abs(depth - centre[self._depth_axis]) * scale > room / 2:
            self._depth = depth
            self.moved.emit()

    def _ratio(self) -> float:
        """Its scale over the main canvas's, at which both fit at once."""
        main, size = self._main.placement, self._main.session.section(self._kind).size
        return replace(main, widget=self._widget_size()).fitting(*size) / main.fitting(*main.size)

    def _follow(self) -> None:
        if self._main.camera.pose is None:
            self._depth = None
        self.moved.emit()


class SideCanvas(Canvas):
    """It draws with the main canvas's brush. A click in the projection moves the cursor to that object."""

    def __init__(self, main: Canvas, kind: SectionKind) -> None:
        camera = None if kind == "projection" else LinkedCamera(main, kind, lambda: self.size())
        super().__init__(main.session, camera, kind)
        name = "Projection" if kind == "projection" else f"{kind} slice"
        self.setAccessibleName(name)
        self.setAccessibleDescription("A view of the volume. Ctrl+click moves the cursor.")
        self.setMinimumSize(60, 60)
        self._main = main
        self.probed.connect(main.probed)
        main.tool_state.changed.connect(self._share_tools)
        main.resized.connect(self.refresh)
        main.session.place_changed.connect(self._keep_slice_in_sight)
        main.frame_rate.rested.connect(self._follow_main)
        self._share_tools()

    def paint_over(self, painter: QPainter) -> None:
        super().paint_over(painter)
        for paint in self._main.volume_decorations:
            painter.save()
            paint(painter, self)
            painter.restore()

    def _start(self, press: Pointer) -> Gesture | None:
        """A mark is selected and reshaped in its own plane, and the Object tool's network looks at that."""
        if self.session.display.tool == "object":
            self.session.told.emit("The Object tool works in the XY view.")
        return None if self.session.display.tool in ("object", "select") else super()._start(press)

    def _follow_main(self) -> None:
        if self._main.underMouse():
            self._keep_slice_in_sight()

    def _keep_slice_in_sight(self) -> None:
        if isinstance(self.camera, LinkedCamera) and self.isVisible():
            self.camera.keep_in_sight(self.height() if self.kind == "XZ" else self.width())

    def _share_tools(self) -> None:
        self.tool_state.brush_size = self._main.tool_state.brush_size
        self.tool_state.tolerance = self._main.tool_state.tolerance
