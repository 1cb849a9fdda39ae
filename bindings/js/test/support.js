import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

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

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "strewn-"));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}
