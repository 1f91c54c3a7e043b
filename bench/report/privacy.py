"""What of a run's names, settings and messages may be published. Unknown text is withheld."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from bench.core.catalog import CATALOG, Kind
from bench.core.cell import Cell, CellOutcome
from bench.core.registry import display_name
from bench.report.manifest import Manifest, names_listed
from bench.report.results import Results
from bench.report.tunings import Notes, attack_of
from bench.scoring.board import cell_of

WITHHELD = "(withheld)"

Matrix = Mapping[str, Any]

_NAMED = ("dataset", "victim", "defense", "attack")
_CHOICES = ("threat", "on_flag", "accesses", "modes", "device", "meaning_encoder")
_NUMBERS = (
    *("format", "folds", "limit", "seed", "closed", "posts_added", "post_length"),
    *("theta", "query_budget", "fpr_target", "threads"),
)
_MANIFEST = ("format", "created", "seeds", "cells", "code", "packages", "hardware", "step_seconds")

_HUB_MODEL = re.compile(r"hf:\w[\w.-]*/\w[\w.-]*")
_WORD = re.compile(r"[a-z][a-z_-]{0,23}")
_DIGEST = re.compile(r"[0-9a-f]{40,64}")
_SENTENCE = re.compile(r"(?:docs/|[\w ,.;()'-])*", re.ASCII)


def public_name(name: str) -> str:
    """With no folder and no address."""
    if _HUB_MODEL.fullmatch(name.partition("[")[0]):
        return name
    if "://" in name:
        return "remote"
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1] or "unnamed"


def parts_of(name: str) -> list[str]:
    """The components in a name on the leaderboard, without their swept values."""
    return re.sub(r"\[.*?](?=\+|$)", "", name).split("+")


def is_built_in(matrix: Matrix, kind: Kind, name: str) -> bool:
    return str(matrix.get(kind, {}).get(name, {}).get("use", name)) in CATALOG[kind]


def public_outcomes(run: Results) -> list[CellOutcome]:
    outcomes, swaps = run.outcomes, dict(_private_swept_values(run.manifest["matrix"]))
    names = {f: _distinct((getattr(each.cell, f) for each in outcomes), swaps) for f in _NAMED}

    def public(cell: Cell) -> Cell:
        return cell_of(cell._asdict() | {f: names[f][getattr(cell, f)] for f in _NAMED})

    return [CellOutcome(public(each.cell), each.status, _reason(each)) for each in outcomes]


def _private_swept_values(matrix: Matrix) -> Iterator[tuple[str, str]]:
    """Each as it stands in a name, and with its number in the sweep in its place."""
    for kind in CATALOG:
        for name, table in matrix.get("sweep", {}).get(kind, {}).items():
            for key, values in table.items():
                for number, value in enumerate(values, start=1):
                    if _setting(value, is_built_in(matrix, kind, name)) != value:
                        yield f"{key}={value}", f"{key}=#{number}"


def _distinct(names: Iterable[str], swaps: Mapping[str, str]) -> dict[str, str]:
    public: dict[str, str] = {}
    for name in dict.fromkeys(names):
        plain = _swapped(name, swaps)
        chosen, number = public_name(plain), 1
        while chosen in public.values():
            number += 1
            chosen = f"{public_name(plain)}-{number}"
        public[name] = chosen
    return public


def _swapped(text: str, swaps: Mapping[str, str]) -> str:
    # The longest first, since one may begin with another.
    private = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return re.sub(private, lambda found: swaps[found[0]], text) if swaps else text


def public_notes(notes: Notes, run: Results, public: Sequence[CellOutcome]) -> Notes:
    """Those of built-in attacks. A plug-in could have noted anything."""
    matrix = run.manifest["matrix"]
    swaps = dict(_private_swept_values(matrix)) | {
        getattr(old.cell, name): getattr(new.cell, name)
        for old, new in zip(run.outcomes, public, strict=True)
        for name in _NAMED
    }
    # A plug-in's name may begin like a built-in one, as that of "petgen (2).py" does.
    names = names_listed(matrix, "attacks")
    own = [name for name in names if not is_built_in(matrix, "attack", name)]
    starts = tuple(display_name(name) + after for name in own for after in (" (", "["))
    return {
        _swapped(label, swaps): noted
        for label, noted in notes.items()
        if is_built_in(matrix, "attack", parts_of(attack_of(label))[0])
        and not label.startswith(starts)
    }


def _reason(outcome: CellOutcome) -> str:
    # An error may quote a post, a path or a token.
    plain = outcome.status != "failed" and _SENTENCE.fullmatch(outcome.reason)
    return outcome.reason if plain else WITHHELD


def public_manifest(run: Results, public: Sequence[CellOutcome], texts: bool) -> Manifest:
    manifest, pairs = run.manifest, zip(run.outcomes, public, strict=True)
    datasets = {old.cell.dataset: new.cell.dataset for old, new in pairs}
    name, matrix = public_name(manifest["name"]), manifest["matrix"]
    entrants = {f"{f}s": [*dict.fromkeys(getattr(o.cell, f) for o in public)] for f in _NAMED}
    choices = {key: _setting(matrix[key], True) for key in _CHOICES if key in matrix}
    sweep = _public_keys(matrix.get("sweep", {}), matrix, entrants)
    return {key: manifest[key] for key in _MANIFEST} | {
        "name": name,
        "published": True,
        "texts": texts,
        "matrix": {"name": name, **entrants, **choices}
        | _public_keys(matrix, matrix, entrants)
        | {"sweep": sweep},
        "tunings": public_notes(manifest["tunings"], run, public),
        "datasets": {
            datasets[old]: about | {"provenance": _digests_and_counts(about["provenance"])}
            for old, about in manifest["datasets"].items()
            if old in datasets
        },
    }


def _public_keys(table: Matrix, matrix: Matrix, entrants: Matrix) -> dict[str, Any]:
    """`table` is the matrix or its sweep. Only the settings of components that ran are kept."""
    public = {key: table[key] for key in _NUMBERS if key in table}
    for kind in CATALOG:
        ran = {part for name in entrants[f"{kind}s"] for part in parts_of(name)}
        public[kind] = {
            public_name(name): {
                key: _setting(value, is_built_in(matrix, kind, name)) for key, value in own.items()
            }
            for name, own in table.get(kind, {}).items()
            if public_name(name) in ran
        }
    return public


def _setting(value: Any, built_in: bool) -> Any:
    """A word is a choice in a built-in component, and could be anything in a plug-in."""
    if isinstance(value, list):
        return [_setting(each, built_in) for each in value]
    is_choice = built_in and isinstance(value, str) and _WORD.fullmatch(value)
    return value if is_choice or isinstance(value, int | float | None) else WITHHELD


def _digests_and_counts(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {public_name(key): _digests_and_counts(each) for key, each in value.items()}
    return value if isinstance(value, str) and _DIGEST.fullmatch(value) else _setting(value, False)
