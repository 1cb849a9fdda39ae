// What the whole process shares: threads, memory, instruction sets and backends.
import * as read from "./arguments.js";
import { check, context, within } from "./call.js";
import * as constants from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { collect } from "./lifetimes.js";
import { listed } from "./names.js";

export function numThreads(): number {
  return c.stw_num_threads();
}

/** 0 restores the default. Results do not depend on it. */
export function setNumThreads(count: number): void {
  within("setNumThreads", () => {
    check(c.stw_set_num_threads(context(), read.integer(count, "count")));
  });
}

/** Counters of the library's host memory. Mapped files are not counted. */
export interface MemoryCounters {
  liveBytes: number;
  /** The most in use since the start or `resetPeakMemory`. */
  peakBytes: number;
  /** Released, and kept for reuse. */
  cachedBytes: number;
  /** Those held for gradients included. */
  liveTensors: number;
  systemAllocations: number;
}

export function memoryCounters(): MemoryCounters {
  return {
    liveBytes: c.stw_memory_count(constants.STW_LIVE_BYTES),
    peakBytes: c.stw_memory_count(constants.STW_PEAK_BYTES),
    cachedBytes: c.stw_memory_count(constants.STW_CACHED_BYTES),
    liveTensors: c.stw_memory_count(constants.STW_LIVE_TENSORS),
    systemAllocations: c.stw_memory_count(constants.STW_SYSTEM_ALLOCATIONS),
  };
}

export function resetPeakMemory(): void {
  c.stw_memory_reset_peak();
}

export function memoryLimit(): number {
  return c.stw_memory_limit();
}

/** Caps live and cached bytes together; a call that needs more fails. 0 removes the limit. */
export function setMemoryLimit(bytes: number): void {
  within("setMemoryLimit", () => {
    check(c.stw_memory_set_limit(context(), read.integer(bytes, "bytes")));
  });
}

/** Gives up cached memory, and in Node.js that of all tensors that are no longer reachable. */
export function trimMemory(): void {
  collect();
  c.stw_memory_trim();
}

/** The instruction sets that both this build and this CPU have, best first. */
export function simdTargets(): string[] {
  return listed(c.stw_simd_target_name);
}

export function simdTarget(): string {
  return c.stw_simd_target() ?? "";
}

/** Null restores the best. Set it only while no call runs, on any thread. */
export function setSimdTarget(name: string | null): void {
  within("setSimdTarget", () => {
    check(c.stw_set_simd_target(context(), name === null ? 0 : read.text(name, "name")));
  });
}

/** The backends that are built in, loaded or beside the library, "cpu" first. */
export function backends(): string[] {
  return listed(c.stw_backend_name);
}

/** Loads a backend's module from an absolute path. */
export function loadBackend(path: string): void {
  within("loadBackend", () => {
    check(c.stw_backend_load(context(), read.text(path, "path")));
  });
}
