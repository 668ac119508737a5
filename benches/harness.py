"""The command line and the timing rule of the scripts that `cargo xtask bench` runs."""

import argparse
import os
import time
from collections.abc import Callable


def start(description: str | None) -> argparse.Namespace:
    """Reads the options and limits the threads, so it must come before NumPy and PyTorch are imported."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("job")
    parser.add_argument("sizes", nargs="+")
    args = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # where set, they slow a current numpy
        os.environ.pop(name, None)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = str(args.threads)
    # As `settle_allocator` does for the Rust side: once glibc has freed a large block, it keeps smaller ones.
    bytes(16 << 20)
    return args


def best_time(run: Callable[[], object]) -> float:
    """The least seconds of two runs and half a second, or of one run of half a minute."""
    times: list[float] = []
    begin = time.perf_counter()
    while time.perf_counter() - begin < (30 if len(times) < 2 else 0.5):
        before = time.perf_counter()
        run()
        times.append(time.perf_counter() - before)
    return min(times)
