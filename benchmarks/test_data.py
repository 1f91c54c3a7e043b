"""Each reader, and `data check` on a million posts: `pytest benchmarks/test_data.py -s`."""

import csv
import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from random import Random

import pytest

from bench.data.demo import make_demo
from bench.data.reading import Reading
from bench.data.sources import load_dataset
from benchmarks.inputs import Size, bench, table_of

POSTS, ACCOUNTS = 1_000_000, 50_000


@pytest.fixture
def export(tmp_path):
    """Every text is distinct, and the day-first times are out of order."""
    random, path = Random(0), tmp_path / "posts.csv"
    posts = [post for account in make_demo().accounts for post in account.posts]
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["account", "time", "text", "context", "label"])
        for number in range(POSTS):
            post, account = random.choice(posts), number % ACCOUNTS
            time = datetime(2024, 1, 1) + timedelta(seconds=random.randrange(30_000_000))
            text = f"{post.text} {number}"
            table.writerow([account, f"{time:%d/%m/%Y %H:%M:%S}", text, post.context, account % 2])
    return path


def test_data_check(benchmark, export):
    def check():
        command = [sys.executable, "-m", "bench", "data", "check", export, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            return json.load(process.stdout), os.wait4(process.pid, 0)[2]

    summary, usage = benchmark.pedantic(check)
    seconds, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    print(f"\n{export.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s of CPU, {gigabytes:.2f} GB")
    assert (summary["accounts"], summary["posts"]) == (ACCOUNTS, POSTS)


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
}


def through_api(source):
    return len(load_dataset(str(source), Reading()).accounts)


def through_command(source):
    return json.loads(bench("data", "check", source, "--json"))["accounts"]


@pytest.mark.parametrize("route", [through_api, through_command])
@pytest.mark.parametrize("posts", [1_000, 50_000])
@pytest.mark.parametrize("suffix", WRITERS)
def test_table_reader(benchmark, wikipedia, tmp_path, suffix, posts, route):
    path = tmp_path / f"posts.{suffix}"
    WRITERS[suffix](table_of(wikipedia, Size(posts // 10, 10, 25)), path)
    benchmark.group = f"{posts:,} posts"
    assert benchmark.pedantic(route, (path,)) == posts // 10


@pytest.mark.parametrize(("name", "accounts"), [("wikipedia", 794), ("essays", 2467)])
def test_published_reader(benchmark, real_data, monkeypatch, name, accounts):
    monkeypatch.setenv("BENCH_DATA_DIR", str(real_data))
    assert benchmark.pedantic(through_api, (name,), rounds=3) == accounts
