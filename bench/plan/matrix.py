"""Matrix files: what they may hold, and reading them."""

import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from bench.core.accounts import Threat
from bench.core.errors import InputError, unknown_name
from bench.core.threat import Access, Mode
from bench.data.catalog import DATASETS
from bench.data.reading import Reading
from bench.matrices import built_in_matrices

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1_000_000

Names = Annotated[list[str], Field(min_length=1)]
PostsAdded = Annotated[int, Field(ge=1, le=100, strict=True)]
Theta = Annotated[float, Field(ge=0, le=1, strict=True)]
QueryBudget = Annotated[int, Field(ge=1, le=10**9, strict=True)]
FprTarget = Annotated[float, Field(gt=0, lt=1, strict=True)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]

# Component name -> setting -> value.
Settings = dict[str, dict[str, Any]]
SweptSettings = dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Sweep(_Table):
    """Lists that take the place of single values. Every combination is run."""

    posts_added: list[PostsAdded] = []
    theta: list[Theta] = []
    query_budget: list[QueryBudget] = []
    fpr_target: list[FprTarget] = []
    seed: list[Seed] = []
    victim: SweptSettings = {}
    attack: SweptSettings = {}
    defense: SweptSettings = {}


class Lineup(_Table):
    """Lists that take the place of the matrix's own, for one data set."""

    victims: Names | None = None
    attacks: Names | None = None
    defenses: Names | None = None


class Matrix(_Table):
    format: int = FORMAT_VERSION
    name: str
    description: str = ""

    datasets: Names
    victims: Names
    attacks: Names
    defenses: Names = ["none"]
    accesses: Annotated[list[Access], Field(min_length=1)] = ["none", "white", "black", "query"]
    modes: Annotated[list[Mode], Field(min_length=1)] = ["replay", "aware"]

    folds: Annotated[int, Field(ge=2, le=100, strict=True)] = 5
    limit: Positive | None = None
    seed: Seed = 0
    closed: Annotated[bool, Field(strict=True)] = False  # also attack training accounts

    threat: Threat | None = None  # by default, each data set's own
    posts_added: PostsAdded = 1
    post_length: Positive = 30
    theta: Theta = 0.1
    query_budget: QueryBudget = 500
    fpr_target: FprTarget = 0.05
    on_flag: Literal["drop", "mark"] = "drop"
    meaning_encoder: str | None = None

    threads: Positive = 1
    step_timeout: Annotated[float, Field(gt=0)] | None = None

    dataset: dict[str, Lineup] = {}
    victim: Settings = {}
    attack: Settings = {}
    defense: Settings = {}
    reading: Reading = Reading()
    sweep: Sweep = Sweep()

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this release reads format {FORMAT_VERSION}; is the file newer?")
        return version

    def on(self, dataset: str) -> "Matrix":
        """With the lists that hold for one of `datasets`."""
        lineup = self.dataset.get(dataset, Lineup())
        return self.model_copy(update=lineup.model_dump(exclude_none=True))

    def values_of(self, budget: str) -> list[Any]:
        return getattr(self.sweep, budget) or [getattr(self, budget)]


def load_matrix(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Matrix:
    """`source` is a built-in name, a file, or what a file would hold. None overrides nothing."""
    table = {"name": "custom", **source} if isinstance(source, Mapping) else _read(str(source))
    written = table.get("datasets")
    for key, value in overrides.items():
        if value is None:
            continue
        if isinstance(value, Mapping) and isinstance(table.get(key), Mapping):
            value = {**table[key], **value}
        table[key] = value
        if key in Sweep.model_fields and isinstance(table.get("sweep"), Mapping):
            table["sweep"] = {name: v for name, v in table["sweep"].items() if name != key}
    try:
        matrix = Matrix.model_validate(table)
    except ValidationError as error:
        problems = "\n".join(f"  {problem}" for problem in _problems(error))
        raise InputError(f"The matrix {table['name']!r} is not valid:\n{problems}") from None
    return matrix.model_copy(update={"dataset": _lineups(matrix, written, overrides)})


def _lineups(matrix: Matrix, written: object, overrides: Mapping[str, Any]) -> dict[str, Lineup]:
    """Those of the data sets that are run. A list option holds for every data set."""
    known = {*matrix.datasets, *DATASETS, *map(str, written if isinstance(written, list) else ())}
    if unknown := [name for name in matrix.dataset if name not in known]:
        raise unknown_name(f"data set in the table [dataset.{unknown[0]}]:", unknown[0], known)
    overridden = {key: None for key in Lineup.model_fields if overrides.get(key) is not None}
    return {
        name: lineup.model_copy(update=overridden)
        for name, lineup in matrix.dataset.items()
        if name in matrix.datasets
    }


def _read(source: str) -> dict[str, Any]:
    if source in built_in_matrices():
        text = files("bench.matrices").joinpath(f"{source}.toml").read_text("utf-8")
        return {"name": source, **tomllib.loads(text)}
    path = Path(source)
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no matrix file {source}.")
        raise unknown_name("matrix", source, built_in_matrices())
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_FILE_BYTES:,} bytes for a matrix.")
    try:
        return {"name": path.stem, **tomllib.loads(path.read_text("utf-8-sig"))}
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}") from None


def _problems(error: ValidationError) -> Iterator[str]:
    tables: dict[object, type[BaseModel]] = {"sweep": Sweep, "reading": Reading, "dataset": Lineup}
    for problem in error.errors():
        first, last = problem["loc"][0], str(problem["loc"][-1])
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            yield f"{key}: {unknown_name('key', last, tables.get(first, Matrix).model_fields)}"
        elif problem["type"] == "missing":
            yield f"{key}: this key is required"
        else:
            yield f"{key}: {problem['msg']}, not {problem['input']!r:.60}"
