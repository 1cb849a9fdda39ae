// What the fits of all ready-made models share.
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";

import * as sw from "strewn";

import { assertBadRow, MANY, tastes, TEAMS, TEXTS } from "./ready-made.js";

const { Recommender, TextClassifier } = sw;
const { users, items } = tastes(MANY / 5);
const events = users.map((user, row) => ({ user, item: items[row], weight: 1 + (row % 3) }));
const QUICK = { epochs: 1, width: 4, penalty: 1 };

function liveBytes() {
  sw.trimMemory();
  return sw.memoryCounters().liveBytes;
}

test("a stream gives the model that arrays give", async () => {
  const weights = events.map(({ weight }) => weight);
  const whole = (await Recommender.fit(users, items, { ...QUICK, weights })).saveBytes();
  for (const rows of [events.values(), Readable.from(events)]) {
    assert.deepEqual((await Recommender.fitRows(rows, QUICK)).saveBytes(), whole);
  }
  const reseeded = await Recommender.fitRows(events, { ...QUICK, seed: 1 });
  assert.ok(!Buffer.from(whole).equals(reseeded.saveBytes()));

  const rows = TEXTS.map((text, row) => ({ text, label: TEAMS[row], other: row }));
  const models = [await TextClassifier.fitRows(rows), await TextClassifier.fit(TEXTS, TEAMS)];
  assert.deepEqual(...models.map((model) => model.saveBytes()));
});

test("a stream's bad row is named, and the stream is closed", async () => {
  for (const [row, argument, problem] of [
    [{ user: 1.5, item: 1, weight: 1 }, "users", "is 1.5"],
    [{ user: 1, item: 1, weight: -1 }, "weights", "is -1"],
    [{ user: 1, item: 1 }, "rows", "has no weight"],
    [{ user: 1, item: 1, weight: 1, rating: 5 }, "rows", "has a rating"],
    [null, "rows", "is null"],
  ]) {
    const { promise: closed, resolve } = withResolvers();
    function* rows() {
      try {
        for (;;) yield* [...events, row];
      } finally {
        resolve();
      }
    }
    await assertBadRow(Recommender.fitRows(rows()), argument, MANY, problem);
    await closed;
  }
  await assert.rejects(Recommender.fitRows(5), /rows is 5, not an iterable/);
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

test("progress rises to 1, and other tasks run before it does", async () => {
  const shares = [];
  setImmediate(() => shares.push(0));
  await Recommender.fit(users, items, { ...QUICK, onProgress: (share) => shares.push(share) });
  assert.deepEqual([shares[0], shares.at(-1)], [0, 1]);
  assert.deepEqual(
    shares,
    shares.toSorted((a, b) => a - b),
  );
});

test("a signal stops a fit at any stage, which then holds no memory", async () => {
  const before = liveBytes();
  const reason = new Error("enough");
  async function* stalling(stop) {
    yield* events;
    setImmediate(stop);
    await new Promise(() => undefined);
  }
  for (const start of [
    (signal, stop) => (stop(), Recommender.fit(users, items, { signal })),
    (signal, stop) => Recommender.fitRows(stalling(stop), { signal }),
    (signal, stop) => Recommender.fit(users, items, { signal, onProgress: stop }),
    (signal, stop) => TextClassifier.fit(TEXTS, TEAMS, { signal, onProgress: stop }),
  ]) {
    const controller = new AbortController();
    const fit = start(controller.signal, () => controller.abort(reason));
    await assert.rejects(fit, reason);
    assert.equal(sw.memoryCounters().liveBytes, before);
  }
});

test("a wrong option, or no rows, is refused", async () => {
  const refuses = (options, message) => assert.rejects(Recommender.fit([1], [1], options), message);
  await refuses({ rating: [1] }, /has "rating", which is none of ratings/);
  await refuses({ signal: new AbortController() }, /not an AbortSignal/);
  await refuses({ onProgress: true }, /not a function/);
  await assert.rejects(TextClassifier.fitRows([]), { name: "StrewnError", code: "argument" });
});

test("models heed neither the context's index base nor a scope", async () => {
  const context = Object.assign(new sw.Context(), { indexBase: 1 });
  const inside = (body) => context.use(() => sw.scope(body));
  const model = await inside(() => TextClassifier.fit(TEXTS, TEAMS));
  assert.deepEqual(await inside(() => model.predict(TEXTS)), TEAMS);
  const learning = inside(() => model.learn(["a"], [""]));
  await assertBadRow(learning, "labels", 0);
});
