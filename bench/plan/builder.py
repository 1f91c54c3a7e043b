"""Makes steps. Equal steps are one step, which is how cells share their work."""

from collections.abc import Mapping, Sequence

from bench.core.component import Component
from bench.core.registry import Spec, spec_of
from bench.core.steps import Step, Tree
from bench.plan.keys import code_digest, component_digest, content_key, library_versions

# Rough times for 10,000 posts. The engine corrects them as steps finish.
_SECONDS = {"fit": 5.0, "imitate": 4.0, "tune": 8.0, "search": 6.0, "craft": 0.5, "observe": 0.7}
_LEAST_SECONDS = 0.05
# What is added for each million characters that are edited.
_SECONDS_TO_EDIT = {"search": 90.0, "craft": 35.0, "observe": 10.0, "judge": 3.0, "measure": 2.0}
_GPU_SHARE = 0.25


class Builder:
    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self.steps: dict[str, Step] = {}
        self._digests: dict[str, str] = {}

    def given(self, label: str, digest: str, value: Tree, open: str) -> Step:
        open = f"bench.trial.{open}"
        key = content_key(digest, _code_of(open))
        step = Step(key, "data", label, None, open=open, given=value, seconds=_LEAST_SECONDS)
        return self.steps.setdefault(key, step)

    def step(
        self,
        kind: str,
        label: str,
        run: str,
        params: Mapping[str, Tree],
        inputs: Mapping[str, Step],
        *,
        open: str | None = None,
        open_inputs: Sequence[str] = (),
        components: Sequence[Component] = (),
        group: str = "",
        edited: int = 0,
    ) -> Step:
        """`run` and `open` name functions of `bench.trial`, as "module:function".

        `edited` counts the characters that the fold's attacks may change.
        """
        run, open = f"bench.trial.{run}", open and f"bench.trial.{open}"
        key = content_key(
            [run, _code_of(run), open, open and _code_of(open)],
            params,
            {name: step.key for name, step in inputs.items()},
            [self._digest(component) for component in components],
            [self.device, self.threads, library_versions()],
        )
        if key not in self.steps:
            self.steps[key] = Step(
                key=key,
                kind=kind,
                label=label,
                run=run,
                params=params,
                inputs=inputs,
                open=open,
                open_inputs=tuple(open_inputs),
                seconds=_SECONDS.get(kind, _LEAST_SECONDS)
                + _SECONDS_TO_EDIT.get(kind, 0) * edited / 1e6,
                group=" ".join([group, *(type(each).__name__ for each in components)]),
                cpus=self.threads,
                gpu_share=_GPU_SHARE if self.device == "cuda" else 0.0,
            )
        return self.steps[key]

    def _digest(self, component: Component) -> str:
        """Once a run, since it may read a model's files, or be fresh for each call."""
        spec: Spec = spec_of(component)
        identity = content_key(spec)
        if identity not in self._digests:
            self._digests[identity] = component_digest(component)
        return self._digests[identity]


def _code_of(function: str) -> str:
    return code_digest(function.partition(":")[0])
