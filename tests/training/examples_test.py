"""Runs the Fashion-MNIST examples as their users do: examples_test.py FASHION_MNIST ESTIMATOR [--full]."""

import gzip
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kill_and_resume import run_with_kills
from real_tensorboard import LOADERS, tensorboard
from safetensors.numpy import load_file

FASHION_MNIST, ESTIMATOR = sys.argv[1:3]
DATA = Path(os.environ.get("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist"))
SHORT = ["4000", "7"]  # Saves fall in mid-epoch.
SHORT_EPOCH = 29


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def timed(*command):
    start = time.monotonic()
    return run(*command), time.monotonic() - start


def last_step(directory):
    return max(int(re.findall(r"\d+", path.name)[0]) for path in directory.glob("ckpt-*.safetensors"))


def accuracy_in(printed):
    return float(re.findall(r"test accuracy ([\d.]+)%", printed)[0])


def contents(path):
    return {name: (array.shape, array.tobytes()) for name, array in load_file(path).items()}


def assert_same_ending(directory, unbroken):
    assert last_step(directory) == last_step(unbroken)
    for name in (f"ckpt-{last_step(unbroken)}.safetensors", "best.safetensors"):
        assert contents(directory / name) == contents(unbroken / name), name


def assert_most_resume(steps, last):
    print(f"of {last} steps, resumed at {steps}")
    assert sum(0 < step < last for step in steps) > len(steps) / 2


def steps_of(points):
    return [step for step, _ in points]


def unpack_data(directory):
    """zlib reads a plain file as it is, so a launch then spends its time training."""
    directory.mkdir()
    for packed in DATA.glob("*.gz"):
        (directory / packed.name).write_bytes(gzip.decompress(packed.read_bytes()))
    os.environ["FASHION_MNIST_DIR"] = str(directory)


