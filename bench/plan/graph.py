"""The steps behind each cell.

accounts -> training -> fit: victim, surrogate, guards, attack -> pipeline
         -> cases ------------------------------------------------^  -> craft -> judge, measure
"""

from collections.abc import Container, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from bench.core.accounts import Dataset, Threat
from bench.core.attack import Attack
from bench.core.cell import Cell
from bench.core.component import Component
from bench.core.registry import Spec, build, spec_of
from bench.core.steps import Step, Tree
from bench.core.topics import Topics
from bench.plan.builder import Builder
from bench.plan.entrants import Entrants, Stack
from bench.plan.matrix import Matrix
from bench.trial.cases import cut_cases
from bench.trial.naturalness import Naturalness

_SURROGATE = Spec(target="bench.victims.surrogate:Surrogate", settings={})
_RECORDS = "columns:unpack"


class FoldSteps(NamedTuple):
    """Each gives some columns of one cell's records in one fold."""

    clean: Step
    crafted: Step
    judged: Step
    quality: Step
    agreement: Step | None


class FoldGraph:
    """The steps of one data set, seed and fold."""

    def __init__(
        self,
        builder: Builder,
        matrix: Matrix,
        entrants: Entrants,
        dataset: Dataset,
        accounts: Step,
        threat: Threat,
        seed: int,
        fold: int,
    ) -> None:
        self._builder, self._matrix, self._entrants = builder, matrix, entrants
        self._accounts = dataset.accounts
        self._place = f"{dataset.name}, seed {seed}, fold {fold + 1}"
        like_attacked = dataset.accounts[fold :: matrix.folds][: matrix.limit]
        edited = sum(len(account.posts[-1].text) for account in like_attacked if threat == "edit")
        self._load: dict[str, Any] = {"group": dataset.name, "edited": edited}
        self._component_params = {
            "device": builder.device,
            "label_names": list(dataset.label_names),
            "positive_label": matrix.reading.positive,
        }
        cut = {"folds": matrix.folds, "fold": fold, "threat": threat, "seed": seed}
        self._training = self._step(
            "split", "training accounts", "cases:cut_training", {"split": cut},
            {"accounts": accounts}, open="cases:open_training",
        )  # fmt: skip
        chosen = {"split": cut, "limit": matrix.limit, "closed": "closed" in dataset.provenance}
        self._cases = self._step(
            "split", "test accounts", "cases:cut_cases", chosen,
            {"accounts": accounts}, open="cases:open_cases",
        )  # fmt: skip
        # Thousands of cells ask for the same few steps.
        for method in ("_victim", "_surrogate", "_screen", "_pipeline", "_attack", "_clean"):
            setattr(self, method, cache(getattr(self, method)))
        topics = self._fit("topics", Topics())
        self._naturalness = self._fit("naturalness", Naturalness())
        self._yardsticks = self._loaded(
            "references",
            "quality:open_yardsticks",
            cases=self._cases,
            training=self._training,
            topics=topics,
        )
        self._measures = {"yardsticks": self._yardsticks, "naturalness": self._naturalness}
        for encoder in entrants.measures if threat == "edit" else ():
            self._measures["meanings"] = self._loaded(
                "meanings",
                "meaning:open_originals",
                cases=self._cases,
                encoder=self._fit("sentence encoder", encoder),
            )

    def steps_of(self, cell: Cell) -> FoldSteps:
        stack = self._entrants.defenses[cell.defense]
        victim = self._victim(cell.victim, stack.hardenings)
        pipeline = self._pipeline(victim, self._screen(stack.guards, cell.fpr_target))
        clean = self._clean(pipeline, cell.posts_added)
        crafted = self._craft(cell)
        label = f"{cell.attack} ({cell.access}, {cell.mode}) on {cell.victim}, {cell.defense}"
        inputs = {"cases": self._cases, "pipeline": pipeline, "clean": clean, "crafted": crafted}
        judged = self._step("judge", label, "judging:judge", {}, inputs, open=_RECORDS)
        inputs = self._measures | {"crafted": crafted}
        quality = self._step("measure", label, "quality:measure", {}, inputs, open=_RECORDS)
        agreement = self._agreement(cell) if cell.access == "black" else None
        return FoldSteps(clean, crafted, judged, quality, agreement)

    def tests_any(self, names: Container[str]) -> bool:
        return any(account.id in names for account in cut_cases(self._cases.params, self._accounts))

    def replay(self, cell: Cell, texts: Mapping[str, Sequence[str]]) -> Step:
        judged = self.steps_of(cell).judged
        inputs = {name: step for name, step in judged.inputs.items() if name != "crafted"}
        return self._step("judge", "replay", "judging:replay", {"texts": texts}, inputs)

    def _known_defense(self, cell: Cell) -> Stack:
        return self._entrants.defenses[cell.defense] if cell.mode == "aware" else Stack()

    def _opponent(self, cell: Cell, stack: Stack) -> tuple[Step | None, Step]:
        """The model and the screen that the attack is made against."""
        screen = self._screen(stack.guards, cell.fpr_target if stack.detects else None)
        if cell.access == "none":
            return None, screen
        victim = self._victim(cell.victim, stack.hardenings)
        return self._surrogate(victim) if cell.access == "black" else victim, screen

    def _craft(self, cell: Cell) -> Step:
        attack, known = self._entrants.attacks[cell.attack], self._known_defense(cell)
        # With no defense to know of, a query attack's two modes are the same work.
        aware = cell.mode == "aware" and (cell.access != "query" or known != Stack())
        tuned_on = self._opponent(cell, known if attack.tune_aware else Stack())
        params = {
            "component": spec_of(attack),
            "access": cell.access,
            "aware": aware,
            "posts": cell.posts_added or 1,
            "query_budget": cell.query_budget if cell.access == "query" else None,
            "budget": {
                "threat": cell.threat,
                "post_length": self._matrix.post_length,
                "theta": cell.theta,
            },
        }
        inputs = {
            "cases": self._cases,
            "attack": self._attack(
                cell.attack, *((cell.access, *tuned_on) if attack.tunes else ())
            ),
            "pipeline": self._pipeline(*self._opponent(cell, known)),
        }
        against = f"{cell.victim}, {cell.defense}" if aware else cell.victim
        return self._step(
            "search" if cell.access == "query" else "craft",
            f"{cell.attack} ({cell.access}, {cell.mode}) on {against}",
            "crafting:craft", params, inputs, open=_RECORDS,
        )  # fmt: skip

    def _attack(
        self,
        name: str,
        access: str | None = None,
        model: Step | None = None,
        screen: Step | None = None,
    ) -> Step:
        attack = _without_craft_settings(self._entrants.attacks[name])
        if screen is None:
            return self._fit(name, attack)
        opponent = {"screen": screen} | ({"model": model} if model else {})
        label = f"{name} ({access})" + "".join(f", {_name(step)}" for step in opponent.values())
        return self._fit(label, attack, "tune", {"access": access}, opponent)

    def _victim(self, name: str, hardenings: Sequence[Component]) -> Step:
        params = {"hardenings": [spec_of(hardening) for hardening in hardenings]}
        label = " ".join([name, *(type(hardening).__name__ for hardening in hardenings)])
        return self._fit(label, self._entrants.victims[name], "fit", params, also=hardenings)

    def _surrogate(self, victim: Step) -> Step:
        label = f"surrogate of {_name(victim)}"
        return self._fit(label, build(_SURROGATE), "imitate", {}, {"victim": victim})

    def _screen(self, guards: Sequence[Component], fpr_target: float | None) -> Step:
        parts = self._parts(guards)
        params = {
            "fpr_target": fpr_target,
            "marks_account": fpr_target is not None and self._matrix.on_flag == "mark",
        }
        label = "+".join(map(_name, parts.values())) or "no screen"
        return self._step(
            "calibrate", label, "fitting:calibrate", params,
            {"training": self._training, **parts}, open="fitting:open_screen", open_inputs=parts,
        )  # fmt: skip

    def _pipeline(self, model: Step | None, screen: Step) -> Step:
        inputs = {"cases": self._cases, "screen": screen}
        inputs["reviews"] = self._loaded("histories", "pipelines:open_reviews", **inputs)
        inputs |= {"model": model} if model else {}
        return self._loaded("pipeline", "pipelines:open_pipeline", **inputs)

    def _clean(self, pipeline: Step, posts_added: int | None) -> Step:
        return self._step(
            "observe", "clean accounts", "clean:observe", {"posts_added": posts_added},
            {"cases": self._cases, "pipeline": pipeline}, open=_RECORDS,
        )  # fmt: skip

    def _agreement(self, cell: Cell) -> Step:
        victim = self._victim(cell.victim, self._known_defense(cell).hardenings)
        unguarded = self._screen((), None)
        inputs = {
            "cases": self._cases,
            "victim": self._pipeline(victim, unguarded),
            "surrogate": self._pipeline(self._surrogate(victim), unguarded),
        }
        return self._step(
            "judge", "surrogate", "clean:compare_surrogate", {}, inputs, open=_RECORDS
        )

    def _fit(
        self,
        label: str,
        component: Component,
        kind: str = "fit",
        params: Mapping[str, Tree] | None = None,
        inputs: Mapping[str, Step] | None = None,
        also: Sequence[Component] = (),
    ) -> Step:
        parts = self._parts(component.needs())
        learns = kind != "fit" or type(component).fit is not Component.fit
        return self._step(
            kind if learns else "load",
            label,
            "imitation:imitate" if kind == "imitate" else f"fitting:{kind}",
            {"component": spec_of(component), **self._component_params, **(params or {})},
            {"training": self._training, **parts, **(inputs or {})},
            open="fitting:load",
            open_inputs=parts,
            components=[component, *also],
        )

    def _parts(self, components: Sequence[Component]) -> dict[str, Step]:
        return {
            f"part{number}": self._fit(type(component).__name__.lower(), component)
            for number, component in enumerate(components)
        }

    def _loaded(self, label: str, open: str, **inputs: Step) -> Step:
        """A step that stores nothing: `open` builds its object from the inputs."""
        return self._step(
            "load", label, "pipelines:nothing", {}, inputs, open=open, open_inputs=inputs
        )

    def _step(self, kind: str, label: str, *arguments: Any, **options: Any) -> Step:
        return self._builder.step(
            kind, f"{label}: {self._place}", *arguments, **options | self._load
        )


def _name(step: Step) -> str:
    """Its label without the fold."""
    return step.label.rpartition(": ")[0]


def _without_craft_settings(attack: Attack) -> Attack:
    spec = spec_of(attack)
    ignored = {*attack.craft_settings, "tune_aware"}
    settings = {name: value for name, value in spec["settings"].items() if name not in ignored}
    return build(Spec(target=spec["target"], settings=settings))
