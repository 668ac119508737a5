"""A whole study, from frames to frames."""

import html
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from . import _native
from ._inputs import SAMPLE_TABLES, Features, File, Genes, Inputs
from ._names import indexed, shared_name

_TEXT_COLUMNS = {
    "model",
    "strategy",
    "list",
    "sample",
    "gene",
    "against",
    "subject",
    "note",
    "label",
    "pathway",
    "modality",
    "subset",
}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A study's tables, named as its files are, and its report, which a notebook shows."""

    summary: pd.DataFrame
    comparisons: pd.DataFrame
    scores: pd.DataFrame
    path: pd.DataFrame
    predictions: pd.DataFrame
    importance: pd.DataFrame
    random_lists: pd.DataFrame
    hazard_ratios: pd.DataFrame
    notes: pd.DataFrame
    report: str
    others: dict[str, pd.DataFrame]
    """The outcome as it was read, and BioGraphAI's tables."""

    @classmethod
    def read(cls, folder: File) -> "Results":
        """Opens the folder of a finished study."""
        report = Path(folder, "report.html").read_text(encoding="utf-8")
        tables = {path.stem: _read_table(path) for path in Path(folder).glob("*.tsv")}
        named = {name: tables.pop(name) for name in cls.__dataclass_fields__ if name in tables}
        return cls(**named, report=report, others=tables)

    def __repr__(self) -> str:
        return str(
            self.summary[self.summary["metric"].isin(self.summary["metric"].head(1))].to_string(index=False)
        )

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 800px; border: 0"
        return (
            f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.report)}"></iframe>'
        )


def _read_table(path: Path) -> pd.DataFrame:
    header = pd.read_csv(path, sep="\t", nrows=0).columns
    text = [name for name in header if name in _TEXT_COLUMNS]
    if any(name.startswith("probability_") for name in header):
        text.append("prediction")
    if path.stem == "pathway_profiles":
        text.append("patients")
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values={name: ["NA"] for name in header if name not in text},
        float_precision="round_trip",
    )
    for name in text:
        # The apostrophe only keeps spreadsheets from running the text.
        table[name] = table[name].str.replace(r"^'(?='*[=+\-@\t\r])", "", regex=True)
    return table


def study(
    features: Features,
    outcome: pd.DataFrame | pd.Series | File | None = None,
    genes: Genes | None = None,
    *,
    out: File | None = None,
    progress: bool = True,
    **options: object,
) -> Results:
    """Cross-validates models with and without a gene list, as `bioexpl study` does.

    `features` has samples in rows, and is joined with `outcome` by name; a dict gives several tables. The
    outcome defaults to an AnnData's `obs`, or to columns of the features. `genes` is a list of names, a
    file, or a dict of those. With `out`, the results are kept in that folder, and an interrupted study
    carries on there.

    Any other option of the command is a keyword: `models=["cox-nnet", "ridge"]`, `random_lists=0`,
    `lambda_=[0.1]`.
    """
    if outcome is None:
        outcome = features if isinstance(features, pd.DataFrame) else getattr(features, "obs", None)
    tables = dict(features) if isinstance(features, Mapping) else {"features": features}
    options = {"outcome": outcome, **options}
    frames = {
        key: pd.DataFrame(own)
        for key, own in options.items()
        if key in SAMPLE_TABLES and isinstance(own, pd.DataFrame | pd.Series)
    }
    measured = {key: own for key, own in tables.items() if isinstance(own, pd.DataFrame)}
    if frames and (name := shared_name([*frames.values(), *measured.values()])) is not None:
        options |= {key: indexed(own, name) for key, own in frames.items()}
        tables |= {key: indexed(own, name) for key, own in measured.items()}
    shown = False

    def show(percent: int) -> None:
        nonlocal shown
        if progress:
            shown = True
            print(f"\r{percent}% done", end="", file=sys.stderr, flush=True)

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        out = Path(folder, "study") if out is None else out
        inputs = Inputs(folder)
        inputs.add_features(tables)
        inputs.add_genes(genes)
        inputs.add_options({"out": out, **options})
        try:
            _native.study(inputs.arguments, inputs.tables, show)
        finally:
            print(end="\n" * shown, file=sys.stderr)
        return Results.read(out)
