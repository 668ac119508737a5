"""One epoch of BioGraphAI in PyTorch, on what the Rust side left in a folder."""

import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import biographai_torch as net
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as fn

BATCH, WIDTH = 32, 16


def matrix(compressed: dict[str, Any], columns: int) -> Tensor:
    places, values = zip(*compressed["cells"], strict=True)
    shape = (len(compressed["ends"]), columns)
    return torch.sparse_csr_tensor(
        torch.tensor([0, *compressed["ends"]]), torch.tensor(places), torch.tensor(values), shape
    )


def epoch(folder: str) -> dict[str, Callable[[], object]]:
    warnings.filterwarnings("ignore", "Sparse")
    task = json.loads((Path(folder) / "task.json").read_text())
    labels, train, test = (torch.tensor(task[name]) for name in ("labels", "train", "test"))
    inputs = torch.tensor(np.fromfile(Path(folder) / "inputs", np.float32)).view(len(labels), -1)
    values, observed, widths = inputs.nan_to_num(), inputs.isfinite().float(), task["graph"]["modalities"]
    links = matrix(task["graph"]["links"], inputs.shape[1])
    genes, count = links.shape[0], len(links.values())
    gathering = torch.sparse_csr_tensor(
        links.crow_indices(), torch.arange(count), links.values(), (genes, count)
    )
    adjacency, pooling = (matrix(task["graph"][name], genes) for name in ("adjacency", "pooling"))
    row_sums = (adjacency @ torch.ones(genes, 1))[:, None]
    graph = net.Graph(
        widths,
        links.col_indices(),
        net.Sparse(gathering),
        net.Sparse(adjacency),
        row_sums,
        net.Sparse(pooling),
    )
    activations = (pooling @ (links @ values.t())).t().contiguous()
    shapes = net.shapes(widths, count, pooling.shape[0], 1, WIDTH, int(labels.max()) + 1)
    w = {
        name: (0.3 * torch.randn(shape) / shape[0] ** 0.5).requires_grad_() for name, shape in shapes.items()
    }
    optimiser = torch.optim.AdamW(w.values(), 1e-3, fused=True)
    modality_of = torch.arange(len(widths)).repeat_interleave(torch.tensor(widths))

    def run() -> None:
        order = train[torch.randperm(len(train))]
        for rows in order[: len(order) // BATCH * BATCH].view(-1, BATCH):
            kept = (torch.rand(BATCH, len(modality_of)) > 0.3) & (torch.rand(BATCH, len(widths)) > 0.15)[
                :, modality_of
            ]
            own, mask = values[rows], observed[rows]
            mean, second, _ = net.forward(
                w, graph, torch.cat([own, own * kept]), torch.cat([mask, mask * kept])
            )
            latent = mean + net.spread(w, second) * torch.randn(BATCH, WIDTH).repeat(2, 1)
            logits = net.affine(w, "head", latent)
            whole, thinned = logits.softmax(1).chunk(2)
            compactness, separation = net.group_terms(latent[:BATCH], labels[rows], 0.2)
            context = fn.mse_loss(latent[:BATCH], activations[rows] @ w["context"])
            loss = (
                fn.cross_entropy(logits, labels[rows].repeat(2))
                + 0.5 * (whole - thinned).square().sum(1).mean()
            )
            optimiser.zero_grad()
            torch.autograd.backward(loss + 0.05 * (context + compactness + separation))
            torch.nn.utils.clip_grad_norm_(w.values(), 1.0)
            optimiser.step()
        with torch.no_grad():
            means = [net.forward(w, graph, values[rows], observed[rows])[0] for rows in test.split(64)]
            fn.cross_entropy(net.affine(w, "head", torch.cat(means)), labels[test]).item()

    return {"pytorch": run}
