"""Score and time fusion and denoising: python scripts/benchmark_restoration.py DATA [PART...]

DATA holds a folder for each set, with images/ and truth/. A score is the mean over a set's images of the peak
signal-to-noise ratio, in dB, against the image before it was spoiled.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from timing import milliseconds, print_table, seconds

import pcnn_desktop as pcnn
from pcnn_desktop.core.arrays import Array, Mask

SETS = ("grabcut", "axons", "dsb2018", "monuseg", "vnc")
BLURS = ((1.5, 0), (4, 0), (2, 3))
"""The σ of the blur in pixels, and that of the grain added afterwards, in 255ths of white."""
NOISES = (("salt and pepper", 0.1), ("salt and pepper", 0.3), ("random values", 0.1))
SIDE = 512


def originals(folder: Path) -> Iterator[tuple[Array, Mask]]:
    """The corner of each image, as (height, width, channels), and where its class 2 is."""
    for path in sorted((folder / "images").iterdir()):
        truth = pcnn.read_image(next((folder / "truth").glob(f"{path.stem}.*"))).pixels
        for pixels, classes in list(zip(pcnn.read_image(path).pixels, truth, strict=True))[::5]:
            yield pixels[:SIDE, :SIDE], classes[:SIDE, :SIDE, 0] == 2


def half_focused(pixels: Array, near: Mask, sigma: float, grain: float = 0) -> list[Array]:
    """One image with the object blurred, and one with the ground."""
    blurred, top = cv2.GaussianBlur(pixels, (0, 0), sigma).reshape(pixels.shape), peak(pixels)
    pair = np.where(np.stack([near, ~near])[..., None], blurred, pixels)
    if grain:
        pair = np.random.default_rng(0).normal(pair, grain * top / 255).round().clip(0, top)
    return list(pair.astype(pixels.dtype))


def sharper_pixel(pair: list[Array]) -> Array:
    """From the image whose squared Laplacian, smoothed with σ 3, is the greater."""
    greys = (each.mean(axis=-1, dtype=np.float32) for each in pair)
    first, second = (cv2.GaussianBlur(cv2.Laplacian(each, -1) ** 2, (0, 0), 3) for each in greys)
    return np.where((first >= second)[..., None], *pair)


def speckled(pixels: Array, kind: str, share: float) -> Array:
    """With a share of its values lost, in each channel apart."""
    random, top = np.random.default_rng(0), peak(pixels)
    values = random.integers(0, top + 1, pixels.shape)
    lost = values if kind == "random values" else top * (values > top // 2)
    return np.where(random.random(pixels.shape) < share, lost, pixels).astype(pixels.dtype)


def median(pixels: Array) -> Array:
    """Over 3 × 3 pixels."""
    return cv2.medianBlur(pixels, 3).reshape(pixels.shape)


def peak(pixels: Array) -> int:
    """White."""
    return 255 if pixels.dtype == np.uint8 else int(pixels.max())


def psnr(pixels: Array, original: Array) -> float:
    """In dB. An exact copy counts as having one value wrong by 1."""
    error = max(np.square(pixels.astype(float) - original).sum(), 1) / original.size
    return float(10 * np.log10(peak(original) ** 2 / error))


def scores(results: list[tuple[Array, Array, Array]]) -> str:
    """From ours, the peer's and the original of each image: our score, and its gain over the peer's."""
    ours, theirs = np.mean([(psnr(a, original), psnr(b, original)) for a, b, original in results], axis=0)
    return f"{ours:.1f} ({ours - theirs:+.1f})".replace("-", "−")


def fusion_rows(folders: list[Path]) -> Iterator[list[str]]:
    """A row for each set."""
    for folder in folders:
        images, cells = list(originals(folder)), []
        for blur in BLURS:
            pairs = ((half_focused(pixels, near, *blur), pixels) for pixels, near in images)
            cells.append(scores([(pcnn.fuse(two).pixels[0], sharper_pixel(two), own) for two, own in pairs]))
        yield [f"`{folder.name}`", *cells]


def noise_rows(folders: list[Path]) -> Iterator[list[str]]:
    """A row for each set."""
    for folder in folders:
        images, cells = [pixels for pixels, _ in originals(folder)], []
        for noise in NOISES:
            noisy = ((speckled(pixels, *noise), pixels) for pixels in images)
            cells.append(scores([(pcnn.denoise(each).pixels[0], median(each), own) for each, own in noisy]))
        changed = np.mean([(pcnn.denoise(each).pixels[0] != each).any(axis=-1).mean() for each in images])
        yield [f"`{folder.name}`", *cells, f"{changed:.3%}"]


def time_rows(folder: Path, sides: list[int]) -> Iterator[list[str]]:
    """On the first image of a set, repeated to each size."""
    colour, near = next(originals(folder))
    pcnn.denoise(pcnn.fuse([colour, colour]))  # Loads the kernels.
    for side in sides:
        places = np.ix_(*(np.arange(side) % each for each in near.shape))
        for kind, pixels in ("grey", colour[places][..., 1:2].copy()), ("colour", colour[places]):
            pair, noisy = half_focused(pixels, near[places], 3), speckled(pixels, *NOISES[0])
            jobs = (pcnn.fuse, pair), (sharper_pixel, pair), (pcnn.denoise, noisy), (median, noisy)
            times = (seconds(partial(*job), within=1.5) for job in jobs)
            yield [f"{side:,}², {kind}", *map(milliseconds, times)]


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=("fusion", "noise", "times"))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--sides", nargs="+", type=int, default=(256, 1024, 4096))
    options = parser.parse_args()
    folders = [options.data / name for name in options.sets]
    if "fusion" in options.parts:
        columns = (
            "Set",
            *(f"Blur of σ {sigma}" + f", grain of {grain}" * bool(grain) for sigma, grain in BLURS),
        )
        print_table("Fusion, and its gain over the sharper pixel", columns, fusion_rows(folders))
    if "noise" in options.parts:
        columns = "Set", *(f"{share:.0%} {kind}" for kind, share in NOISES), "Changed with no noise"
        print_table("Impulse noise, and the gain over a median", columns, noise_rows(folders))
    if "times" in options.parts:
        columns = "Image", "Fusing a pair", "The sharper pixel", "Removing 10% noise", "The median"
        print_table("Times", columns, time_rows(folders[0], options.sides))


if __name__ == "__main__":
    main()
