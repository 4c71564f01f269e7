"""Real TensorBoard, with each of its loaders, serves every kind of summary and survives awkward runs."""

import csv
import io
import math
import os
import struct
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

from PIL import Image
from real_tensorboard import LOADERS, tensorboard

every_kind, read_run, summary_tests = sys.argv[1:]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def image(board, run, tag):
    served = board.get("plugin/images/images", run=run, tag=tag)
    return Image.open(io.BytesIO(board.raw("plugin/images/individualImage", blob_key=key_of(served[0]))))


def key_of(entry):
    return entry["query"].split("blob_key=")[1].split("&")[0]


def check_every_kind(board, run):
    loss = board.scalars(run, "loss", until=lambda points: len(points) == 50)
    assert all(math.isclose(value, math.exp(-0.1 * step), rel_tol=1e-6) for step, value in loss)
    assert board.tags("scalars", run) == {"loss", "bounds/encoder/low", "bounds/encoder/high"}
    for _, buckets in board.histograms(run, "encoder/weights", until=lambda points: len(points) == 50):
        assert sum(count for _, _, count in buckets) == 1000
    assert len(board.get("plugin/distributions/distributions", run=run, tag="encoder/weights")) == 50

    grid = image(board, run, "rings")
    assert (grid.size, grid.mode) == ((192, 128), "RGB")
    assert grid.getpixel((32, 32)) == tuple(int(127.5 * (1 + math.sin(2 * channel)) + 0.5) for channel in range(3))

    clip = board.get("plugin/audio/audio", run=run, tag="tone")[0]
    assert clip["contentType"] == "audio/wav"
    served = board.raw("plugin/audio/individualAudio", blob_key=key_of(clip), content_type=clip["contentType"])
    with wave.open(io.BytesIO(served)) as sound:
        assert sound.getparams()[:4] == (1, 2, 8000, 8000)
        assert max(struct.unpack("<8000h", sound.readframes(8000))) in (16383, 16384)

    assert "<em>over</em>" in board.get("plugin/text/text", run=run, tag="note")[0]["text"]
    assert "<td><p>shirt</p></td>" in board.get("plugin/text/text", run=run, tag="classes")[0]["text"]

    curve = board.get("plugin/pr_curves/pr_curves", run=run, tag="dogs")[run][0]
    assert (curve["true_positives"][0], curve["false_positives"][0], curve["precision"][0]) == (100, 100, 0.5)

    parts = board.get("plugin/mesh/meshes", run=run, tag="pyramid", until=lambda parts: len(parts) == 3)
    assert [part["data_shape"] for part in parts] == [[1, 4, 3]] * 3
    faces = board.raw("plugin/mesh/data", run=run, tag="pyramid", content_type="FACE", sample=0, step=50)
    assert struct.unpack("<12i", faces) == (0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3)

    board.get("plugin/graphs/info", until=lambda runs: run in runs)
    assert b'input: "encoder/relu"' in board.raw("plugin/graphs/graph", run=run)


def check_run_wide_kinds(board):
    lines, band = board.get("plugin/custom_scalars/layout")["category"][0]["chart"]
    assert lines["multiline"]["tag"] == ["bounds/.*"]
    assert band["margin"]["series"][0]["upper"] == "bounds/encoder/high"

    board.get("plugin/projector/runs", until=lambda runs: "fast" in runs)
    which = {"run": "fast", "name": "features:00050"}
    assert len(board.raw("plugin/projector/tensor", **which)) == 200 * 8 * 4
    assert board.raw("plugin/projector/metadata", **which).split() == [b"cat", b"dog"] * 100
    assert Image.open(io.BytesIO(board.raw("plugin/projector/sprite_image", **which))).size == (240, 240)


