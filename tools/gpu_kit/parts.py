"""The kit's parts, and the three commands that group them."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gpu_kit import guest, suites, workloads
from gpu_kit.machine import Kit
from gpu_kit.steps import Outcome

Part = Callable[[Kit], Iterator[Outcome]]

PARTS: dict[str, Part] = {
    "device": functools.partial(suites.plain, suites.DEVICE_TESTS),
    "conformance": functools.partial(suites.plain, suites.CONFORMANCE_TESTS),
    "training": workloads.training,
    "guest": guest.tests,
    "sanitizer-probe": suites.probe,
    **{tool: functools.partial(suites.sanitized, tool) for tool in suites.SANITIZERS},
    **{name: functools.partial(workloads.benchmarks, name) for name in workloads.BENCHMARKS},
    "bench-cores": workloads.scaling,
}


@dataclass(frozen=True)
class Stage:
    """Parts that run side by side.

    `time_share` of the plan's time is kept for the stage. `job_shares` gives each part its share
    of --jobs, where 0 is for a part that runs one program at a time.
    """

    time_share: float
    job_shares: dict[str, float]


@dataclass(frozen=True)
class Plan:
    """Stages that run one after another, within one limit.

    One step of a part, such as a test, may take `step_share` of the part's time. `defaults` are
    environment variables, which the caller's own override.
    """

    stages: list[Stage]
    step_share: float
    defaults: dict[str, str] = field(default_factory=dict)


# A part that times anything has its stage to itself.
COMMANDS = {
    "check": Plan(
        [
            Stage(
                0.75,
                {
                    "sanitizer-probe": 0,
                    "device": 0.25,
                    "conformance": 0.75,
                    "training": 0,
                    "guest": 0,
                },
            ),
            Stage(0.25, {"bench-small": 0}),
        ],
        step_share=1 / 3,
        defaults={"STREWN_TEST_ONE_IN": "10"},
    ),
    "bench": Plan(
        [
            Stage(0.3, {"bench-steps": 0}),
            Stage(0.25, {"bench-backward": 0}),
            Stage(0.2, {"bench-forward": 0}),
            Stage(0.25, {"bench-cores": 0}),
        ],
        step_share=1 / 3,
    ),
    "sanitize": Plan(
        [Stage(1, dict.fromkeys(suites.SANITIZERS, 1 / len(suites.SANITIZERS)))], step_share=1 / 4
    ),
}


def alone(part: str) -> Plan:
    """A part that is asked for by name has all the time and all the jobs."""
    return Plan([Stage(1, {part: 1})], step_share=1)
