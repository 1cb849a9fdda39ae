import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { Worker } from "node:worker_threads";

export const W = [
  [1, 2],
  [3, 4],
  [5, 6],
  [7, 8],
];

/** Numbers, or nested lists of them, agree to the tolerance. */
export function assertClose(actual, expected, tolerance = 1e-4) {
  const snap = (got, wanted) => {
    if (Array.isArray(got)) return got.map((inner, place) => snap(inner, wanted?.[place]));
    return Math.abs(got - wanted) <= tolerance ? wanted : got;
  };
  assert.deepEqual(snap(actual, expected), expected);
}

export function assertRefused(call, code, message) {
  assert.throws(call, { name: "StrewnError", code, message });
}

/** What `task(workerData)` gives in a worker, once that has ended. Of this scope it sees only `sw`. */
export async function inWorker(task, workerData) {
  const code = `
    import * as sw from "${import.meta.resolve("strewn")}";
    import { parentPort, workerData } from "node:worker_threads";
    parentPort.postMessage((${task})(workerData));`;
  const url = new URL(`data:text/javascript,${encodeURIComponent(code)}`);
  const worker = new Worker(url, { workerData });
  const [[answer]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  return answer;
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "strewn-"));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}