def check_hparams(board):
    board.scalars("wide", "accuracy", until=lambda points: len(points) == 2)
    board.scalars("slow", "accuracy")
    board.scalars("edited", "loss", until=lambda points: len(points) == 3)
    experiment = board.get("plugin/hparams/experiment", body={"experimentName": ""})
    assert {column["name"] for column in experiment["hparamInfos"]} >= {"rate", "optimizer", "dropout", "depth"}
    request = {"experimentName": "", "allowedStatuses": ["STATUS_UNKNOWN"], "sliceSize": 100}
    groups = board.get("plugin/hparams/session_groups", body=request)["sessionGroups"]
    groups = {group["name"]: group for group in groups}
    assert groups["fast"]["hparams"] == {"rate": 0.1, "optimizer": "adam", "dropout": True}
    assert groups["edited"]["hparams"] == {"rate": 3}
    assert [metric["value"] for metric in groups["edited"]["metricValues"]] == [3]
    assert groups["resumed"]["hparams"] == {"run": "resumed"}
    assert groups["wide"]["hparams"] == {"rate": 0.1, "limit": "inf", "bad\ufffd": "bad\ufffd"}
    assert {metric["name"]["tag"]: metric["value"] for metric in groups["wide"]["metricValues"]}["accuracy"] == 0.5


def check_awkward_runs(board):
    for run in ("resumed", "resumed-unmarked", "recovered"):
        points = board.scalars(run, "loss", until=lambda points: points[-1][0] == 200)
        assert points == [(step, 1 if step <= 100 else 2) for step in range(1, 201)], run
    for run in ("failed-write", "failed-sync"):
        points = board.scalars(run, "loss", until=lambda points: points[-1][0] == 12)
        assert points == [(step, step) for step in range(1, 13)], run
    board.tags("scalars", "wide", until=lambda tags: len(tags) == 2001)

    board.scalars("bad", "last")
    assert board.scalars("bad", "caf\ufffd") == [(1, 1)]
    assert board.scalars("bad", "double") == [(0, 0.5)]
    assert "caf\ufffd" in board.get("plugin/text/text", run="bad", tag="text")[0]["text"]
    for tag in ("empty", "no finite value"):
        assert board.histograms("bad", tag) == [(1, [])]
        [(_, _, shares)] = board.get("plugin/distributions/distributions", run="bad", tag=tag)
        assert {value for _, value in shares} == {0}
    for tag, total in {"mixed": 1, "equal": 5}.items():
        assert sum(count for _, _, count in board.histograms("bad", tag)[0][1]) == total
    for channels in range(1, 5):
        assert image(board, "bad", channels).tobytes() == bytes(i % 251 for i in range(200 * 100 * channels))


def check_reading_example(logs):
    assert '"histograms"' in next(
        line for line in output_of(read_run, "list", logs / "fast").splitlines() if "weights" in line
    )
    assert output_of(read_run, "csv", logs / "fast") == (logs / "copy.csv").read_text()
    rows = csv.DictReader(io.StringIO(output_of(read_run, "csv", logs / "resumed")))
    assert [(int(row["step"]), row["tag"]) for row in rows] == [(step, "loss") for step in range(1, 201)]


with tempfile.TemporaryDirectory() as scratch:
    logs = Path(scratch, "logs")
    output_of(every_kind, logs)
    subprocess.run([summary_tests, "[awkward]"], check=True, env=os.environ | {"HOOKLINE_LOGS": str(logs)})
    check_reading_example(logs)
    assert not any(name in output_of("ldd", every_kind) for name in ("protobuf", "mpi", "png"))
    for loader in LOADERS:
        with tensorboard(logs, loader) as board:
            check_every_kind(board, "fast")
            check_every_kind(board, "copy")
            check_run_wide_kinds(board)
            check_awkward_runs(board)
            check_hparams(board)
    with tensorboard(Path(scratch, "columns"), "rust") as board:
        board.scalars(".", "other")
        experiment = board.get("plugin/hparams/experiment", body={"experimentName": ""})
        assert [column["name"] for column in experiment["hparamInfos"]] == ["rate"]
        assert [metric["name"]["tag"] for metric in experiment["metricInfos"]] == ["accuracy"]
