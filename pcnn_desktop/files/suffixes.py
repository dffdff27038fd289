"""How the names of files end. Dialogs and folder searches go by these; readers go by a file's content."""

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (
    *TIFF_SUFFIXES, ".btf", ".stk", ".lsm", ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp",
    ".pgm", ".ppm", ".pbm", ".pnm",
)  # fmt: skip
LABEL_SUFFIXES = (".png", *TIFF_SUFFIXES)
"""The images that can be written: only these keep every number exactly."""
ROI_SUFFIXES = (".zip", ".roi")
PROJECT_SUFFIX = ".pcnn"
MODEL_SUFFIX = ".pcnn-model"
