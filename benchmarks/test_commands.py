"""The command line, from its start: `pytest benchmarks/test_commands.py`."""

import pytest

from benchmarks.inputs import Size, bench, table_of


@pytest.mark.parametrize(("command", "word"), [("--help", "normalize"), ("list", "petgen")])
def test_prompt_answers(benchmark, command, word):
    assert word in benchmark.pedantic(bench, (command,), rounds=5)


@pytest.mark.parametrize("store", ["empty", "full"])
def test_quick(benchmark, tmp_path, store):
    run = ("run", "--cache", tmp_path / "store", "--out")
    if store == "full":
        bench(*run, tmp_path / "first")
    assert "Results:" in benchmark.pedantic(bench, (*run, tmp_path / "run"))


@pytest.mark.parametrize("lines", [100, 100_000])
def test_normalize(benchmark, wikipedia, lines):
    text = "\n".join(table_of(wikipedia, Size(lines // 10, 10, 25)).text)
    command = ("normalize", "--defenses", "homoglyph+spellcheck")
    assert len(benchmark.pedantic(bench, command, {"input": text}).splitlines()) == lines