def bad_input_gives_one_line_that_names_the_cause(scratch):
    def refusal(*arguments, **environment):
        done = subprocess.run(
            [FASHION_MNIST, *arguments], env=os.environ | environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 1 and done.stderr.count("\n") == 1, done
        return done.stderr

    assert "dataset-fashion-mnist" in refusal(scratch / "unused", FASHION_MNIST_DIR=str(scratch / "absent"))
    assert "'many'" in refusal(scratch / "unused", "many")
    assert not (scratch / "unused").exists()
    (scratch / "file").touch()
    assert str(scratch / "file") in refusal(scratch / "file" / "run", *SHORT)


def a_broken_run_ends_as_the_unbroken_one(logs):
    printed, seconds = timed(FASHION_MNIST, logs / "unbroken", *SHORT)
    last = last_step(logs / "unbroken")
    assert "stopping early" in printed and accuracy_in(printed) > 78, printed
    _, start_up = timed(FASHION_MNIST, logs / "unbroken", *SHORT)

    for name, kills, sent in (("killed", 8, signal.SIGKILL), ("interrupted", 5, signal.SIGINT)):
        command = [FASHION_MNIST, logs / name, *SHORT]
        delay = start_up + (seconds - start_up) / kills
        assert_most_resume(run_with_kills(command, kills=kills, longest_delay=delay, seed=1, signal=sent), last)
        assert_same_ending(logs / name, logs / "unbroken")


def a_run_that_lost_its_newest_checkpoints_ends_the_same(logs):
    """It repeats steps whose summaries are on disk, which a kill does only by chance. Returns when it began to."""
    command = [FASHION_MNIST, logs / "rewound", SHORT[0], "50"]
    run(*command)
    for _ in range(3):
        (logs / "rewound" / f"ckpt-{last_step(logs / 'rewound')}.safetensors").unlink()
    rewound_at = time.time()
    run(*command)
    assert_same_ending(logs / "rewound", logs / "unbroken")
    return rewound_at


def the_exported_model_is_the_best_one(directory):
    saved = load_file(directory / f"ckpt-{last_step(directory)}.safetensors")
    best = load_file(directory / "best.safetensors")
    assert saved["net.hidden.weights"].shape == best["hidden.weights"].shape == (784, 256)
    stopper = "hookline/hooks/early_stopping/accuracy"
    assert (best["hidden.weights"] == saved[f"{stopper}.weights.hidden.weights"]).all()
    is_last = saved[f"{stopper}.best.step"] == last_step(directory)
    assert (best["hidden.weights"] == saved["net.hidden.weights"]).all() == is_last


def a_rerun_takes_no_step(directory):
    def files():
        return {path: path.read_bytes() for path in directory.rglob("*") if path.suffix != ".lock" and path.is_file()}

    before = files()
    assert f"finished at step {last_step(directory)}," in run(FASHION_MNIST, directory, *SHORT)
    assert files() == before


def the_estimator_is_evaluated_from_another_process_while_it_trains(directory):
    early = subprocess.run([ESTIMATOR, directory, "evaluate"], capture_output=True, text=True, check=False)
    assert early.returncode == 1 and "no checkpoint" in early.stderr, early

    with subprocess.Popen([ESTIMATOR, directory, "train"], stderr=subprocess.DEVNULL) as trainer:
        while not any(directory.glob("ckpt-*.safetensors")):
            assert trainer.poll() is None
            time.sleep(0.01)
        meanwhile = int(re.findall(r"^step (\d+)", run(ESTIMATOR, directory, "evaluate"), re.MULTILINE)[0])
    assert trainer.returncode == 0 and meanwhile < 1000

    printed = run(ESTIMATOR, directory)
    assert accuracy_in(printed) > 83, printed
    assert f"predicted {round(100 * accuracy_in(printed))} of 10000 right" in printed, printed
    return meanwhile


def tensorboard_shows_each_step_once(logs, loader, rewound_at, evaluated_meanwhile):
    last = last_step(logs / "unbroken")
    summaries = [1, *range(100, last + 1, 100)]
    evaluations = list(range(SHORT_EPOCH, last + 1, SHORT_EPOCH))
    with tensorboard(logs, loader) as board:

        def shown(series, run_name, tag, steps):
            return series(run_name, tag, until=lambda points: steps_of(points) == steps)

        def has_loaded_the_second_launch(points):
            return points[-1][0] > rewound_at

        for name in ("rewound", "rewound/eval"):
            board.get("plugin/scalars/scalars", has_loaded_the_second_launch, run=name, tag="loss")

        for series, part, tag, steps in (
            (board.scalars, "", "loss", summaries),
            (board.scalars, "", "loss/mean", summaries),
            (board.scalars, "", "rate", summaries),
            (board.histograms, "", "hidden/weights", summaries),
            (board.scalars, "/eval", "loss", evaluations),
            (board.scalars, "/eval", "accuracy", evaluations),
        ):
            unbroken = shown(series, f"unbroken{part}", tag, steps)
            for name in ("killed", "interrupted", "rewound"):
                series(f"{name}{part}", tag, until=unbroken.__eq__)

        hundreds = list(range(100, 1001, 100))
        shown(board.scalars, "estimator", "loss", [1, *hundreds])
        shown(board.scalars, "estimator", "global_step/sec", hundreds)
        shown(board.histograms, "estimator", "output/weights", [1, *hundreds])
        shown(board.scalars, "estimator/eval", "accuracy", [250, 500, 750, 1000])
        shown(board.scalars, "estimator/eval_test", "accuracy", [evaluated_meanwhile, 1000])


def the_full_run_stops_early_with_88_percent_however_it_is_killed(logs):
    printed, seconds = timed(FASHION_MNIST, logs / "unbroken")
    print(printed, f"{seconds:.1f} s")
    assert "stopping early" in printed and accuracy_in(printed) >= 88
    resumed = run_with_kills([FASHION_MNIST, logs / "killed"], kills=8, longest_delay=seconds / 6, seed=2)
    assert_most_resume(resumed, last_step(logs / "unbroken"))
    assert_same_ending(logs / "killed", logs / "unbroken")


def main(scratch):
    logs = scratch / "logs"
    if "--full" in sys.argv:
        the_full_run_stops_early_with_88_percent_however_it_is_killed(logs)
        return
    unpack_data(scratch / "data")
    bad_input_gives_one_line_that_names_the_cause(scratch)
    a_broken_run_ends_as_the_unbroken_one(logs)
    rewound_at = a_run_that_lost_its_newest_checkpoints_ends_the_same(logs)
    the_exported_model_is_the_best_one(logs / "killed")
    a_rerun_takes_no_step(logs / "killed")
    evaluated_meanwhile = the_estimator_is_evaluated_from_another_process_while_it_trains(logs / "estimator")
    for loader in LOADERS:
        tensorboard_shows_each_step_once(logs, loader, rewound_at, evaluated_meanwhile)


if __name__ == "__main__":
    if not DATA.is_dir():
        print("skipped: dataset-fashion-mnist is not installed")
        sys.exit(77)
    with tempfile.TemporaryDirectory() as made:
        main(Path(made))
