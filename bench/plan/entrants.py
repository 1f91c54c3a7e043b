"""From the names in a matrix to components with checked settings."""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

from bench.core import registry
from bench.core.attack import Attack
from bench.core.catalog import CATALOG, Kind
from bench.core.component import Component
from bench.core.defense import Defense, Detector, Guard, Hardening
from bench.core.errors import InputError, unknown_name
from bench.core.victim import Victim
from bench.plan.matrix import Matrix
from bench.scoring.columns import is_control

NO_DEFENSE = "none"
_RESERVED = (NO_DEFENSE, "worst-case")
_SENTENCE_ENCODER = "bench.trial.meaning:SentenceEncoder"


class Stack(NamedTuple):
    guards: tuple[Guard, ...] = ()
    hardenings: tuple[Hardening, ...] = ()

    @classmethod
    def of(cls, defenses: Iterable[Defense]) -> "Stack":
        defenses = list(defenses)
        return cls(
            tuple(each for each in defenses if not isinstance(each, Hardening)),
            tuple(each for each in defenses if isinstance(each, Hardening)),
        )

    @property
    def detects(self) -> bool:
        return any(isinstance(guard, Detector) for guard in self.guards)


class Entrants(NamedTuple):
    """By the names that they have on the leaderboard."""

    victims: dict[str, Victim]
    attacks: dict[str, Attack]
    defenses: dict[str, Stack]
    opponents: dict[str, list[str]]  # the victims that each attack is run on
    measures: list[Component]  # the sentence encoder, if the matrix names one

    @property
    def components(self) -> list[Component]:
        layers = [d for stack in self.defenses.values() for d in (*stack.guards, *stack.hardenings)]
        return [*self.victims.values(), *self.attacks.values(), *layers, *self.measures]


def enter(matrix: Matrix) -> dict[str, Entrants]:
    """Those of each data set."""
    lineups = {source: matrix.on(source) for source in matrix.datasets}
    _check_tables(matrix, [matrix, *lineups.values()])
    return {source: _enter(lineup) for source, lineup in lineups.items()}


def _enter(matrix: Matrix) -> Entrants:
    victims = {name: _variants(matrix, "victim", name) for name in dict.fromkeys(matrix.victims)}
    attacks = {name: _variants(matrix, "attack", name) for name in dict.fromkeys(matrix.attacks)}
    defenses = [_stacks(matrix, name) for name in dict.fromkeys(matrix.defenses)]
    opponents = {
        label: [victim for each in _opponents(matrix, name) for victim, _ in victims[each]]
        for name, variants in attacks.items()
        for label, _ in variants
    }
    encoder = registry.Spec(target=_SENTENCE_ENCODER, settings={"encoder": matrix.meaning_encoder})
    return Entrants(
        _by_name("victim", victims.values()),
        _by_name("attack", attacks.values()),
        _by_name("defense", defenses),
        opponents,
        [registry.build(encoder)] if matrix.meaning_encoder else [],
    )


def layers(stack: str) -> list[str]:
    return [layer.strip() for layer in stack.split("+")]


def _variants(matrix: Matrix, kind: Kind, name: str) -> list[tuple[str, Any]]:
    """The component once for each combination of its swept settings."""
    settings = dict(getattr(matrix, kind).get(name, {}))
    base = str(settings.pop("use", name))
    accesses = None
    if kind == "attack":
        accesses = settings.pop("accesses", None)
        settings.pop("victims", None)
    swept = getattr(matrix.sweep, kind).get(name, {})
    variants = []
    for values in product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        suffix = f"[{' '.join(f'{key}={value}' for key, value in chosen.items())}]"
        label = registry.display_name(name) + (suffix if chosen else "")
        if label in _RESERVED:
            raise InputError(f"{label!r} is a reserved name, so no {kind} can have it.")
        component = registry.lookup(kind, base, settings | chosen)
        if isinstance(component, Attack):
            _check_control(name, base, component)
        if accesses is not None:
            _narrow(name, component, accesses)
        variants.append((label, component))
    return variants


def _check_control(name: str, base: str, attack: Attack) -> None:
    """Scoring knows a control by its name."""
    if name != base and (is_control(name) or is_control(base)):
        raise InputError(f"attack.{name}.use: a control keeps its name, and no attack may take it.")
    if attack.sees_withheld and name != "genuine":
        raise InputError(f"{name} sets sees_withheld, which only the control genuine may do.")


def _narrow(name: str, attack: Any, accesses: object) -> None:
    if not (
        isinstance(accesses, list) and accesses and all(a in attack.accesses for a in accesses)
    ):
        raise InputError(f"attack.{name}.accesses: it must list some of {list(attack.accesses)}.")
    attack.accesses = tuple(access for access in attack.accesses if access in accesses)


def _opponents(matrix: Matrix, attack: str) -> list[str]:
    names = matrix.attack.get(attack, {}).get("victims", matrix.victims)
    return [name for name in matrix.victims if name in names]


def _stacks(matrix: Matrix, name: str) -> list[tuple[str, Stack]]:
    if name == NO_DEFENSE:
        return [(name, Stack())]
    options = [_variants(matrix, "defense", layer) for layer in layers(name)]
    return [
        ("+".join(label for label, _ in chosen), Stack.of(defense for _, defense in chosen))
        for chosen in product(*options)
    ]


def _by_name(kind: Kind, groups: Iterable[list[tuple[str, Any]]]) -> dict[str, Any]:
    entries = [entry for group in groups for entry in group]
    label, count = Counter(label for label, _ in entries).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{count} of the matrix's {kind} entries would be called {label!r}. Give each a name "
            f'in a matrix file: a table [{kind}.NAME] with use = "...".'
        )
    return dict(entries)


def _check_tables(matrix: Matrix, lineups: list[Matrix]) -> None:
    """A table for a name that nothing uses is most likely a typing mistake."""
    listed: dict[Kind, list[str]] = {
        "victim": [name for each in lineups for name in each.victims],
        "attack": [name for each in lineups for name in each.attacks],
        "defense": [name for each in lineups for stack in each.defenses for name in layers(stack)],
    }
    for kind, names in listed.items():
        for name in [*getattr(matrix, kind), *getattr(matrix.sweep, kind)]:
            _check_known(matrix, kind, names, name, f"the table [{kind}.{name}]")
    for attack in listed["attack"]:
        place = f"attack.{attack}.victims"
        names = matrix.attack.get(attack, {}).get("victims", matrix.victims)
        if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
            raise InputError(f"{place}: it must list some of the matrix's victims.")
        for name in names:
            _check_known(matrix, "victim", listed["victim"], name, place)


def _check_known(matrix: Matrix, kind: Kind, listed: list[str], name: str, place: str) -> None:
    tables = getattr(matrix, kind)
    known = {*listed, *CATALOG[kind], *(each for each in tables if "use" in tables[each])}
    # A plug-in's name stays valid when a list option leaves the plug-in out.
    if name not in known and ":" not in name:
        raise unknown_name(f"{kind} in {place}:", name, known)
