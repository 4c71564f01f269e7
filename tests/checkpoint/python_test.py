"""Python's safetensors reads our files in every dtype, and we read its. Arguments: the test program and the tool."""

import subprocess
import sys
import tempfile
from pathlib import Path

import safetensors
import torch
from safetensors.torch import save_file

TESTS, TOOL = (Path(argument).resolve() for argument in sys.argv[1:3])
DTYPES = {
    "BOOL": "bool",
    "U8": "uint8",
    "I8": "int8",
    "U16": "uint16",
    "I16": "int16",
    "U32": "uint32",
    "I32": "int32",
    "U64": "uint64",
    "I64": "int64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F16": "float16",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "C64": "complex64",
}


def values_of(name):
    if name == "BOOL":
        return [False, True, True]
    return [0, 1, 2 ** int(name[1:]) - 1 if name.startswith("U") else -2]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 if crc & 1 else 0)
    return f"{crc ^ 0xFFFFFFFF:08x}"


def exchange(directory):
    theirs = {name: torch.tensor(values_of(name), dtype=getattr(torch, kind)) for name, kind in DTYPES.items()}
    save_file(theirs, directory / "from_python.safetensors")
    subprocess.run([TESTS, "[python]"], cwd=directory, check=True)

    path = directory / "run/ckpt-5.safetensors"
    with safetensors.safe_open(path, "pt") as ours:
        for name, tensor in theirs.items():
            assert ours.get_tensor(name).dtype == tensor.dtype, name
            assert ours.get_tensor(name).tolist() == values_of(name), name
        assert ours.get_tensor("matrix").tolist() == [[1, 2, 3], [4, 5, 6]]
        assert ours.get_tensor("none").shape == (0,)
        assert ours.get_tensor('重"\n').tolist() == 7
        metadata = ours.metadata()
    assert metadata["hookline.step"] == "5"
    assert metadata["hookline.setting.nöte"] == 'a "b"\n'

    # The checksums, as docs/checkpoint-format.md defines them.
    raw = path.read_bytes()
    data_start = 8 + int.from_bytes(raw[:8], "little")
    assert metadata["hookline.header_crc32c"] == crc32c(raw[:51] + raw[59:data_start])
    assert metadata["hookline.data_crc32c"] == crc32c(raw[data_start:])


def use_the_tool(directory):
    def run(*arguments):
        done = subprocess.run([TOOL, *arguments], cwd=directory, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    ours = "run/ckpt-5.safetensors"
    status, listing = run("list", ours)
    assert status == 0
    assert "F32[2, 3]" in listing
    assert '重"\\x0a' in listing
    assert "ckpt-5.safetensors" in run("list", "run")[1]
    assert run("compare", ours, ours)[0] == 0
    assert run("compare", ours, "from_python.safetensors") == (1, "'matrix' is only in the first\n")
    assert run("verify", "run", "from_python.safetensors")[0] == 0
    (directory / "run/ckpt-6.safetensors").write_bytes((directory / ours).read_bytes()[:-1] + b"\x55")
    status, verdicts = run("verify", "run")
    assert status == 1
    assert "ckpt-6.safetensors' is damaged" in verdicts
    assert run("verify", "missing")[0] == 1
    assert run()[0] == 2


with tempfile.TemporaryDirectory() as scratch:
    exchange(Path(scratch))
    use_the_tool(Path(scratch))
