import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { assertBadRow, MANY, tastes } from "./ready-made.js";
import { assertClose, scratchFolder } from "./support.js";

const { Recommender } = sw;
const { users, items } = tastes();
const bytes = (await Recommender.fit(users, items)).saveBytes();
const fitted = () => Recommender.loadBytes(bytes);
const tastesOf = (ids) => ids.map((id) => id % 4);

test("it recommends what like users have and this one lacks", async () => {
  const model = fitted();
  const best = await model.recommend(1, 3);
  assert.deepEqual(tastesOf(best), [1, 1, 1]);
  assert.ok(best.every((item) => !items.slice(5, 10).includes(item)));
  assert.deepEqual((await model.recommend(Int32Array.of(2, 1), 3))[1], best);
  assert.deepEqual(await model.recommend("1", 3), best);
  assert.equal((await model.recommend(1)).length, 10);
  assert.equal((await model.recommend(1, Infinity)).length, 35);
});

test("candidates limit the lists, and scores are those of predict", async () => {
  const model = fitted();
  const lists = await model.recommend([0, 1], 3, { candidates: [0, 21, 999], scores: true });
  assert.deepEqual(
    lists.map((list) => list.map(({ item }) => item)),
    [[21], [21, 0]],
  );
  const scores = lists[1].map(({ score }) => score);
  assertClose([...(await model.predict([1, 1], [21, 0]))], scores);
  assertClose(await model.predict(1, 21), scores[0]);
  assert.deepEqual(await model.recommend(1, 3, { candidates: [] }), []);
});

test("it answers for somebody new, and with similar items", async () => {
  const model = fitted();
  assert.deepEqual(tastesOf(await model.recommendFor([2, 6, 10], 2)), [2, 2]);
  assert.deepEqual(tastesOf(await model.recommendFor([2, 3], 1, { weights: [0, 5] })), [3]);
  assert.deepEqual(await model.recommendFor(2, 1, { candidates: [7] }), [7]);
  assert.deepEqual((await model.similar([3, 4], 2)).map(tastesOf), [
    [3, 3],
    [0, 0],
  ]);
  await assert.rejects(model.similar(999), { code: "not_found" });
});

test("many rows get the answers that few get", async () => {
  const model = fitted();
  const many = Int32Array.from({ length: MANY }, (_, row) => row % 200);
  const lists = await model.recommend(many, 1, { candidates: [0, 1] });
  const [scores, found] = [await model.predict(many, many), await model.hasItems(many)];
  assert.deepEqual([lists.length, lists.slice(-200)], [MANY, lists.slice(0, 200)]);
  assert.deepEqual(scores.slice(-200), await model.predict(many.slice(-200), many.slice(-200)));
  assert.deepEqual(
    found,
    Array.from(many, (id) => id < 40),
  );
});

test("ratings are learnt, and evaluated beside their mean", async () => {
  const ratings = Float32Array.from(items, (item) => 1 + (item % 4));
  const model = await Recommender.fit(users, items, { ratings });
  assert.deepEqual([model.hasRatings, fitted().hasRatings], [true, false]);
  const { rmse, baselineRmse } = await model.evaluate([0, 3], [20, 23], { ratings: [1, 4] });
  assertClose(baselineRmse, 1.5);
  assert.ok(rmse < 0.5);
  const figures = await fitted().evaluate([0, 1], [20, 21], { k: 5 });
  assert.deepEqual([figures.users, figures.rmse, figures.recall], [2, NaN, 1]);
});

test("ids are exact to 64 bits, and one that is not is refused", async () => {
  const ids = [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, Number.MIN_SAFE_INTEGER, 2 ** 32, -1];
  const model = await Recommender.fit(ids, ids);
  assert.deepEqual([model.users(), model.items()], [ids, ids]);
  assert.deepEqual(await model.hasUsers([2n ** 53n, 2n ** 53n + 1n]), [false, true]);
  for (const [bad, problem] of [
    [2 ** 53, "beyond 2\\^53"],
    [2n ** 63n, "give such ids as strings"],
    [1.5, "not a string or an integer"],
    ["a", "those before it are integers"],
  ]) {
    await assertBadRow(model.learn([1, bad], [1, 2]), "users", 1, `.*${problem}`);
  }
  await assertBadRow(model.forget(BigUint64Array.of(2n ** 64n - 1n)), "users", 0);
});

test("features give answers for what has no events", async () => {
  const byTaste = (ids) => new Map(ids.map((id) => [id, [`taste ${id % 4}`]]));
  const options = { userFeatures: byTaste(users), itemFeatures: byTaste([...items, 41]) };
  const model = await Recommender.fit(users, items, options);
  await model.learnUserFeatures({ 1001: ["taste 1"], 1002: ["taste 2"] });
  await model.learnItemFeatures([[42, ["taste 2"]]]);
  assert.deepEqual([model.userCount, model.itemCount], [202, 42]);
  assert.deepEqual(await model.recommend([1001, 1002], 1, { candidates: [41, 42] }), [[41], [42]]);
  await assert.rejects(model.learnItemFeatures({ 43: "hot" }), /"hot" for "43", not an array/);
});

test("changes and saves keep the order of their calls, and the rows of that moment", async () => {
  const model = await Recommender.fit(["ann", "bob"], ["tea", "milk"]);
  const path = join(scratchFolder(), "shop.safetensors");
  const batch = ["cy", "secret"];
  const calls = [
    model.learn(batch, ["jam", "tea"]),
    model.learn("", "tea"),
    model.forget("secret"),
  ];
  batch.fill("other");
  assert.throws(() => model.saveBytes(), /await that first/);
  calls.push(model.save(path));
  model.release();
  const ends = (await Promise.allSettled(calls)).map(({ status }) => status);
  assert.deepEqual(ends, ["fulfilled", "rejected", "fulfilled", "fulfilled"]);
  const saved = await Recommender.load(path);
  assert.deepEqual(saved.users(), ["ann", "bob", "cy"]);
  await saved.dropUsers();
  assert.equal(saved.userCount, 0);
  assert.equal(await saved.hasItems("jam"), true);
  await assert.rejects(model.recommend("ann"), /was released/);
});

test("a quantised copy recommends alike", async () => {
  assert.deepEqual(tastesOf(await (await fitted().quantize()).recommend(1, 3)), [1, 1, 1]);
});

test("a bad rating is named by its place in the whole input", async () => {
  const [ids, last] = [new Int32Array(MANY), MANY - 1];
  for (const bad of [NaN, "4", undefined]) {
    const ratings = Array(MANY).fill(3).with(last, bad);
    await assertBadRow(Recommender.fit(ids, ids, { ratings }), "ratings", last);
  }
  await assert.rejects(Recommender.fit([1], [1], [5]), /options is an Array/);
});
