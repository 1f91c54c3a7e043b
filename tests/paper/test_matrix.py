from collections import Counter

import pytest

from bench import api
from bench.core.errors import InputError
from bench.plan.entrants import enter

TASKS = ("style", "attack", "context", "recent")
SMALL = {"datasets": ["demo"], "victims": ["hrnn", "linear"], "attacks": ["copycat", "genuine"]}


@pytest.fixture(scope="module")
def plan():
    return api.plan("petgen-paper", datasets=["demo"], folds=2)


def test_all_generators_share_one_likelihood_training_a_fold(plan):
    labels = [step.label for step in plan.steps.values() if step.label.startswith("writer")]
    assert labels == ["writer: demo, seed 0, fold 1", "writer: demo, seed 0, fold 2"]


def test_choosing_among_samples_and_the_default_k_need_no_tuning_of_their_own(plan):
    tunings = {
        (each.cell.attack, each.cell.victim, each.cell.access): fold.crafted.inputs["attack"].key
        for each in plan.cells
        for fold in each.folds[:1]
    }
    for name in ("petgen", "malcom", "likelihood-only"):
        assert tunings[f"{name}-best-of-8", "ties", "white"] == tunings[name, "ties", "white"]
    assert tunings["petgen-best-of-8", "hrnn", "black"] == tunings["petgen", "hrnn", "black"]
    sharing = Counter(key for (name, *_), key in tunings.items() if name.startswith("petgen-k"))
    assert len(sharing) == 10
    assert (
        tunings["petgen-k[recent_posts=3]", "hrnn", "white"] == tunings["petgen", "hrnn", "white"]
    )


@pytest.mark.parametrize(
    ("name", "attention", "tasks"),
    [
        ("base-generator", False, ()),
        *((f"with-{task}", False, (task,)) for task in TASKS),
        ("likelihood-only", True, ()),
        ("likelihood-only-best-of-8", True, ()),
        ("petgen", True, TASKS),
    ],
)
def test_an_ablation_has_just_the_parts_of_its_row(plan, name, attention, tasks):
    attack = next(iter(enter(plan.matrix).values())).attacks[name]
    assert attack.attention == attention
    assert tuple(task for task in TASKS if getattr(attack, f"{task}_weight")) == tasks


def test_without_yelp_files_its_cells_say_how_to_get_them(monkeypatch, tmp_path):
    monkeypatch.setenv("BENCH_DATA_DIR", str(tmp_path))
    plan = api.plan("petgen-paper", datasets=["yelp"])
    assert plan.cells
    assert all("BENCH_DATA_DIR" in cell.objection for cell in plan.cells)
    assert not plan.steps


def pairs_of(victims, matrix=SMALL, **overrides):
    plan = api.plan(matrix | {"attack": {"copycat": {"victims": victims}}}, **overrides)
    return {(each.cell.attack, each.cell.victim) for each in plan.cells}


def test_an_attacks_table_can_narrow_its_victims():
    assert pairs_of(["linear"]) == {
        ("copycat", "linear"),
        ("genuine", "hrnn"),
        ("genuine", "linear"),
    }


def test_an_option_may_leave_out_the_only_victim_of_an_attack():
    assert pairs_of(["hrnn"], SMALL | {"victims": ["linear"]}) == {("genuine", "linear")}
    with pytest.raises(InputError, match=r"None of the attacks runs on one of the victims \['lin"):
        pairs_of(["hrnn"], SMALL | {"victims": ["linear"]}, attacks=["copycat"])


@pytest.mark.parametrize(
    ("victims", "complaint"),
    [(["hrn"], "Did you mean hrnn"), ("hrnn", "must list"), ([], "must list"), ([1], "must list")],
)
def test_a_bad_list_of_victims_gets_its_key(victims, complaint):
    with pytest.raises(InputError, match=f"attack.copycat.victims.*{complaint}"):
        pairs_of(victims)
