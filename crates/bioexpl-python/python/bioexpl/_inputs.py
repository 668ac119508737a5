"""From Python objects to the command line's arguments, so that both are read by the same rules."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._names import has_ids, is_positional, positions, shares_positions


class AnnData(Protocol):
    obs: pd.DataFrame

    def to_df(self) -> pd.DataFrame: ...


File: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = pd.DataFrame | AnnData | File
Features: TypeAlias = Table | Mapping[str, Table]
GeneList: TypeAlias = File | Iterable[str]
Genes: TypeAlias = GeneList | Mapping[str, GeneList]

SAMPLE_TABLES = {"features", "outcome", "clinical", "soft_labels"}


class Inputs:
    """Numeric tables are passed in memory; other frames and gene lists as files in the private `folder`."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.arguments: list[str] = []
        self.positions: list[set[int]] = []
        self.tables: list[tuple[str, list[str], list[str], NDArray[Any]]] = []

    def add_options(self, options: Mapping[str, object]) -> None:
        for name, value in options.items():
            flag = "--" + name.rstrip("_").replace("_", "-")
            if isinstance(value, bool):
                self.arguments += [flag] * value
            elif isinstance(value, pd.DataFrame | pd.Series):
                self.arguments.append(f"{flag}={self._write(name, pd.DataFrame(value))}")
            elif isinstance(value, Iterable) and not isinstance(value, str):
                self.arguments += [f"{flag}={item}" for item in value]
            elif value is not None:
                self.arguments.append(f"{flag}={value}")

    def add_features(self, features: Features) -> None:
        for name, table in features.items() if isinstance(features, Mapping) else [("features", features)]:
            self.arguments.append(f"--features={name}={self._table(name, table)}")

    def add_genes(self, genes: Genes | None) -> None:
        if isinstance(genes, str | os.PathLike):
            self.arguments.append(f"--genes={os.fspath(genes)}")
            return
        for name, listed in genes.items() if isinstance(genes, Mapping) else [("genes", genes)]:
            if isinstance(listed, str | os.PathLike):
                self.arguments.append(f"--genes={name}={os.fspath(listed)}")
            elif listed is not None:
                path = self._path("genes.txt")
                path.write_text("".join(f"{gene}\n" for gene in listed), encoding="utf-8")
                self.arguments.append(f"--genes={name}={path}")

    def _path(self, name: str) -> Path:
        return self.folder / f"{len(self.arguments)}-{name}"

    def _write(self, name: str, frame: pd.DataFrame) -> Path:
        label, has_index = frame.index.name or "sample", True
        if is_positional(frame):
            has_index = name in SAMPLE_TABLES and "sample" not in frame
            # Positions name the samples only if they name the features. Unnamed, they give way to any id.
            label = label if any(shares_positions(frame, own) for own in self.positions) else ""
        path = self._path(f"{name}.tsv")
        frame.rename_axis(label).to_csv(path, sep="\t", index=has_index, na_rep="NA")
        return path

    def _table(self, name: str, table: Table) -> str:
        if isinstance(table, str | os.PathLike):
            return os.fspath(table)
        if not isinstance(table, pd.DataFrame) and not hasattr(table, "to_df"):
            raise TypeError(f"{name} must be a DataFrame, an AnnData or a path, not {type(table).__name__}")
        frame = table if isinstance(table, pd.DataFrame) else table.to_df()
        if (own := positions(frame)) is not None:
            self.positions.append(own)
        if has_ids(frame) or not all(map(pd.api.types.is_numeric_dtype, set(frame.dtypes))):
            return str(self._write("features", frame))
        values = np.require(frame.to_numpy(np.float32, na_value=np.nan), requirements="A")
        self.tables.append((f"<{name}>", list(map(str, frame.index)), list(map(str, frame.columns)), values))
        return self.tables[-1][0]
