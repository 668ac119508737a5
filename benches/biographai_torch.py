"""BioGraphAI in PyTorch, as docs/multiomics.md states it: the oracle of tests and the peer in timings.

It is one fit, with the weights that a model file holds. Sparse products are CSR both ways.
"""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional as fn

Weights = dict[str, Tensor]
CHANNELS = 2


class Saved(Protocol):
    transpose: Tensor


class Product(torch.autograd.Function):
    """PyTorch's own backward pass would transpose the matrix at every step."""

    @staticmethod
    def forward(ctx: Saved, dense: Tensor, matrix: Tensor, transpose: Tensor) -> Tensor:
        ctx.transpose = transpose
        return matrix @ dense

    @staticmethod
    def backward(ctx: Saved, *slopes: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transpose @ slopes[0].contiguous(), None, None


class Sparse:
    def __init__(self, matrix: Tensor) -> None:
        self.both = matrix.to_sparse_csr(), matrix.t().to_sparse_csr()

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = Product.apply(dense.flatten(1), *self.both)
        return product.view(-1, *dense.shape[1:])


@dataclass
class Graph:
    widths: list[int]
    columns: Tensor  # each link's feature
    gathering: Sparse  # genes by links
    adjacency: Sparse
    row_sums: Tensor
    pooling: Sparse


def squash(values: Tensor) -> Tensor:
    return values * (1 + values * values).rsqrt()


def affine(w: Weights, name: str, values: Tensor) -> Tensor:
    return torch.addmm(w[f"{name}_bias"], values, w[name])


def fuse(w: Weights, widths: list[int], values: Tensor, observed: Tensor) -> Tensor:
    count, width = w["encoder_bias"].shape
    shares = torch.stack([part.mean(1, keepdim=True) for part in observed.split(widths, 1)])
    sums = torch.stack([part @ w[f"encoder{m}"] for m, part in enumerate(values.split(widths, 1))])
    present = shares > 0
    h = fn.elu(sums * shares.clamp(min=1e-3).rsqrt() + w["encoder_bias"][:, None]) * present
    queries = (h @ w["affinities"].view(count, width, -1)).view(count, -1, count, width)
    allowed = present & present.transpose(0, 2) & ~torch.eye(count, dtype=torch.bool)[:, None]
    scores = (queries * h.transpose(0, 1)).sum(3) / width**0.5
    attention = scores.masked_fill(~allowed, -1e30).softmax(2) * allowed
    attended = (attention[..., None] * h.transpose(0, 1)).sum(2)
    gated = h + attended * (torch.cat([h, attended], 2) @ w["gate"]).sigmoid()
    outer = (1 + (h @ w["factors"].view(count, width, width)).tanh()).prod(0) - 1
    return torch.cat([*gated, outer], 1)


def embed(w: Weights, graph: Graph, values: Tensor, observed: Tensor, fused: Tensor) -> Tensor:
    """Pathways by channels by samples."""
    own = w["links"][:, :, None]
    per_link, missing = values.t()[graph.columns, None], 1 - observed.t()[graph.columns, None]
    h = graph.gathering @ torch.addcmul(per_link * own[:, :CHANNELS], missing, own[:, CHANNELS:])
    h = h * (1 + (fused @ w["gains"]).tanh()).t()
    for query, mixing in zip(w["edge_attention"], w["convolution"].split(CHANNELS), strict=True):
        attention = 1.1 + squash((h * query[:, None]).sum(1, keepdim=True))
        messages = (graph.adjacency @ (h * attention)) * (graph.row_sums / (graph.adjacency @ attention))
        h = h + squash(
            sum((messages[:, c, None] * mixing[c, :, None] for c in range(CHANNELS)), torch.zeros(()))
        )
    return graph.pooling @ h


def forward(w: Weights, graph: Graph, values: Tensor, observed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The latent mean, the layer before it, and the pathway vectors. `values` is 0 where not `observed`."""
    fused = fuse(w, graph.widths, values, observed)
    pathways = embed(w, graph, values, observed, fused)
    scores = (pathways * w["pathway_query"]).sum(1) + w["pathway_bias"]
    attended = pathways * (len(scores) * scores.softmax(0))[:, None]
    from_pathways = w["from_pathways"].view(CHANNELS, len(scores), -1).transpose(0, 1).flatten(0, 1)
    first = fn.elu(affine(w, "first", fused) + attended.flatten(0, 1).t() @ from_pathways)
    second = fn.elu(affine(w, "second", first))
    return affine(w, "mean", second), second, pathways


def spread(w: Weights, second: Tensor) -> Tensor:
    return fn.softplus(affine(w, "spread", second) - 1)


def group_terms(latent: Tensor, groups: Tensor, margin: float) -> tuple[Tensor, Tensor]:
    """Compactness and separation."""
    members = fn.one_hot(groups.unique(return_inverse=True)[1]).to(latent.dtype)
    centroids = (members / members.sum(0)).t() @ latent
    unit = fn.normalize(centroids, dim=1)
    first, second = torch.triu_indices(len(unit), len(unit), 1)
    return (latent - members @ centroids).square().mean(), (
        (unit @ unit.t())[first, second] - margin
    ).relu().mean()


def shapes(
    widths: list[int], links: int, pathways: int, layers: int, width: int, outputs: int
) -> dict[str, list[int]]:
    """Each matrix's rows and columns."""
    count = len(widths)
    found = {f"encoder{m}": [features, width] for m, features in enumerate(widths)} | {
        "encoder_bias": [count, width],
        "factors": [count * width, width],
        "affinities": [count * width, count * width],
        "gate": [2 * width, width],
        "gains": [(count + 1) * width, CHANNELS],
        "links": [links, 2 * CHANNELS],
        "convolution": [layers * CHANNELS, CHANNELS],
        "edge_attention": [layers, CHANNELS],
        "pathway_query": [CHANNELS, 1],
        "pathway_bias": [pathways, 1],
        "from_pathways": [CHANNELS * pathways, 2 * width],
        "context": [pathways, width],
    }
    layer_sizes = {"first": (count + 1, 2), "second": (2, 2), "mean": (2, 1), "spread": (2, 1)}
    for name, (inputs, units) in layer_sizes.items():
        found |= {name: [inputs * width, units * width], f"{name}_bias": [1, units * width]}
    return found | {"head": [width, outputs], "head_bias": [1, outputs]}
