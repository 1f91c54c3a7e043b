"""Entries, and the site over them."""

import re
import shutil

import numpy as np
import pytest

from bench.report.manifest import read_manifest
from bench.report.privacy import public_name
from bench.report.publish import publish
from bench.report.verify import verify
from tests.report.helpers import command, contents, reseal
from tests.scoring.made_up import CLEAN, N, forum, made, small_matrix, unfinished, write

BUILT_IN = {"victim": "linear", "attack": "scrs", "mode": "aware"}


def rankings(site):
    """Each table's heading, and the rank, defense and entry of its rows."""
    parts = (site / "leaderboard.md").read_text("utf-8").split("\n## ")[1:]
    row = re.compile(r"^\| ([\d–]+) \| (\S+) .* (\S+) \|$", re.MULTILINE)
    return [
        (part.partition("\n")[0], [" ".join(each) for each in row.findall(part)]) for part in parts
    ]


def submit(tmp_path, name, flips, fields=None, **options):
    fields = BUILT_IN | (fields or {})
    cells = [made(range(100), **fields), made(range(flips), defense=f"{name}s", **fields)]
    return publish(write(tmp_path / name, *cells, **options).folder, tmp_path / "site", name).entry


def test_an_entry_has_the_runs_tables_and_no_texts(run, site):
    entry = site / "entry"
    for name in ("leaderboard.csv", "defenses.csv"):
        assert (entry / name).read_bytes() == (run / name).read_bytes()
    examples = verify(entry).results.examples
    assert examples[["texts", "defended_texts", "stop"]].isna().all(axis=None)
    assert set(examples["account"]) == {str(number + 1) for number in range(N)}
    assert command("verify", site)[0] == 0


def test_publishing_twice_changes_nothing(run, tmp_path):
    site = tmp_path / "new"
    assert command("publish", run, "--to", site)[0] == 0
    before = contents(site), [path.stat().st_mtime_ns for path in site.rglob("*")]
    again = write(tmp_path / "again", *small_matrix(), steps=[{"kind": "fit", "seconds": 1.0}])
    for folder in (run, again.folder):
        status, output = command("publish", folder, "--to", site)
        assert (status, "already holds" in output) == (0, True)
    assert (contents(site), [path.stat().st_mtime_ns for path in site.rglob("*")]) == before
    assert (command("report", site)[0], contents(site)) == (0, before[0])


def test_an_entry_is_replaced_only_on_request(site, tmp_path):
    other = write(tmp_path / "other", *small_matrix(undefended_flips=120)).folder
    before, arguments = contents(site), ("publish", other, "--to", site, "--name", "entry")
    status, output = command(*arguments)
    assert (status, "--replace" in output, contents(site)) == (2, True, before)
    assert command(*arguments, "--replace")[0] == 0
    assert contents(site)["entry/defenses.csv"] == (other / "defenses.csv").read_bytes()
    assert (contents(site).keys(), command("verify", site)[0]) == (before.keys(), 0)


def test_what_cannot_be_published_changes_nothing(run, site, tmp_path):
    false = write(tmp_path / "false", made([0], certified=np.ones((N, 1), dtype=bool))).folder
    changed = shutil.copytree(run, tmp_path / "changed")
    (changed / "defenses.csv").write_text("rank\n1\n")
    (tmp_path / "blog").mkdir()
    (tmp_path / "blog" / "index.html").write_text("my own page")
    before = contents(tmp_path)
    for expected, complaint, *arguments in (
        (1, "certified decision", false, "--to", site),
        (1, "does not verify", changed, "--to", site),
        (2, "lower-case letters", run, "--to", site, "--name", "../up"),
        (2, "would be overwritten", run, "--to", tmp_path / "blog"),
        (2, "cannot hold entries", run, "--to", run),
        (2, "an entry already", site / "entry", "--to", tmp_path / "new"),
    ):
        status, output = command("publish", *arguments)
        assert (status, complaint in output) == (expected, True), output
    assert contents(tmp_path) == before


def test_comparable_runs_share_a_ranking(tmp_path):
    submit(tmp_path, "ann", 60)
    submit(tmp_path, "bo", 10)
    ((_, rows),) = rankings(tmp_path / "site")
    assert rows == ["1 bos bo", "2 anns ann", "3 none ann", "3 none bo"]


@pytest.mark.parametrize(
    "difference",
    [
        {"dataset": forum(text="other posts")},
        {"fields": {"fold": np.arange(N) % 5}},
        {"fields": {"attack": "hotflip"}},
        {"fields": {"query_budget": 5}},
        {"matrix": {"post_length": 5}},
        {"matrix": {"attack": {"scrs": {"eps": 0.0}}}},
        {"matrix": {"victim": {"linear": {"use": "mine.py:Model"}}}},
    ],
    ids=["data", "folds", "attacks", "budget", "length", "setting", "victim"],
)
def test_other_runs_do_not(tmp_path, difference):
    submit(tmp_path, "ann", 60)
    submit(tmp_path, "bo", 10, **difference)
    assert len(rankings(tmp_path / "site")) == 2


@pytest.mark.parametrize("own", [{"victim": "model.py:score"}, {"attack": "mine.py:Attack"}])
def test_nothing_shows_that_two_plug_ins_of_one_name_are_the_same(tmp_path, own):
    submit(tmp_path, "ann", 60, own)
    submit(tmp_path, "bo", 10, own)
    assert len(rankings(tmp_path / "site")) == 2


