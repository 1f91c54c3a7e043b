"""From a matrix to its cells and their steps. All bad input is found here, before any training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import torch

from bench.core import registry
from bench.core.accounts import Dataset
from bench.core.cell import Cell
from bench.core.errors import InputError
from bench.core.steps import Step
from bench.data.sources import Unavailable, check_folds, load_dataset
from bench.plan.builder import Builder
from bench.plan.cells import cells_of, objection
from bench.plan.entrants import Entrants, enter
from bench.plan.graph import FoldGraph, FoldSteps
from bench.plan.matrix import Matrix
from bench.plan.probe import probe

Device = Literal["auto", "cpu", "cuda"]


class PlannedCell(NamedTuple):
    cell: Cell
    folds: tuple[FoldSteps, ...] = ()
    objection: str | None = None  # why it is not applicable

    @property
    def steps(self) -> list[Step]:
        return [step for fold in self.folds for step in fold if step]


@dataclass(frozen=True)
class Plan:
    matrix: Matrix
    device: str
    datasets: list[Dataset]
    cells: list[PlannedCell]
    steps: dict[str, Step]
    graphs: dict[tuple[str, int], list[FoldGraph]]  # by data set and seed
    files: list[Path]  # the user's own, which a remote worker needs

    @property
    def final_steps(self) -> list[Step]:
        return list({step.key: step for cell in self.cells for step in cell.steps}.values())


def make_plan(matrix: Matrix, device: Device = "auto", *, on_cluster: bool = False) -> Plan:
    lineups = enter(matrix)
    builder = Builder(_resolve(device, on_cluster), matrix.threads)
    plan = Plan(matrix, builder.device, [], [], builder.steps, {}, [])
    for source, entrants in lineups.items():
        if not cells_of(matrix, entrants, source, "append"):
            raise InputError(
                f"None of the attacks runs on one of the victims {list(entrants.victims)} with one "
                f"of the accesses {matrix.accesses}."
            )
        try:
            dataset = load_dataset(source, matrix.reading)
        except Unavailable as error:
            cells = cells_of(matrix, entrants, source, matrix.threat or "append")
            plan.cells.extend(PlannedCell(cell, objection=str(error)) for cell in cells)
            continue
        _check(dataset, plan, entrants)
        for each in [dataset, _closed(dataset)] if matrix.closed else [dataset]:
            plan.datasets.append(each)
            plan.cells.extend(_plan_cells(each, plan, entrants, builder))
    components = [each for entrants in lineups.values() for each in entrants.components]
    plan.files.extend(sorted({file for each in components for file in registry.files_of(each)}))
    return plan


def _closed(dataset: Dataset) -> Dataset:
    """Under a name of its own, so that no row of it can pass for a held-out one."""
    provenance = {**dataset.provenance, "closed": True}
    return replace(dataset, name=f"{dataset.name} (closed)", provenance=provenance)


def _plan_cells(
    dataset: Dataset, plan: Plan, entrants: Entrants, builder: Builder
) -> Iterator[PlannedCell]:
    matrix = plan.matrix
    threat = matrix.threat or dataset.threat
    accounts = builder.given(
        dataset.name, dataset.digest(), dataset.accounts, "cases:open_accounts"
    )
    for seed in matrix.values_of("seed"):
        plan.graphs[dataset.name, seed] = [
            FoldGraph(builder, matrix, entrants, dataset, accounts, threat, seed, fold)
            for fold in range(matrix.folds)
        ]
    for cell in cells_of(matrix, entrants, dataset.name, threat):
        if reason := objection(cell, entrants):
            yield PlannedCell(cell, objection=reason)
        else:
            graphs = plan.graphs[dataset.name, cell.seed]
            yield PlannedCell(cell, tuple(graph.steps_of(cell) for graph in graphs))


def _resolve(device: Device, on_cluster: bool) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, not {device!r}.")
    if device == "cuda" and on_cluster:
        return device  # the GPUs are the nodes', and the engine checks for them
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("The device is cuda, but torch finds no GPU. Use --device cpu.")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def _check(dataset: Dataset, plan: Plan, entrants: Entrants) -> None:
    if any(other.name == dataset.name for other in plan.datasets):
        raise InputError(f"Two data sets would be called {dataset.name!r}. Rename one file.")
    check_folds(dataset, plan.matrix.folds)
    if plan.matrix.threat == "append" and any(len(a.posts) < 2 for a in dataset.accounts):
        raise InputError(
            f"{dataset.name} has accounts with one post. The append threat withholds the last "
            'post and needs one before it; use threat = "edit".'
        )
    for name, victim in entrants.victims.items():
        probe(name, victim, dataset, plan.matrix)
