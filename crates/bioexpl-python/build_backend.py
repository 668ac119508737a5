"""maturin's build backend, which compiles against PyTorch's libtorch unless LIBTORCH names one."""

import importlib.util
import os
from typing import Any

import maturin
from maturin import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_wheel", "prepare_metadata_for_build_wheel"]


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    torch = [] if "LIBTORCH" in os.environ else ["torch==2.11.*"]
    return [*maturin.get_requires_for_build_wheel(config_settings), *torch]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    torch = importlib.util.find_spec("torch")
    if torch and torch.origin:
        os.environ.setdefault("LIBTORCH", os.path.dirname(torch.origin))
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
