"""`manifest.json`: what a run was, where it ran, and the digest of each of its files."""

import hashlib
import json
import os
import platform
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
from pydantic import BaseModel, ValidationError

import bench
from bench.core.accounts import Dataset
from bench.core.cell import Cell, CellOutcome
from bench.core.errors import InputError
from bench.scoring.arrays import Records
from bench.scoring.board import grouped

MANIFEST = "manifest.json"
FORMAT_VERSION = 1

Manifest = dict[str, Any]

_DISTRIBUTION = "text-defense-bench"
# Those that can change a result.
_PACKAGES = (
    *("anyascii", "confusable-homoglyphs", "gensim", "numpy", "pyarrow", "pyspellchecker"),
    *("ray", "regex", "scikit-learn", "scipy", "symspellpy", "torch", "transformers"),
)


class FormatError(InputError):
    """The manifest is there, but this release cannot read it."""


class _DatasetShape(BaseModel, strict=True):
    digest: str
    synthetic: bool
    accounts: int
    posts: int
    labels: list[str]
    tested: int
    splits: dict[str, str]
    provenance: dict[str, Any]


class _Shape(BaseModel, strict=True):
    """What readers rely on. An entry may come from anyone."""

    name: str
    published: bool
    texts: bool
    created: str
    matrix: dict[str, Any]
    seeds: list[int]
    datasets: dict[str, _DatasetShape]
    cells: dict[str, int]
    code: dict[str, str | None]
    packages: dict[str, str | None]
    hardware: dict[str, Any]
    step_seconds: dict[str, Any]
    tunings: dict[str, dict[str, Any]]
    files: dict[str, str]
    digest: str


def describe_run(
    matrix: Mapping[str, Any],
    datasets: Mapping[str, Manifest],
    outcomes: Sequence[CellOutcome],
    steps: Sequence[Mapping[str, Any]],
) -> Manifest:
    return {
        "format": FORMAT_VERSION,
        "name": matrix["name"],
        "published": False,
        "texts": True,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "matrix": dict(matrix),
        "seeds": sorted({outcome.cell.seed for outcome in outcomes}),
        "datasets": dict(datasets),
        "cells": status_counts(outcomes),
        **environment(),
        "step_seconds": _step_seconds(steps),
    }


def status_counts(outcomes: Sequence[CellOutcome]) -> dict[str, int]:
    return dict(sorted(Counter(outcome.status for outcome in outcomes).items()))


def environment() -> Manifest:
    """Where all of this is equal, the same matrix gives the same scores."""
    return {
        "code": {"version": _version(_DISTRIBUTION), "digest": _code_digest()},
        "packages": {"python": platform.python_version(), **{p: _version(p) for p in _PACKAGES}},
        "hardware": {
            "system": platform.system(),
            "architecture": platform.machine(),
            "processor": _processor(),
            "cpus": os.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30),
        },
    }


def describe_dataset(
    dataset: Dataset, examples: pa.Table, records: Mapping[Cell, Records]
) -> Manifest:
    digest = dataset.digest()
    by_seed = {cell.seed: own.rows for cell, own in records.items() if cell.dataset == dataset.name}
    tested = {
        str(seed): examples.select(["fold", "account"]).slice(rows.start, len(rows)).to_pydict()
        for seed, rows in by_seed.items()
    }
    return {
        "digest": digest,
        "synthetic": dataset.synthetic,
        "accounts": len(dataset.accounts),
        "posts": sum(len(account.posts) for account in dataset.accounts),
        "labels": list(dataset.label_names),
        "tested": max(map(len, by_seed.values()), default=0),
        # Equal in two runs only if they tested the same accounts in the same folds and order.
        "splits": {seed: digest_of([digest, accounts]) for seed, accounts in tested.items()},
        "provenance": dict(dataset.provenance),
    }


def all_accounts(dataset: Manifest) -> int:
    """Those outside a sample too."""
    return int(dataset["provenance"].get("sampled_from", dataset["accounts"]))


def is_limited(dataset: Manifest) -> bool:
    return bool(0 < dataset["tested"] < all_accounts(dataset))


def digest_of(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def results_digest(manifest: Manifest, csv_files: Mapping[str, str]) -> str:
    """The same for a second run that found the same, at whatever time and speed."""
    return digest_of([manifest["datasets"], csv_files])


def names_listed(matrix: Mapping[str, Any], key: str) -> list[str]:
    """A stored matrix's victims, attacks or defenses, with those that only one data set has."""
    lineups = [matrix, *matrix.get("dataset", {}).values()]
    return list(dict.fromkeys(name for lineup in lineups for name in lineup.get(key) or ()))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_digest(manifest: Manifest) -> str:
    return digest_of({key: value for key, value in manifest.items() if key != "digest"})


def seal(folder: Path, manifest: Manifest, names: Iterable[str]) -> Manifest:
    """Writes the manifest, with the digests of the named files and of itself."""
    files = {name: file_digest(folder / name) for name in sorted(names)}
    # Through JSON first, so that the digest is of what a reader will get.
    sealed: Manifest = json.loads(json.dumps(manifest | {"files": files}))
    sealed["digest"] = own_digest(sealed)
    (folder / MANIFEST).write_text(json.dumps(sealed, indent=1) + "\n", "ascii", newline="\n")
    return sealed


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if path.is_symlink() or not path.is_file():
        raise InputError(f"{folder} is not the folder of a finished run: it has no {MANIFEST}.")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise FormatError(f"{path} is not valid JSON: {error}") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if version != FORMAT_VERSION:
        raise FormatError(
            f"{path} has format version {version!r}, and this release reads {FORMAT_VERSION}."
        )
    try:
        _Shape.model_validate(manifest)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise FormatError(f"{path} is damaged at {key}: {problem['msg']}.") from None
    return dict(manifest)


def _version(package: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=package)), None)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return found[1] if found else platform.processor()


def _code_digest() -> str:
    root = Path(bench.__file__).parent
    return digest_of({p.relative_to(root).as_posix(): file_digest(p) for p in root.rglob("*.py")})


def _step_seconds(steps: Sequence[Mapping[str, Any]]) -> Manifest:
    summary = {}
    for (kind,), own in sorted(grouped(map(dict, steps), ["kind"]).items()):
        seconds = [step["seconds"] or 0.0 for step in own]
        total, longest = round(sum(seconds), 2), round(max(seconds), 2)
        summary[kind] = {"steps": len(own), "total": total, "longest": longest}
    return summary
