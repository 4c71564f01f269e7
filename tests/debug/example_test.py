"""Runs the planted fault as the manual does, in a real terminal too, and reads its dumps and traces in Python."""

import json
import os
import pty
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
from safetensors import safe_open
from safetensors.numpy import load_file

PLANTED_FAULT, BROWSE_DUMPS = (Path(program).resolve() for program in sys.argv[1:])
MANUAL = (Path(__file__).resolve().parents[2] / "docs/debugging.md").read_text()


def in_a_terminal(command, lines):
    """Types each line once the prompt is up, then Ctrl-D. Returns the screen and the exit code."""
    ours, theirs = pty.openpty()
    program = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    keys = [f"{line}\n".encode() for line in lines] + [b"\x04"]
    try:
        while True:
            screen += os.read(ours, 4096)
            if screen.endswith(b"hookline> "):
                os.write(ours, keys.pop(0))
    except OSError:
        os.close(ours)
    return screen.decode().replace("\r\n", "\n"), program.wait()


def outline(text):
    """Without what depends on the machine: the path to the source, and the digits of numbers that are not whole."""
    text = re.sub(r"[^ ]*/planted_fault.cpp", "planted_fault.cpp", text)
    return re.sub(r"\d+\.\d+(e-\d+)?|\d+e-\d+", "N", text).split()


def follow_manual(heading, command):
    """Types the commands of the manual's transcript, and expects its answers."""
    shown = re.search(rf"\$ {heading}\n(.*?)```", MANUAL, re.DOTALL)[1]
    screen, code = in_a_terminal(command, re.findall(r"^hookline> (.+)", shown, re.MULTILINE))
    assert outline(screen) == outline(shown), screen
    return code


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    assert follow_manual("planted_fault prompt", [PLANTED_FAULT, "prompt"]) == 0
    assert follow_manual("planted_fault hunt", [PLANTED_FAULT, "hunt"]) == 1

    screen, code = in_a_terminal([PLANTED_FAULT, "prompt"], ["run -t 5"])
    assert "After step 5" in screen and code == 0, screen
    piped = subprocess.run([PLANTED_FAULT, "prompt"], input=b"run -f has_zero", capture_output=True, check=True)
    assert b"hookline> run -f has_zero\nAfter step 1," in piped.stdout, piped.stdout

    log = subprocess.run([PLANTED_FAULT, "record"], capture_output=True, text=True, check=True).stderr
    assert "where the time went in 10 traced steps" in log, log
    assert follow_manual("browse_dumps dumps", [BROWSE_DUMPS, "dumps"]) == 0

    dump = load_file("dumps/step-100.safetensors")
    assert set(dump) == {"probabilities", "log_probabilities", "outputs/loss", "state/weights"}
    assert dump["probabilities"].shape == (4, 3)
    assert numpy.allclose(numpy.exp(dump["log_probabilities"]), dump["probabilities"])
    with safe_open("dumps/step-100.safetensors", "numpy") as opened:
        assert "planted_fault.cpp:" in opened.metadata()["hookline.source.probabilities"]

    events = json.loads(Path("logs/timeline-100.json").read_text())["traceEvents"]
    assert {"step", "update", "feed", "dumping_debugger"} <= {event["name"] for event in events}
