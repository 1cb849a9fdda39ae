import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { lookup, parameter } from "./models.js";
import { assertRefused, W } from "./support.js";

test("a scope releases all but what it returns or keeps", () => {
  let dropped, kept, passed;
  const { model } = sw.scope(() => {
    passed = sw.scope(() => {
      dropped = sw.tensor(1);
      kept = sw.keep(sw.tensor(2));
      return sw.tensor(3);
    });
    assert.deepEqual([dropped.released, passed.item()], [true, 3]);
    return { model: new Map([["layers", [sw.tensor(4)]]]) };
  });
  assert.deepEqual([passed.released, kept.item(), model.get("layers")[0].item()], [true, 2, 4]);
});

test("tables that grow and shrink in nested scopes go on training after them", () => {
  const keyMap = new sw.KeyMap("string", ["a"]);
  let table = parameter([[0], [1]]);
  const optimizer = new sw.Optimizer("sgd", [table], { learningRate: 1 });
  sw.scope(() => {
    sw.scope(() => {
      const old = table;
      [table] = sw.addRows([old], { keyMap, optimizer, keys: ["b", "c"], values: [5] });
      old.release();
    });
    [table] = sw.dropRows([table], keyMap.find(["a"]), { keyMap, optimizer });
  });
  sw.embedding(table, keyMap.find(["c"])).backward();
  optimizer.step();
  assert.deepEqual(table.toList(), [[0], [5], [4]]);
});

test("a new table lives as long as the old one, the optimizer or the map, and no longer", () => {
  const grown = (table, options) => sw.addRows([table], { values: [[[9, 9]]], ...options })[0];
  const made = {};
  const keyMap = new sw.KeyMap("string", ["a", "b", "c"]);
  sw.scope(() => {
    const outer = sw.tensor(W);
    sw.scope(() => {
      made.likeOuter = grown(grown(outer));
      made.likeInner = grown(sw.tensor(W));
      made.likeMap = grown(sw.tensor(W), { keyMap, keys: ["d"] });
    });
    assert.deepEqual([made.likeOuter.shape, made.likeInner.released], [[6, 2], true]);
  });
  assert.deepEqual([made.likeOuter.released, made.likeMap.shape], [true, [5, 2]]);
});

test("parameters live as long as their optimizer, and no longer", () => {
  const made = {};
  const trainer = (name) => new sw.Optimizer("sgd", [(made[name] = parameter(1))]);
  const returned = sw.scope(() => sw.scope(() => trainer("returned")));
  sw.scope(() => {
    sw.keep(trainer("kept"));
    sw.scope(() => trainer("dropped"));
    returned.addGroup("sgd", [(made.added = parameter(1))]);
  });
  const alive = Object.keys(made).filter((name) => !made[name].released);
  assert.deepEqual(alive, ["returned", "kept", "added"]);
});

test("a graph, an archive and a map keep what a scope gave them", () => {
  const [graph, archive, keyMap] = [lookup(), new sw.Archive(), new sw.KeyMap("integer")];
  sw.scope(() => {
    graph.setInitializer("table", sw.tensor([[10, 20]]));
    graph.setKeyMap("words", new sw.KeyMap("string", ["a"]));
    archive.setTensor("table", sw.tensor(W));
    keyMap.add(sw.tensor([7n]));
  });
  const doubled = sw.scope(() => {
    const factor = sw.tensor(2);
    return sw.capture(({ x }) => ({ y: sw.multiply(x, factor) }), { x: 0 });
  });
  assert.equal(doubled.run({ x: graph.run({ ids: [0] }).total }).y.item(), 60);
  assert.deepEqual(graph.keyMap("words").keys(), ["a"]);
  assert.deepEqual([archive.tensor("table").toList(), keyMap.find(7).item()], [W, 1]);
});

const BLOCKS = [sw.scope, sw.noGrad, (body) => new sw.Context().use(body)];

test("scopes refuse work after an await, which they would miss", () => {
  for (const block of BLOCKS) {
    let started = false;
    assertRefused(() => block(async () => (started = true)), "argument", /must be synchronous/);
    assertRefused(() => block(() => Promise.resolve()), "argument", /must be synchronous/);
    assertRefused(() => block(function* () {}), "argument", /must be synchronous/);
    assert.equal(started, false);
  }
  const graph = lookup();
  const body = ({ ids }) => graph.runAsync({ ids });
  assertRefused(() => sw.capture(body, { ids: [0n] }), "argument", /must be synchronous/);
});

test("a scope may give an asynchronous run, whose graph and inputs it releases", async () => {
  for (const block of BLOCKS) {
    const { total } = await block(() => lookup().runAsync({ ids: sw.tensor([3n]) }));
    assert.equal(total.item(), 15);
  }
});
