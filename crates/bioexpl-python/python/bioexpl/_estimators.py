"""Estimators in scikit-learn's style. They tune themselves on inner folds, as `bioexpl train` does."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _native, metrics
from ._inputs import File, GeneList, Inputs


def _frame(x: ArrayLike) -> pd.DataFrame:
    if isinstance(x, pd.DataFrame):
        return x
    if hasattr(x, "to_df"):
        return x.to_df()
    return pd.DataFrame(x.toarray() if hasattr(x, "toarray") else x, copy=False).add_prefix("x")


def _parts(x: ArrayLike, batch: str | None) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables of features, and one of samples with any `batch`.

    Rows are named by position, since scikit-learn pairs them with outcomes and results that way.
    """
    frame = _frame(x)
    samples = pd.DataFrame(index=pd.Index([f"row{row:09}" for row in range(len(frame))], name="sample"))
    if batch is not None:
        holder = frame if x is frame else getattr(x, "obs", frame)
        if batch not in holder:
            raise ValueError(f"the batch column {batch!r} is not among the columns")
        samples["batch"] = holder[batch].to_numpy()
        frame = frame.loc[:, frame.columns.get_level_values(0) != batch]
    frame = frame.set_axis(samples.index)
    if frame.columns.nlevels == 1:
        return {"features": frame}, samples
    return {str(name): frame[name] for name in frame.columns.unique(0)}, samples


