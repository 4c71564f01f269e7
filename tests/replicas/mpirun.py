"""The command that starts ranks on this machine."""

import os

TRANSPORTS = {
    "shared memory": ["--mca", "btl", "vader,self"],
    "TCP": ["--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"],
}


def mpirun(ranks: int, transport: str = "shared memory") -> list[str]:
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    local = ["--oversubscribe", "--mca", "pml", "ob1", "--mca", "oob_tcp_if_include", "lo"]
    return ["mpirun", *as_root, *local, *TRANSPORTS[transport], "-n", str(ranks)]
