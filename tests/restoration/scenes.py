import numpy as np
from scipy import ndimage


def photograph(shape=(96, 128), channels=1, seed=0):
    """Patches with sharp borders, shading and grain, from 0 to 1."""
    random = np.random.default_rng(seed)

    def smooth(sigma):
        field = ndimage.gaussian_filter(random.normal(size=shape), sigma)
        return field / field.std()

    grey = 0.5 + 0.15 * np.sign(smooth(6)) + 0.05 * smooth(8) + 0.03 * smooth(1)
    return np.stack([grey + 0.03 * smooth(10) for _ in range(channels)], axis=-1).clip(0, 1)


def stored(values, dtype):
    top = {"uint8": 255, "uint16": 4095, "int16": 2000, "int32": 10**8}.get(np.dtype(dtype).name)
    return (values * top).round().astype(dtype) if top else (values * 1e-3 - 5e-4).astype(dtype)


def psnr(image, truth):
    return 10 * np.log10(np.ptp(truth.astype(float)) ** 2 / np.mean((image.astype(float) - truth) ** 2))
