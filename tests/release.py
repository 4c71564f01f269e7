"""Unpacks release 0.1.1 from the checkout's history, for what is compared with it."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMIT = "cfa3c2e"


def unpacked_release(build: Path) -> Path:
    """Returns its root, which lies under the build directory."""
    release = build / "release-0.1.1"
    release.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "-C", release], check=True, input=archive)
    return release
