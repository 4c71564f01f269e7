"""An example succeeds in an empty directory, and again on what it left there: runs_in_scratch.py PROGRAM"""

import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as scratch:
    for _ in range(2):
        subprocess.run([Path(sys.argv[1]).resolve()], cwd=scratch, check=True)
    assert any(Path(scratch).rglob("ckpt-*.safetensors"))
