"""Summaries beside TensorFlow and PyTorch, each from open to close. Arguments choose among the sections."""

import os
import sys
import tempfile
from pathlib import Path

from measure import TOOLS, built, figures, heading, row

HERE = Path(__file__).resolve().parent


def compare(name: str, ours: float, peer: str, theirs: float, unit: str, target: float) -> None:
    row(f"{name}: {peer}", theirs, unit)
    row(f"{name}: hookline", ours, unit)
    row(f"{name}: rate against the peer", theirs / ours, "x", at_least=target)


def scalars(program: Path, directory: Path) -> None:
    peer = built("bench/summary/peer_tensorflow")
    ours, theirs = figures(program, "scalars", directory), figures(peer, "scalars", directory)
    heading("Writing scalars")
    for tags in (10, 2000):
        compare(f"{tags} tags", ours[f"write-{tags}"], "TensorFlow's EventsWriter", theirs[f"write-{tags}"], "ns", 5)
    compare("two threads", ours["write-threads"], "EventsWriter on one", theirs["write-10"], "ns", 1)
    row("allocations in 1,000,000 calls", ours["allocations"], "", at_most=0)
    heading("Reading scalars, both checksums verified")
    for source, name in (("file", "a file"), ("run", "a run, less its abandoned steps")):
        compare(name, ours[f"read-{source}"], "TensorFlow's RecordReader", theirs["read"], "ns", 15)


def histograms(program: Path, directory: Path) -> None:
    ours = figures(program, "histograms", directory)
    tensorflow = figures(built("bench/summary/peer_tensorflow"), "histograms", directory)
    # PyTorch's writer needs the tensorboard package, which it borrows from the readers' environment.
    borrowed = next((TOOLS / "readers").glob("lib/python3.*/site-packages"))
    pytorch = figures(TOOLS / "torch/bin/python", HERE / "python_peers.py", "histograms", directory, borrowed)
    heading("Writing histograms")
    for name, time in ours.items():
        (best, peer), (other, slower) = sorted([(tensorflow[name], "TensorFlow's C++"), (pytorch[name], "PyTorch")])
        row(f"{name}: {slower}", other, "ns a value")
        compare(name, time, peer, best, "ns a value", 10)
    row("cases whose buckets differ from TensorFlow's", sum(tensorflow[f"{n}-differs"] for n in ours), "", at_most=0)


def images(program: Path, directory: Path) -> None:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    theirs = figures(TOOLS / "tensorflow/bin/python", HERE / "python_peers.py", "images", directory)
    ours = figures(program, "images", directory)
    heading("Writing images of 512 x 512, with the libpng adapter")
    for name in (name for name in theirs if not name.endswith("-bytes")):
        compare(name, ours[name], "tf.summary.image", theirs[name], "ms", 3)
        row(f"{name}: size against the peer", ours[f"{name}-bytes"] / theirs[f"{name}-bytes"], "x", at_most=1.5)


def resuming(program: Path, directory: Path) -> None:
    heading("What resume_check adds to a start, beside an event file of 1 GB")
    for name, time in figures(program, directory).items():
        row(name.replace("-", " "), time, "ms", at_most=5)


for section in (scalars, histograms, images, resuming):
    if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            section(built("bench/summary/" + ("resume_start" if section is resuming else "summaries")), Path(scratch))
