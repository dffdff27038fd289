"""Where the icons, examples and lessons are."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """A path under resources/, which is inside an installed package and beside a checked-out one."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)
