"""Each victim, attack and defense in a run of its own: `pytest benchmarks/test_components.py`.

The store already holds what every run needs, so a time is the component's own steps, with the
planning, scoring and writing around them. The command line adds its imports. `linear` and
`copycat` are in the store, and show that overhead alone.
"""

import json
import shutil
from functools import cache

import pytest

from bench import api
from bench.core.catalog import CATALOG
from benchmarks.inputs import LIGHT, Size, bench, table_of

SIZES = {"small": Size(40, 3, 20), "large": Size(400, 10, 30)}
PLAIN = LIGHT | {"victims": ["linear"], "attacks": ["copycat"], "modes": ["replay"]}
COMPONENTS = [(f"{kind}s", name) for kind, entries in CATALOG.items() for name in entries]


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


@pytest.fixture(scope="module")
def prepared(wikipedia, tmp_path_factory):
    @cache
    def prepared(size):
        folder = tmp_path_factory.mktemp(size)
        table_of(wikipedia, SIZES[size]).to_csv(folder / "posts.csv", index=False)
        matrix = PLAIN | {"datasets": [str(folder / "posts.csv")]}
        lines = [f"{key} = {as_toml(value)}\n" for key, value in matrix.items()]
        (folder / "matrix.toml").write_text("".join(lines))
        api.run(matrix, out=folder / "run", cache=folder / "store", engine="inline")
        return folder

    return prepared


def through_api(matrix, options):
    api.run(matrix, **options)


def through_command(matrix, options):
    bench("run", "--matrix", matrix, *(f"--{key}={value}" for key, value in options.items()))


@pytest.mark.parametrize("route", [through_api, through_command])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("key", "name"), COMPONENTS)
def test_component(benchmark, prepared, tmp_path, key, name, size, route):
    store = shutil.copytree(prepared(size) / "store", tmp_path / "store")
    options = {key: name, "out": tmp_path / "run", "cache": store, "engine": "inline"}
    benchmark.group = f"{key}, {size}"
    benchmark.pedantic(route, (prepared(size) / "matrix.toml", options))
    assert f",{name}," in (tmp_path / "run" / "leaderboard.csv").read_text()
