#!/usr/bin/env python3
"""Times the kernels through the installed Python package. Prints `job  size  python  seconds` rows.

    time_binding.py [--threads N] JOB SIZE...

    distance    ROWSxCOLUMNS            bioexpl.pdist, float32
    kal         ROWSxCURATEDxLATENT     bioexpl.torch.AlignmentLoss and its gradient, through autograd
    cindex      ROWS                    bioexpl.metrics.c_index, on a frame of times and events

Sizes, inputs and the timing rule are those of time_peers.py.
"""

from collections.abc import Callable

from harness import best_time, start

args = start(__doc__)

# These read the number of threads as they load.
import bioexpl  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import torch  # noqa: E402

Run = Callable[[], object]

torch.manual_seed(0)
rng = np.random.default_rng(0)


def distance(n: int, p: int) -> Run:
    x = rng.normal(size=(n, p)).astype(np.float32)
    return lambda: bioexpl.pdist(x, parallel=args.threads > 1)


def kal(n: int, curated: int, width: int) -> Run:
    loss = bioexpl.torch.AlignmentLoss(torch.randn(n, curated), parallel=args.threads > 1)
    latent = torch.randn(n, width, requires_grad=True)
    return lambda: torch.autograd.grad(loss(latent), latent)


def cindex(n: int) -> Run:
    outcome = pd.DataFrame(
        {"time": rng.integers(1, 3650, n).astype(np.float64), "event": rng.random(n) < 0.4}
    )
    risk = rng.normal(size=n)
    return lambda: bioexpl.metrics.c_index(outcome, risk)


JOBS: dict[str, Callable[..., Run]] = {"distance": distance, "kal": kal, "cindex": cindex}
for size in args.sizes:
    seconds = best_time(JOBS[args.job](*map(int, size.split("x"))))
    print(args.job, size, "python", f"{seconds:.6g}", sep="\t", flush=True)
