#!/usr/bin/env python3
"""Times the Python tools that a user would otherwise pick. Prints `job  size  peer  seconds` rows.

    time_peers.py [--threads N] [--device cuda] JOB SIZE...

    distance    ROWSxCOLUMNS            all pairwise Euclidean distances, float32
    kal         ROWSxCURATEDxLATENT     alignment loss and its gradient, target distances already known
    cox         ROWS                    Efron loss and its gradient, tied times
    cindex      ROWS                    Harrell's C
    ig          ROWSxGENES              Integrated Gradients of a Cox-nnet, 50 nodes
    read        FILE                    a tab-separated matrix, gzipped or plain
    simulation  EPOCHS                  one fit of the simulation study's network, lambda 0.1
    cox-nnet    ROWSxGENESxCURATEDxEPOCHS   one guided full-batch fit, with a validation pass each epoch
    deepsurv, aesurv    the same, with those networks
    cox-path    FOLDER                  the penalised Cox path that the Rust side left in the folder
    biographai  FOLDER                  one epoch of one fit, on the cohort and graph left there

Each figure is the best of several runs, without start-up or data generation.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness import best_time, start

args = start(__doc__)

# These read the number of threads as they load.
import numpy as np  # noqa: E402
import torch  # noqa: E402
from biographai_epoch import epoch as biographai_epoch  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from torch import Tensor, nn  # noqa: E402

Peers = dict[str, Callable[[], object]]
Networks = tuple[nn.Sequential, nn.Sequential | None]  # a network, and its decoder if it has one

SAME_OBJECTIVE = 1e-4  # the relative difference allowed at every penalty of a path

if args.device != "cpu":
    # `set_default_device` would put every call through a Python hook, and slow the peer.
    torch.set_default_tensor_type(f"torch.{args.device}.FloatTensor")
torch.set_flush_denormal(True)
torch.manual_seed(0)
rng = np.random.default_rng(0)


def scaled_distances(rows: Tensor) -> Tensor:
    squares = (rows * rows).sum(1)
    distances = ((squares[:, None] + squares - 2 * rows @ rows.T).clamp(min=0) + 1e-8).sqrt()
    return distances / (distances.max() + 1e-8)


def alignment(latent: Tensor, target: Tensor) -> Tensor:
    return ((scaled_distances(latent) - target) ** 2).sum() / 2


def outcomes(n: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    return rng.integers(1, 3650, n).astype(np.float64), rng.random(n) < 0.4, rng.normal(size=n)


def cox_nnet(genes: int) -> nn.Sequential:
    hidden = math.ceil(math.sqrt(genes))
    return nn.Sequential(nn.Linear(genes, hidden), nn.Tanh(), nn.Linear(hidden, 1))


def deepsurv(genes: int) -> Networks:
    layers = [m for inputs in (genes, 40, 40) for m in (nn.Linear(inputs, 40), nn.SELU(), nn.Dropout(0.1))]
    return nn.Sequential(*layers, nn.Linear(40, 1)), None


def aesurv(genes: int) -> Networks:
    def half(inputs: int, outputs: int) -> nn.Sequential:
        return nn.Sequential(nn.Linear(inputs, 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, outputs))

    return half(genes, 32).append(nn.Linear(32, 1)), half(32, genes)


def distance(n: int, p: int) -> Peers:
    import simsimd
    from scipy.spatial.distance import pdist
    from sklearn.metrics.pairwise import euclidean_distances

    x = rng.normal(size=(n, p)).astype(np.float32)
    tensor = torch.from_numpy(x)

    def gram() -> object:
        product = x @ x.T
        squares = product.diagonal().copy()
        product *= -2
        product += squares
        product += squares[:, None]
        return np.sqrt(np.maximum(product, 0, out=product), out=product)

    return {
        "numpy-gram": gram,
        "scikit-learn": lambda: euclidean_distances(x),
        "torch.cdist": lambda: torch.cdist(tensor, tensor),
        "torch.pdist": lambda: torch.pdist(tensor),
        "scipy": lambda: pdist(x),
        "simsimd": lambda: simsimd.cdist(x, x, "euclidean", out_dtype="float32", threads=args.threads),
    }


def kal(n: int, curated: int, width: int) -> Peers:
    prior = torch.randn(n, curated)
    square, condensed = scaled_distances(prior), torch.pdist(prior)
    condensed /= condensed.max()
    latent = torch.randn(n, width, requires_grad=True)

    def by_pdist() -> object:
        distances = torch.pdist(latent)
        return torch.autograd.grad(((distances / distances.max() - condensed) ** 2).sum(), latent)

    return {
        "pytorch-gram": lambda: torch.autograd.grad(alignment(latent, square), latent),
        "pytorch-pdist": by_pdist,
    }


def cox(n: int) -> Peers:
    from torchsurv.loss.cox import neg_partial_log_likelihood as loss

    times, events, risk = (torch.from_numpy(a) for a in outcomes(n))
    risk.requires_grad_()
    return {"torchsurv": lambda: torch.autograd.grad(loss(risk, events, times), risk)}


def cindex(n: int) -> Peers:
    from lifelines.utils import concordance_index
    from sksurv.metrics import concordance_index_censored

    times, events, risk = outcomes(n)
    peers: Peers = {"lifelines": lambda: concordance_index(times, -risk, events)}
    if n <= 20_000:
        peers["scikit-survival"] = lambda: concordance_index_censored(events, times, risk)
    return peers


def ig(n: int, genes: int) -> Peers:
    from captum.attr import IntegratedGradients

    method, x = IntegratedGradients(cox_nnet(genes).eval()), torch.randn(n, genes)
    return {"captum": lambda: method.attribute(x, target=0, n_steps=50, internal_batch_size=max(n, 1000))}


def read(path: str) -> Peers:
    import pandas as pd

    return {"pandas": lambda: pd.read_csv(path, sep="\t", index_col=0).to_numpy(np.float32)}


def cox_path(folder: str) -> Peers:
    """Coxnet at the loosest tolerance that comes as close to the optimum as we do, or else at its best."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    path = json.loads(Path(folder, "path.json").read_text())
    times, events, share = np.array(path["times"]), np.array(path["events"]), path["share"]
    x = np.fromfile(Path(folder, "inputs"), np.float32).reshape(len(times), -1).astype(np.float64, order="F")
    penalties, at_risk = np.array(path["penalties"]), times >= times[events, None]

    def solve(tolerance: float) -> NDArray[Any]:
        # Coxnet divides the loss by the samples where we divide by the events, and refuses a share of 0.
        model = CoxnetSurvivalAnalysis(
            alphas=penalties * events.mean(), l1_ratio=max(share, 1e-9), tol=tolerance
        )
        return model.fit(x, Surv.from_arrays(events, times)).coef_

    def objective(weights: NDArray[Any]) -> NDArray[Any]:
        risk = x @ weights
        size = share * np.abs(weights).sum(0) + (1 - share) * (weights**2).sum(0) / 2
        return (np.log(at_risk @ np.exp(risk)) - risk[events]).mean(0) + penalties * size

    ours = objective(np.fromfile(Path(folder, "weights"), np.float32).reshape(len(penalties), -1).T)
    closest = (math.inf, math.nan)
    for tolerance in (float(f"1e-{digits}") for digits in range(4, 13)):
        begin, weights = time.perf_counter(), solve(tolerance)
        seconds, excess = time.perf_counter() - begin, objective(weights) / ours - 1
        if tolerance == CoxnetSurvivalAnalysis().tol:
            note = (
                f"at its default tolerance, Coxnet took {seconds:.1f} s and ended {excess.max():.1e} above us"
            )
            print(note, file=sys.stderr)
        if excess.min() < -SAME_OBJECTIVE:
            raise SystemExit(f"our objective is {-excess.min():.1e} above Coxnet's")
        if excess.max() < SAME_OBJECTIVE:
            return {f"coxnet-tol={tolerance:.0e}": partial(solve, tolerance)}
        if excess.max() > closest[0]:  # it ran out of iterations
            break
        closest = (excess.max(), tolerance)
    print(f"Coxnet gets no closer than {closest[0]:.1e} above us, so the ratio is a floor", file=sys.stderr)
    return {f"coxnet-tol={closest[1]:.0e}-unfinished": partial(solve, closest[1])}


