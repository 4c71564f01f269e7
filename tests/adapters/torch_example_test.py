"""The LibTorch example survives being killed, and trades weights with Python. Argument: the example."""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from kills import assert_same, kill_repeatedly
from safetensors.torch import load_file, save_file
from torch import nn

EXAMPLE = Path(sys.argv[1]).resolve()
DATA = Path(os.environ.get("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist"))
STEPS, SAVE_PERIOD, IMAGES = 300, 50, 5000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class ConvNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.norm1 = nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16)
        self.conv2, self.norm2 = nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32)
        self.dropout, self.output = nn.Dropout(0.25), nn.Linear(32 * 7 * 7, 10)

    def forward(self, images):
        edges = self.norm1(torch.max_pool2d(self.conv1(images), 2)).relu()
        shapes = self.norm2(torch.max_pool2d(self.conv2(edges), 2)).relu()
        return self.output(self.dropout(shapes.flatten(1)))


def read_idx(name, header_size):
    contents = bytearray(gzip.decompress((DATA / name).read_bytes()))
    return torch.frombuffer(contents, dtype=torch.uint8, offset=header_size).to(DEVICE)


def accuracy(net):
    images = read_idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28) / 255
    with torch.no_grad():
        guesses = torch.cat([net.eval()(part).argmax(1) for part in images.split(100)])
    return f"{(guesses == read_idx('t10k-labels-idx1-ubyte.gz', 8)).double().mean():.4f}"


def command(directory, steps=STEPS, *weights):
    return [EXAMPLE, directory, str(steps), str(IMAGES), *weights]


def finish(*arguments):
    """Runs the example to its end, and returns the accuracy that it prints."""
    return subprocess.run(command(*arguments), check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1]


def main(root):
    unbroken, killed, warm = root / "unbroken", root / "killed", root / "warm"
    printed = finish(unbroken)
    assert float(printed) > 0.8, printed

    last = f"ckpt-{STEPS}.safetensors"
    kills = kill_repeatedly(command(killed), killed, unbroken, STEPS, SAVE_PERIOD)
    assert finish(killed) == printed
    assert_same(load_file(killed / last), load_file(unbroken / last))

    net = ConvNet().to(DEVICE)
    net.load_state_dict(load_file(killed / "weights.safetensors"))
    assert accuracy(net) == printed, (accuracy(net), printed)

    with torch.no_grad():
        net.output.bias[3] += 2
    save_file(net.state_dict(), root / "from_python.safetensors")
    assert finish(warm, 0, root / "from_python.safetensors") == accuracy(net) != printed
    assert_same(load_file(warm / "weights.safetensors"), net.state_dict())
    print(f"{kills} kills on {DEVICE}; accuracy {printed} in C++ and in Python")


if not DATA.is_dir():
    print("skipped: dataset-fashion-mnist")
    sys.exit(77)
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
