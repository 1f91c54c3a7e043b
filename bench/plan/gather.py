"""Joins the stored values of a plan's steps into its cells' outcomes and records."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from bench.core.cell import Cell, CellOutcome
from bench.core.steps import Tree
from bench.plan.graph import FoldSteps
from bench.plan.plan import Plan, PlannedCell
from bench.scoring.records import SCHEMA, TEXTS
from bench.trial.columns import pack, unpack


def outcome_of(planned: PlannedCell, errors: Mapping[str, str]) -> CellOutcome:
    if planned.objection:
        return CellOutcome(planned.cell, "not_applicable", planned.objection)
    keys = tuple(step.key for step in planned.steps)
    error = next((errors[key] for key in keys if key in errors), None)
    return CellOutcome(planned.cell, "failed" if error else "ok", error or "", keys)


def gather_records(cells: list[PlannedCell], read: Callable[[str], Tree]) -> pa.Table:
    """One record for each account of each cell, in the cells' order."""
    if not cells:
        return SCHEMA.empty_table()
    stored = cache(lambda key: unpack({}, read(key)))
    no_agreement = cache(lambda count: unpack({}, pack(surrogate_agreement=[None] * count)))

    def share(fold: FoldSteps, name: str) -> pa.RecordBatch:
        step = getattr(fold, name)
        return stored(step.key) if step else no_agreement(len(stored(fold.clean.key)))

    columns: dict[str, Any] = {}
    for name in FoldSteps._fields:
        table = pa.Table.from_batches([share(fold, name) for cell in cells for fold in cell.folds])
        for field, column in zip(table.schema, table.columns, strict=True):
            # Texts are not copied: cells share them, and long ones are most of a run's memory.
            columns[field.name] = column if field.type == TEXTS else column.combine_chunks()
    sizes = [sum(len(stored(fold.clean.key)) for fold in cell.folds) for cell in cells]
    owners = np.repeat(np.arange(len(cells)), sizes)
    for name, values in zip(Cell._fields, zip(*(c.cell for c in cells), strict=True), strict=True):
        columns[name] = pa.array(values, SCHEMA.field(name).type).take(owners)
    return pa.table([columns.get(f.name, pa.nulls(len(owners), f.type)) for f in SCHEMA], SCHEMA)


def gather_notes(plan: Plan, errors: Mapping[str, str], read: Callable[[str], Tree]) -> Tree:
    """What the attacks reported of their tuning, such as training curves."""
    tuned = [step for step in plan.steps.values() if step.kind == "tune" and step.key not in errors]
    return {step.label: notes for step in tuned if (notes := read(step.key).get("notes"))}