def fit(
    network: nn.Sequential,
    optimiser: torch.optim.Optimizer,
    task: Callable[[Tensor, Tensor], Tensor],
    x: Tensor,
    curated: int,
    weight: float,
    epochs: int,
    batch: int | None,
    decoder: nn.Module | None = None,
) -> None:
    """Trains on the first three quarters of the rows and validates on the rest."""
    split = len(x) * 3 // 4
    every, held = torch.arange(split), torch.arange(split, len(x))
    full_target = scaled_distances(x[every, :curated]) if batch is None else None
    encoder, head = (network[:2], network[2:]) if decoder is None else (network[:-1], network[-1:])
    for _ in range(epochs):
        network.train()
        batches = [every] if batch is None else torch.randperm(split)[: split // batch * batch].split(batch)
        for rows in batches:
            inputs = x[:split] if batch is None else x[rows]
            target = scaled_distances(inputs[:, :curated]) if full_target is None else full_target
            latent = encoder(inputs)
            loss = task(head(latent)[:, 0], rows) + weight * alignment(latent, target)
            if decoder is not None:
                loss = loss + nn.functional.mse_loss(decoder(latent), inputs)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            task(network(x[split:])[:, 0], held).item()


def simulation(epochs: int) -> Peers:
    x, y = torch.randn(800, 100), torch.randn(800)

    def run() -> None:
        widths = [100, 100, 10, 4]
        hidden = [m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU())]
        network = nn.Sequential(*hidden, nn.Linear(4, 1))
        optimiser = torch.optim.Adam(network.parameters(), 1e-2, fused=True)
        fit(network, optimiser, lambda out, rows: nn.functional.mse_loss(out, y[rows]), x, 3, 0.1, epochs, 32)

    return {"pytorch": run}


