"""What a session with the default hooks and a NaN guard adds to a LibTorch training loop."""

import os

from measure import TOOLS, built, figures, heading, row

SECONDS_BETWEEN_SAVES = 600


def main() -> None:
    heading("LibTorch: a session with the default hooks and a NaN guard, against the bare loop")
    if not (TOOLS / "torch/lib/libtorch_cpu.so").exists():
        print("  skipped: LibTorch is not installed")
        return
    program = built("bench/adapters/torch_loop")
    os.environ["OMP_NUM_THREADS"] = "1"
    for model, rounds in (("convnet", 11), ("perceptron", 61)):
        found = figures(program, model, str(rounds))
        added = found["session_ratio"] - 1 + found["save_seconds"] / SECONDS_BETWEEN_SAVES
        row(f"{model}: a bare step", 1e3 * found["step_seconds"], "ms")
        row(f"{model}: added by the session", 100 * added, "%", at_most=2 if found["on_gpu"] else 1)
        row(f"{model}: noise, as the bare loop against itself", 100 * (found["noise_ratio"] - 1), "%")


if __name__ == "__main__":
    main()
