// The WebAssembly prints large whole numbers with a routine of its own, in native/wasm.c.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

test("a large whole number in a message has all its digits", () => {
  assert.throws(() => sw.dropout([1], 2 ** 70), /rate is 1180591620717411303424,/);
});
