"""What a case is, the passes that it runs in, and what it measures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT = "default"
ONE_THREAD = "one-thread"
NO_FAULTS = "no-faults"
# The width sweep's two.
BEST_SIMD = "best-simd"
AVX2 = "avx2"
PASSES = (DEFAULT, ONE_THREAD, NO_FAULTS, BEST_SIMD, AVX2)
# Each case runs in one of these.
FIRST_PASSES = (DEFAULT, BEST_SIMD)

NEVER_SLOWER = 0.95


@dataclass(frozen=True)
class Settings:
    """How one process runs its cases."""

    build: Path
    data: Path
    rounds: int
    alone: bool
    pass_name: str = DEFAULT
    device: str = "cpu"
    # A device's cases at tiny sizes, with the peers on the CPU.
    rehearsal: bool = False

    @property
    def native_module(self) -> Path:
        """What benchmarks/native builds to."""
        return self.build / "benchmarks" / "libstrewn-bench.so"


class UnavailableError(Exception):
    """A case's data or peer is not installed, so that the case is skipped."""


@dataclass(frozen=True)
class Check:
    """A figure beside a case's time, with the bounds that it should keep, if it has any."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def bounded(self) -> bool:
        """Whether this is a target, and not only a figure."""
        return self.at_most is not None or self.at_least is not None

    @property
    def met(self) -> bool:
        """Whether the value keeps its bounds."""
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


@dataclass
class Measurement:
    """One case in one pass. `peers` maps each formulation that was tried to its seconds."""

    seconds: float | None = None
    from_c: bool = False
    fewest_bytes: int | None = None
    copy_share: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    # The time of Strewn's other spellings, and of other ids, over that of the case's own call.
    variants: list[Check] = field(default_factory=list)
    error: str | None = None
    skipped: str | None = None

    @property
    def fastest_peer(self) -> str | None:
        """The name of the formulation to beat."""
        return min(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        """How many times faster Strewn is than the fastest peer."""
        if self.seconds is None or not self.peers:
            return None
        return min(self.peers.values()) / self.seconds


@dataclass(frozen=True)
class Mean:
    """The geometric mean of several cases' ratios, and its target if it has one."""

    name: str
    goal: float | None


@dataclass(frozen=True)
class Case:
    """One row of the tables. `goal` is the ratio to reach on all cores, if there is one."""

    group: str
    name: str
    run: Callable[[Settings], Measurement]
    goal: float | None = NEVER_SLOWER
    mean: Mean | None = None
    passes: tuple[str, ...] = (DEFAULT, ONE_THREAD, NO_FAULTS)
    no_faults_goal: float | None = None
    # Targets for the time itself, or for the share of the copy rate.
    limits: tuple[Callable[[Measurement], list[Check]], ...] = ()

    @property
    def key(self) -> str:
        """The full name, which filters match and results are stored under."""
        return f"{self.group}: {self.name}"


@dataclass
class Pass:
    """The measurements of one pass, by their cases' keys."""

    name: str
    threads: int
    # Bytes read and written in a second by a streaming copy on those threads.
    copy_rate: float
    measurements: dict[str, Measurement] = field(default_factory=dict)


Results = dict[str, Pass]
