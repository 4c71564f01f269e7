"""One of two ranks of PyTorch's all-reduce on Gloo, over loopback: gloo.py RANK STORE_FILE"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial

import torch  # type: ignore[import-not-found, unused-ignore]
import torch.distributed as dist  # type: ignore[import-not-found, unused-ignore]


def best_seconds(work: Callable[[], object], size: int) -> float:
    repeats = min(max(3_000_000 // size, 1), 10)
    times = []
    for _ in range(min(1_500_000_000 // size, 200)):
        dist.barrier()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        times.append((time.perf_counter() - start) / repeats)
    return min(times)


def packed(tensors: list[torch.Tensor], flat: torch.Tensor, pieces: list[torch.Tensor]) -> None:
    torch.cat(tensors, out=flat)
    dist.all_reduce(flat)
    torch._foreach_copy_(tensors, pieces)


def main() -> None:
    rank = int(sys.argv[1])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=f"file://{sys.argv[2]}", rank=rank, world_size=2)
    for size in (4_000, 1_000_000, 100_000_000):
        flat = torch.zeros(size // 4)
        pieces = list(flat.chunk(200))
        tensors = [piece.clone() for piece in pieces]
        in_one = best_seconds(partial(dist.all_reduce, flat), size)
        in_many = best_seconds(partial(packed, tensors, flat, pieces), size)
        if rank == 0:
            print(f"Gloo {size} 1 {in_one}\nGloo {size} 200 {in_many}")
    dist.destroy_process_group()


main()
