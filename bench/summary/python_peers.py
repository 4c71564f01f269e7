"""Times the peers that are Python: python_peers.py histograms|images DIRECTORY [MORE PACKAGES]."""

import gzip
import importlib
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")


def best_seconds(tries: int, work: Callable[[], object]) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def time_pytorch_histograms(directory: Path) -> None:
    torch = importlib.import_module("torch")
    sys.path += sys.argv[3:]
    summary_writer = importlib.import_module("torch.utils.tensorboard").SummaryWriter

    def write(values: Any, repeats: int) -> None:
        with summary_writer(directory / "pytorch") as writer:
            for step in range(repeats):
                writer.add_histogram("weights", values, step)

    normal = torch.randn(50_000_000, dtype=torch.float64)
    for dtype in ("float32", "float64", "bfloat16"):
        for size, repeats in ((1000, 500), (1_000_000, 10), (50_000_000, 1)):
            work = partial(write, normal[:size].to(getattr(torch, dtype)), repeats)
            print(f"{dtype}-{size}", best_seconds(2, work) * 1e9 / repeats / size)


def pictures() -> dict[str, Any]:
    """Three of 512 x 512: one with a photograph's spectrum and grain, a smooth heat map, and a grid of real samples."""
    random = np.random.default_rng(1)
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(512), np.fft.fftfreq(512))) + 1 / 512

    def field(slope: float) -> Any:
        values = np.fft.ifft2(np.fft.fft2(random.normal(size=(512, 512))) / frequency**slope).real
        return ((values - values.mean()) / values.std())[..., None]

    photograph = 128 + 45 * field(1.3) + 15 * np.dstack([field(1.6) for _ in range(3)])
    heat_map = 128 + 120 * np.sin(field(3) + np.arange(3))
    samples = np.frombuffer(gzip.decompress(FASHION_MNIST.read_bytes()), np.uint8, 256 * 784, 16)
    grid = np.pad(samples.reshape(16, 16, 28, 28), [(0, 0), (0, 0), (2, 2), (2, 2)]).swapaxes(1, 2)
    made = {"photograph": photograph, "heat-map": heat_map, "samples": grid.reshape(512, 512, 1)}
    return {name: pixels.clip(0, 255).astype(np.uint8) for name, pixels in made.items()}


def time_tensorflow_images(directory: Path) -> None:
    tf = importlib.import_module("tensorflow")
    repeats = 10

    def write(run: Path, batch: Any) -> None:
        writer = tf.summary.create_file_writer(str(run))
        with writer.as_default():
            for step in range(repeats):
                tf.summary.image("image", batch, step)
        writer.close()

    (directory / "images").mkdir()
    for name, pixels in pictures().items():
        (directory / "images" / name).write_bytes(pixels.tobytes())
        run = directory / f"tensorflow-{name}"
        print(name, best_seconds(3, partial(write, run, tf.constant(pixels[None]))) * 1e3 / repeats)
        print(f"{name}-bytes", next(run.iterdir()).stat().st_size / repeats)


if __name__ == "__main__":
    {"histograms": time_pytorch_histograms, "images": time_tensorflow_images}[sys.argv[1]](Path(sys.argv[2]))
