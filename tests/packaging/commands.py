"""Runs a command for the packaging tests."""

import os
import subprocess


def run(*command, cwd=None, fails=False, **variables):
    """Returns what it printed, or its errors if it is meant to fail."""
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert (done.returncode != 0) == fails, f"{command}\n{done.stdout}\n{done.stderr}"
    return (done.stderr if fails else done.stdout).strip()