def survival_fit(make: Callable[[int], Networks], n: int, genes: int, curated: int, epochs: int) -> Peers:
    x, events = torch.randn(n, genes), (torch.rand(n) < 0.4).float()

    def breslow(risk: Tensor, rows: Tensor) -> Tensor:  # rows stand in descending order of time
        return -((risk - risk.logcumsumexp(0)) * events[rows]).sum() / events[rows].sum()

    def run() -> None:
        network, decoder = make(genes)
        weights = [*network.parameters(), *(decoder.parameters() if decoder else [])]
        optimiser = torch.optim.SGD(weights, 1e-3, momentum=0.9, nesterov=True, fused=True)
        fit(network, optimiser, breslow, x, curated, 1e-3, epochs, None, decoder)

    return {"pytorch": run}


JOBS: dict[str, Callable[..., Peers]] = {
    "distance": distance,
    "kal": kal,
    "cox": cox,
    "cindex": cindex,
    "ig": ig,
    "simulation": simulation,
    "cox-nnet": partial(survival_fit, lambda genes: (cox_nnet(genes), None)),
    "deepsurv": partial(survival_fit, deepsurv),
    "aesurv": partial(survival_fit, aesurv),
}
ON_FILES = {"read": read, "cox-path": cox_path, "biographai": biographai_epoch}
for size in args.sizes:
    peers = ON_FILES[args.job](size) if args.job in ON_FILES else JOBS[args.job](*map(int, size.split("x")))
    for peer, run in peers.items():
        print(args.job, size, peer, f"{best_time(run):.6g}", sep="\t", flush=True)
