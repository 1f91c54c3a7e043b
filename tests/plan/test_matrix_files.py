import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import api
from bench.core.errors import InputError
from bench.matrices import built_in_matrices
from bench.plan.entrants import enter
from bench.plan.matrix import Matrix, load_matrix

GOOD = 'datasets = ["demo"]\nvictims = ["linear"]\nattacks = ["scrs"]\n'


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "mine.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.mark.parametrize("name", built_in_matrices())
def test_built_in_matrices_are_valid(name):
    assert all(entrants.attacks for entrants in enter(load_matrix(name, {})).values())


@pytest.mark.parametrize(
    "variant",
    [GOOD.encode("utf-8-sig"), GOOD.replace("\n", "\r\n"), GOOD.rstrip(), f"\n\n{GOOD}\n # é\n"],
)
def test_a_file_as_people_save_it_reads_the_same(saved, variant):
    assert load_matrix(saved(variant), {}) == load_matrix(saved(GOOD), {})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (GOOD.encode("utf-16"), "Save it as UTF-8"),
        (GOOD.replace('"', "“"), "not valid TOML.*line 1"),
        (GOOD + "# " + "x" * 1_000_000, "over the limit"),
        ('victims = ["linear"]', "datasets: this key is required"),
        (GOOD + "fold = 3", "fold: Unknown key 'fold'. Did you mean folds"),
        (GOOD + "folds = 1", "folds: .*greater than or equal to 2"),
        (GOOD + "folds = true", "folds: .*valid integer"),
        (GOOD + 'theta = "0.2"', "theta: .*valid number, not '0.2'"),
        (GOOD + "theta = 0,2", "not valid TOML.*line 4"),
        (GOOD + "folds =\u00a03", "not valid TOML.*line 4"),
        (GOOD + 'on_flag = "MARK"', "on_flag: .*'drop' or 'mark'"),
        (GOOD + "[reading]\nsample = 0", "reading.sample: .*greater than or equal to 1"),
        (GOOD + "theta = 10", "theta: .*less than or equal to 1"),
        (GOOD + "format = 2", "format: .*reads format 1"),
        (GOOD + "defenses = []", "defenses: .*at least 1"),
        (GOOD + 'defenses = ["style+topik"]', "Unknown defense 'topik'. Did you mean topic"),
        (GOOD + "[sweep]\nseeds = [1]", "sweep.seeds: .*Did you mean seed"),
        (GOOD + "[attack.scrs]\nesp = 1", "attack.scrs.*'esp'. Did you mean eps"),
        (GOOD + "[attack.scrs]\neps = -1", "attack.scrs.eps: .*greater than 0"),
        (GOOD + "[attack.srcs]\neps = 1", r"\[attack.srcs\].*Did you mean scrs"),
        (GOOD + "[sweep.attack.scrs]\neps = [1, 1]", "would be called"),
        (GOOD + '[attack.scrs]\naccesses = ["query"]', "attack.scrs.accesses: .*white"),
        (GOOD + 'accesses = ["query"]', "None of the attacks"),
        (GOOD + '[dataset.dmeo]\nvictims = ["ties"]', r"\[dataset.dmeo\].*Did you mean demo"),
        (GOOD + '[dataset.demo]\nvictim = ["ties"]', "dataset.demo.victim: .*Did you mean victims"),
        (GOOD + '[dataset.demo]\nvictims = ["tise"]', "Unknown victim 'tise'"),
    ],
    ids=lambda value: value[:30] if len(value) < 60 else "",
)
def test_a_bad_file_gets_its_key_and_the_reason(saved, content, complaint):
    with pytest.raises(InputError, match=complaint):
        api.plan(saved(content))


def test_an_option_replaces_the_sweep_of_its_key(saved):
    matrix = load_matrix(saved(GOOD + "[sweep]\nseed = [1, 2]\ntheta = [0.1, 0.2]"), {"seed": 7})
    assert (matrix.values_of("seed"), matrix.values_of("theta")) == ([7], [0.1, 0.2])


def test_an_attacks_table_can_narrow_its_accesses(saved):
    plan = api.plan(saved(GOOD + '[attack.scrs]\naccesses = ["black"]'))
    assert {each.cell.access for each in plan.cells} == {"black"}


def test_a_data_set_has_lists_of_its_own_until_an_option_replaces_them(saved, tmp_path):
    rows = [f"{number},post {number},{number % 2}" for number in range(40)]
    (table := tmp_path / "few.csv").write_text("\n".join(["account,text,label", *rows]))
    lists = f'[dataset."{table}"]\nvictims = ["ties"]\nattacks = ["random"]'
    matrix = saved(GOOD.replace('"demo"', f'"demo", "{table}"') + lists)

    def lineup(**options):
        return {each.cell[:4] for each in api.plan(matrix, **options).cells}

    demo = ("demo", "linear", "none", "scrs")
    assert lineup() == {demo, ("few", "ties", "none", "random")}
    assert lineup(victims="linear") == {demo, ("few", "linear", "none", "random")}
    assert lineup(datasets="demo") == {demo}


def test_full_has_every_essay_and_every_attack_that_edits():
    matrix = load_matrix("full", {})
    wikipedia, essays = enter(matrix).values()
    editing = {name for name, attack in wikipedia.attacks.items() if "edit" in attack.threats}
    assert (set(essays.attacks), list(essays.victims)) == (editing, ["linear", "bert"])
    assert (matrix.limit, matrix.folds, matrix.query_budget) == (None, 5, 500)


values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from(list(Matrix.model_fields)), values)
def test_any_value_is_taken_or_refused_by_name(key, value):
    table = {"datasets": ["demo"], "victims": ["linear"], "attacks": ["scrs"], key: value}
    try:
        matrix = load_matrix(table, {})
    except InputError as error:
        assert f"  {key}" in str(error)
    else:
        assert key in matrix.model_fields_set
