"""Does a list of known genes improve a patient model?"""

from importlib.metadata import version

# PyTorch must load its libtorch before the native module asks for it.
import torch as _torch  # noqa: F401

from . import metrics, torch
from ._distances import cdist, pdist
from ._estimators import Classifier, Regressor, SurvivalModel, load
from ._study import Results, study

__version__ = version("bioexpl")
__all__ = [
    "Classifier",
    "Regressor",
    "Results",
    "SurvivalModel",
    "cdist",
    "load",
    "metrics",
    "pdist",
    "study",
    "torch",
]
