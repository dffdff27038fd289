"""Making a new image from those that are open, by fusion or by removing impulse noise, and saving it."""

from pcnn_desktop import api
from pcnn_desktop.core.image import Image
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.files.exporting import save_image
from pcnn_desktop.gui.files.opening import add_images
from pcnn_desktop.project.project import ProjectImage


def install(shell: Shell) -> None:
    """Add the commands."""
    session = shell.session

    def fuse() -> None:
        from pcnn_desktop.gui.restoration.fusion import FusionDialog

        FusionDialog.of(shell).present()

    def shown() -> Image:
        assert session.project_image
        return session.project_image.image

    shell.commands.add(
        Command(
            "fuse", "Fuse images…", "File/Fuse or denoise", 45,
            "Make one sharp image from a focus stack, or from aligned images", fuse,
        ),
        Command(
            "denoise", "Remove impulse noise", "File/Fuse or denoise", 46,
            "Add a copy of this image without its specks, such as hot and dead pixels",
            lambda: _denoise(shell, shown()), enabled=lambda: session.project_image,
        ),
        Command(
            "save-image", "Save this image…", "File/Fuse or denoise", 47,
            "Save the values of the image on screen, such as a fused one, with its calibration",
            lambda: save_image(shell, shown()), enabled=lambda: session.project_image,
        ),
    )  # fmt: skip


def _denoise(shell: Shell, image: Image) -> None:
    plane = shell.session.plane

    def add(cleaned: Image) -> None:
        add_images(shell, [ProjectImage(cleaned)], plane)
        shell.session.told.emit(f"Added a copy: {cleaned.remarks[0]}")

    shell.session.tasks.submit(lambda progress: api.denoise(image, progress=progress), add, title="Denoising")
