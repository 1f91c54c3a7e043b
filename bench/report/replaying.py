"""Puts a sample of a run's attack texts through its pipelines again."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bench.core.catalog import CATALOG, Kind
from bench.core.cell import Cell
from bench.core.errors import InputError
from bench.core.registry import display_name
from bench.report.findings import cell_name, plural
from bench.report.manifest import environment, names_listed
from bench.report.results import EXAMPLES, Results, read_parquet
from bench.report.verify import NO_REPLAY, Verification
from bench.scoring.board import cell_of
from bench.scoring.columns import UNDEFENDED

Matrix = Mapping[str, Any]
# (matrix, cell, accounts, their attack texts) -> the attacked scores
Replay = Callable[[Matrix, Cell, Sequence[str], Sequence[Sequence[str]]], np.ndarray]

_ACCOUNTS = 20
# More than rounding can move a score between one batch and another.
_SAME_SCORE = 1e-4


def replay_sample(found: Verification, results: Results, replay: Replay, trust: bool) -> None:
    """One undefended and one defended cell, in one fold, since each may have to be fitted again."""
    if results.manifest["published"]:
        found.skipped.append(NO_REPLAY)
        return
    # The first pipelines are the quickest to fit, and their strongest attacks matter most.
    cells = [
        cell_of(row)
        for contest in results.board.contests
        for pipeline in contest
        for row in sorted(pipeline.cells, key=lambda row: -(row["attack_rate"] or 0))
        if len(_sample(results, cell_of(row)))
    ]
    matrices = {cell: _narrowed(results.manifest["matrix"], cell) for cell in cells}
    allowed = [cell for cell in cells if trust or _is_built_in(matrices[cell])]
    if not allowed:
        found.skipped.append(
            "No replay: it would load code or a model that the run names. If you trust the run, "
            "add --trust."
            if cells
            else "No replay: the run has no attack text."
        )
    for defended in (False, True):
        if cell := next((c for c in allowed if (c.defense != UNDEFENDED) == defended), None):
            try:
                _replay_cell(found, results, cell, matrices[cell], replay)
            except InputError as error:
                found.skipped.append(f"No replay: {error}")
                return


def _sample(results: Results, cell: Cell) -> np.ndarray:
    records = results.records[cell]
    usable = (records["posts_made"] > 0) & (records["error"] == 0) & (records["repeatable"] == 1)
    return np.flatnonzero(usable & (records["fold"] == records["fold"][usable.argmax()]))[
        :_ACCOUNTS
    ]


def _replay_cell(
    found: Verification, results: Results, cell: Cell, matrix: Matrix, replay: Replay
) -> None:
    records, chosen = results.records[cell], _sample(results, cell)
    table = read_parquet(results.folder / EXAMPLES, ["account", "texts"])
    sample = table.slice(records.rows.start, len(records.rows)).take(chosen).to_pydict()
    scores = replay(matrix, cell, sample["account"], sample["texts"])
    same = np.isclose(scores, records["score_attacked"][chosen], 0, _SAME_SCORE, equal_nan=True)
    name, wrong = cell_name(cell._asdict()), int((~same.all(axis=1)).sum())
    mismatch = f"{name}: replaying gives other scores for {wrong} of {len(chosen)} accounts."
    changed = [key for key, here in environment().items() if results.manifest[key] != here]
    if not wrong:
        found.done.append(f"Replayed the attack texts of {plural(len(chosen), 'account')}: {name}.")
    elif changed:
        found.skipped.append(
            f"The replay shows nothing, since the run had other {' and '.join(changed)}. {mismatch}"
        )
    else:
        found.problems.append(mismatch)


def _narrowed(matrix: Matrix, cell: Cell) -> dict[str, Any]:
    """With this cell's components alone, so that nothing else is loaded or needed."""
    narrowed: dict[str, Any] = dict(matrix, sweep=dict(matrix["sweep"]), meaning_encoder=None)
    narrowed.pop("dataset", None)
    if cell.dataset in matrix["datasets"]:
        narrowed["datasets"] = [cell.dataset]
    for kind in CATALOG:
        # The values of swept settings follow a name in brackets.
        label = re.sub(r"\[\w+=[^]]*]", "", getattr(cell, kind))
        listed = names_listed(matrix, f"{kind}s")
        names = [n for n in listed if "+".join(map(display_name, _parts(kind, n))) == label]
        narrowed[f"{kind}s"] = names = names or listed
        used = {part for name in names for part in _parts(kind, name)}
        for tables in (narrowed, narrowed["sweep"]):
            tables[kind] = {name: table for name, table in tables[kind].items() if name in used}
    return narrowed


def _parts(kind: Kind, name: str) -> list[str]:
    return [layer.strip() for layer in name.split("+")] if kind == "defense" else [name]


def _is_built_in(matrix: Matrix) -> bool:
    return all(
        part in (*CATALOG[kind], UNDEFENDED, *_aliases(matrix[kind]))
        for kind in CATALOG
        for name in matrix[f"{kind}s"]
        for part in _parts(kind, name)
    ) and all(
        table.get("use", name) in CATALOG[kind] and table.get("encoder", "lda") in ("lda", ["lda"])
        for kind in CATALOG
        for name, table in [*matrix[kind].items(), *matrix["sweep"][kind].items()]
    )


def _aliases(tables: Matrix) -> list[str]:
    return [name for name, table in tables.items() if "use" in table]