class _Estimator(BaseEstimator):
    def __init__(
        self,
        model: str | None = None,
        strategy: str | None = None,
        genes: GeneList | None = None,
        *,
        batch: str | None = None,
        seed: int = 0,
        threads: int | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        """`options` holds other options of `bioexpl train`.

        `x` is a frame, an AnnData, or an array whose columns are then named x0, x1, ... Several modalities
        are one frame with two levels of columns: `pd.concat({"mrna": mrna, "protein": protein}, axis=1)`.
        `batch` names a column of the frame, or of an AnnData's `obs`, whose batches ComBat corrects for.
        """
        self.model, self.strategy, self.genes = model, strategy, genes
        self.batch, self.seed, self.threads, self.options = batch, seed, threads, options

    def _fit(self, x: ArrayLike, outcome: Mapping[str, ArrayLike]) -> Self:
        tables, samples = _parts(x, self.batch)
        columns = {f"outcome_{name}": values for name, values in outcome.items()}
        options = {"model": self.model, "strategy": self.strategy, "seed": self.seed, "threads": self.threads}
        with TemporaryDirectory() as folder:
            inputs = Inputs(folder)
            inputs.add_features(tables)
            inputs.add_genes(self.genes)
            inputs.add_options({"outcome": samples.assign(**columns), "batch": samples.columns})
            inputs.add_options(
                {name: f"outcome_{name}" for name in outcome} | options | dict(self.options or {})
            )
            self.model_, self.notes_ = _native.Model.train(inputs.arguments, inputs.tables)
        self.n_features_in_ = sum(table.shape[1] for table in tables.values())
        return self

    @contextmanager
    def _inputs(self, x: ArrayLike, rescale: bool, **more: object) -> Iterator[Inputs]:
        check_is_fitted(self)
        reading = {"gene_table", "feature_map", "missing"}
        options = {
            name: value for name, value in (self.options or {}).items() if name.replace("-", "_") in reading
        }
        tables, samples = _parts(x, self.batch)
        if self.batch is not None and not rescale:
            options |= {"clinical": samples, "batch": "batch"}
        with TemporaryDirectory() as folder:
            inputs = Inputs(folder)
            inputs.add_features(tables)
            inputs.add_options(
                {"rows": len(samples), "rescale": rescale, "threads": self.threads, **options, **more}
            )
            yield inputs

    def _predict(
        self, x: ArrayLike, rescale: bool, times: Sequence[float] = ()
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        with self._inputs(x, rescale) as inputs:
            notes, (values, details) = self.model_.predict(inputs.arguments, inputs.tables, list(times))
        _warn(notes)
        return np.array(values), np.array(details).T

    def uncertainty(self, x: ArrayLike, *, rescale: bool = False) -> NDArray[np.float64]:
        """For BioGraphAI: the entropy of the classes, from 0 to 1, or the SD of the log risk or target."""
        with self._inputs(x, rescale) as inputs:
            notes, values = self.model_.uncertainty(inputs.arguments, inputs.tables)
        if values is None:
            raise ValueError("only the model biographai gives an uncertainty")
        _warn(notes)
        return np.array(values)

    def explain(
        self,
        x: ArrayLike,
        by: Literal["gene", "modality", "pathway"] = "gene",
        *,
        steps: int | None = None,
        rescale: bool = False,
    ) -> pd.DataFrame:
        """Samples by genes or modalities: Integrated Gradients from the training mean, at `steps` points.

        Among three classes or more, each sample's predicted class is explained.
        By pathway, which needs BioGraphAI, the attributions do not add up to the prediction.
        """
        with self._inputs(x, rescale, by=by, steps=steps) as inputs:
            notes, (names, attributions) = self.model_.explain(inputs.arguments, inputs.tables)
        _warn(notes)
        return pd.DataFrame(attributions, index=_frame(x).index, columns=names)

    def save(self, path: File, *, force: bool = False) -> None:
        """Writes a model file, which the command line reads too. `force` replaces an existing one."""
        check_is_fitted(self)
        if Path(path).exists() and not force:
            raise FileExistsError(f"{path} exists; pass force=True to replace it")
        self.model_.save(path)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


class SurvivalModel(_Estimator):
    """Predicts the risk of an event. `bioexpl.metrics` describes the forms of `y`."""

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        time, event = metrics._survival(y)
        return self._fit(x, {"time": time, "event": event.astype(int)})

    def predict(self, x: ArrayLike, *, rescale: bool = False) -> NDArray[np.float64]:
        """The log risk. The high-risk group is above 0."""
        return self._predict(x, rescale)[0]

    def predict_survival(
        self, x: ArrayLike, times: Sequence[float], *, rescale: bool = False
    ) -> NDArray[np.float64]:
        """Samples by times: the chance of surviving each."""
        return self._predict(x, rescale, times)[1]

    def score(self, x: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C."""
        return metrics.c_index(y, self.predict(x))


class Classifier(ClassifierMixin, _Estimator):
    """Predicts one of two or more classes."""

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        labels = column_or_1d(y)
        classes = np.unique(labels)
        self._fit(x, {"label": labels.astype(str)})
        if sorted(classes.astype(str)) != self.model_.classes:
            read = self.__dict__.pop("model_").classes
            raise ValueError(
                f"the labels {list(classes)} were read as {read}; remove missing ones, and spell each one way"
            )
        self.classes_ = classes
        return self

    def predict(self, x: ArrayLike, *, rescale: bool = False) -> NDArray[Any]:
        """The class. Where classes are unbalanced, it need not be the most probable."""
        chosen = self._predict(x, rescale)[0].astype(int)
        return self.classes_[np.argsort(self._places())[chosen]]

    def predict_proba(self, x: ArrayLike, *, rescale: bool = False) -> NDArray[np.float64]:
        """Samples by `classes_`."""
        return self._predict(x, rescale)[1][:, self._places()]

    def _places(self) -> list[int]:
        """The model sorts its classes as text, in which 10 comes before 2."""
        return [self.model_.classes.index(name) for name in self.classes_.astype(str)]


class Regressor(RegressorMixin, _Estimator):
    """Predicts a number."""

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(x, {"target": column_or_1d(y, dtype=np.float64)})

    def predict(self, x: ArrayLike, *, rescale: bool = False) -> NDArray[np.float64]:
        return self._predict(x, rescale)[0]


def load(path: File, **parameters: object) -> SurvivalModel | Classifier | Regressor:
    """Opens a model file from `save` or `bioexpl train`, as a fitted estimator.

    `parameters` are the estimator's, such as the `batch` column for a model that corrects for batches.
    """
    model = _native.Model(Path(path).read_bytes())
    estimator = SurvivalModel() if model.is_survival else Classifier() if model.classes else Regressor()
    estimator.set_params(**parameters)
    estimator.model_ = model
    if isinstance(estimator, Classifier):
        estimator.classes_ = np.array(model.classes)
    return estimator