def test_limited_and_synthetic_runs_are_marked_and_come_last(tmp_path):
    few = {"labels": np.arange(150)[:, None] % 2, "score_clean": CLEAN[:150]}
    submit(tmp_path, "a", 10, few)
    submit(tmp_path, "b", 10, dataset=forum(text="made up", synthetic=True))
    submit(tmp_path, "c", 10)
    endings = [title.partition("seed 0")[2] for title, _ in rankings(tmp_path / "site")]
    assert endings == [")", "; limited run)", "; synthetic data)"]


def test_a_data_set_that_was_not_at_hand_keeps_its_reason(tmp_path):
    reason = "Ask its authors (Rayana and Akoglu 2015); docs/data.md lists the files."
    run = write(tmp_path / "run", made(), unfinished("not_applicable", reason, dataset="yelp"))
    entry = publish(run.folder, tmp_path / "site").entry
    assert reason in (entry / "leaderboard.csv").read_text()
    assert len(rankings(entry.parent)) == 1
    assert command("report", entry)[1].count(reason) == 1
    assert (entry / "report.html").read_text("utf-8").count(f"Not run: net on yelp. {reason}") == 1


def test_a_built_in_attack_keeps_its_choices_and_its_curves(tmp_path):
    name, sweep = "scrs[ranking=first-order]", {"attack": {"scrs": {"ranking": ["first-order"]}}}
    notes = {f"{name} (white), http://host/model: forum, fold 1": {"loss": [2.0, 1.0]}}
    fields = {"attack": name, "victim": "http://host/model"}
    entry = submit(tmp_path, "ann", 10, fields, matrix={"sweep": sweep}, notes=notes)
    assert read_manifest(entry)["matrix"]["attacks"] == [name]
    assert f"<summary>{name} (white), remote: forum" in (entry / "report.html").read_text("utf-8")


def test_a_plug_in_named_like_a_built_in_attack_keeps_its_notes_private(tmp_path):
    name, notes = "scrs (2).py:Mine", {"scrs (2).py:Mine (white), linear": {"seen": "SECRET"}}
    entry = submit(tmp_path, "ann", 10, {"attack": name}, matrix={"attacks": [name]}, notes=notes)
    assert not any(b"SECRET" in content for content in contents(entry).values())


def test_rounding_the_records_moves_no_decision_and_no_flag(tmp_path):
    edges = [0.5, np.nextafter(0.5, 0), 0.2, 0.2 + 1e-9, 0.2004, 0.8, 0.809, np.nan]
    attacked = np.random.default_rng(0).choice(edges, (N, 1))
    cells = [made(score_attacked=attacked, defense=name) for name in ("none", "other")]
    cells += [made(score_attacked=attacked + 1e-3, attack="copycat", access="none")]
    run = write(tmp_path / "run", *cells)
    entry = publish(run.folder, tmp_path / "site").entry
    assert (entry / "leaderboard.csv").read_bytes() == (run.folder / "leaderboard.csv").read_bytes()
    assert verify(entry).problems == []


def test_every_key_of_a_matrix_is_published_or_known_to_be_private(hostile, hostile_site):
    """A new key that changes results must not let unlike runs share a ranking unnoticed."""
    (entry,) = hostile_site.glob("*/manifest.json")
    own, public = (read_manifest(folder)["matrix"] for folder in (hostile.run, entry.parent))
    # `dataset` only chooses cells, and each cell is published under its own names.
    assert own.keys() - public.keys() == {"dataset", "description", "reading", "step_timeout"}


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/home/ann/model.py:Score", "model.py:Score"),
        ("C:\\Users\\ann\\posts", "posts"),
        ("https://api.example.org/v1", "remote"),
        ("hf:org/model", "hf:org/model"),
        ("homoglyph+style[n=3]", "homoglyph+style[n=3]"),
    ],
)
def test_a_public_name_has_no_place_in_it(name, public):
    assert public_name(name) == public


def edit_page(site, run):
    page = site / "entry" / "report.html"
    page.write_bytes(page.read_bytes().replace(b"77.0%", b"97.0%"))
    reseal(site / "entry")


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (edit_page, "report.html is not what the records give"),
        (lambda site, run: (site / "leaderboard.md").write_text("| 1 |"), "leaderboard.md is not"),
        (lambda site, run: (site / "index.html").unlink(), "index.html is not"),
        (lambda site, run: (site / "entry/manifest.json").unlink(), "no manifest.json"),
        (lambda site, run: (site / "entry/posts.txt").touch(), "not a file of this entry"),
        (lambda site, run: (site / "entry/.page.html").touch(), "not a file of this entry"),
        (lambda site, run: (site / "page.html").touch(), "neither an entry nor"),
        (lambda site, run: shutil.copytree(run, site / "raw"), "a run's own folder"),
        (lambda site, run: shutil.copytree(site / "entry", site / "copy"), "index.html is not"),
        (lambda site, run: reseal(site / "entry", matrix={}), "cannot be shown"),
    ],
)
def test_verify_of_a_site_finds_what_was_not_published(site, run, spoil, complaint):
    spoil(site, run)
    status, output = command("verify", site)
    assert (status, complaint in output) == (1, True), output


def test_report_rebuilds_the_pages_of_a_site(site, run):
    before = contents(site)
    edit_page(site, run)
    (site / "index.html").unlink()
    assert (command("report", site)[0], contents(site)) == (0, before)
