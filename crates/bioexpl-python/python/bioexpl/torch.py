"""The knowledge-alignment loss, for a PyTorch model of your own."""

import warnings
from typing import Any, Literal

import torch
from numpy.typing import NDArray
from torch.autograd.function import FunctionCtx, once_differentiable

from . import _native

__all__ = ["AlignmentLoss"]


def _array(rows: torch.Tensor) -> NDArray[Any]:
    if rows.dim() != 2:
        raise ValueError(f"expected samples by columns, not the shape {tuple(rows.shape)}")
    return rows.detach().to("cpu", torch.float32).numpy()


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: FunctionCtx, latent: torch.Tensor, target: _native.Alignment, parallel: bool
    ) -> torch.Tensor:
        loss, collapsed, gradient = target.evaluate(_array(latent), parallel)
        if collapsed and len(latent) > 1:
            warnings.warn("the latent layer has collapsed: all its rows are the same", stacklevel=2)
        ctx.save_for_backward(torch.from_numpy(gradient).to(latent))
        return latent.new_tensor(loss)

    @staticmethod
    @once_differentiable
    def backward(ctx: FunctionCtx, outer: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return outer * ctx.saved_tensors[0], None, None


class AlignmentLoss(torch.nn.Module):
    """The sum over pairs of samples of (d / max d - h / max h)^2.

    d are the distances in the standardised curated columns, and h those in a hidden layer. The cosine
    geometry compares cosine similarities instead. It is computed in single precision on the CPU, with a
    first derivative.

        loss = task_loss + 0.1 * AlignmentLoss()(hidden, x[:, curated])

    For full-batch training, give `knowledge` here, so that its distances are computed once. `parallel` uses
    every core.
    """

    def __init__(
        self,
        knowledge: torch.Tensor | None = None,
        geometry: Literal["euclidean", "cosine"] = "euclidean",
        reduction: Literal["sum", "mean"] = "sum",
        *,
        parallel: bool = False,
    ) -> None:
        super().__init__()
        self.knowledge = None if knowledge is None else knowledge.detach().clone()
        self.geometry, self.reduction, self.parallel = geometry, reduction, parallel
        self._target: _native.Alignment | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_target": None}

    def forward(self, latent: torch.Tensor, knowledge: torch.Tensor | None = None) -> torch.Tensor:
        if knowledge is not None:
            target = _native.Alignment(_array(knowledge), self.geometry, self.reduction)
            return _Fused.apply(latent, target, self.parallel)
        if self.knowledge is None:
            raise TypeError("give the curated columns, here or to the constructor")
        self._target = self._target or _native.Alignment(
            _array(self.knowledge), self.geometry, self.reduction
        )
        return _Fused.apply(latent, self._target, self.parallel)
