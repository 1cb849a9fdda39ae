"""Runs a plan's parts, so that a failure or a hang in one costs no other."""

import dataclasses
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from gpu_kit import steps
from gpu_kit.logs import Summary
from gpu_kit.machine import Options, UnavailableError, open_kit
from gpu_kit.parts import PARTS, Plan
from gpu_kit.steps import FAILED, Outcome


def _outcomes(part: str, plan: Plan, options: Options) -> Iterator[Outcome]:
    try:
        yield from PARTS[part](open_kit(options, plan.step_share, plan.defaults))
    except UnavailableError as reason:
        yield Outcome("setup", FAILED, str(reason))
    except Exception as error:
        yield Outcome("the kit", FAILED, repr(error), traceback.format_exc())


def run(plan: Plan, options: Options, summary: Summary) -> list[str]:
    """Gives each part's verdict. A stage may use the time that earlier ones left over."""
    start, elapsed_share, verdicts = time.monotonic(), 0.0, []
    for stage in plan.stages:
        if steps.interrupted.is_set():
            break
        elapsed_share += stage.time_share
        seconds = start + elapsed_share * options.seconds - time.monotonic()
        with ThreadPoolExecutor(len(stage.job_shares)) as pool:
            running = []
            for part, share in stage.job_shares.items():
                jobs = max(1, round(share * options.jobs))
                own = dataclasses.replace(options, seconds=seconds, jobs=jobs)
                running.append(pool.submit(summary.record, part, _outcomes(part, plan, own)))
        verdicts += [future.result() for future in running]
    return verdicts
