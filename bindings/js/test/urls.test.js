// Models that are fetched from a server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { assertClose, W } from "./support.js";
import { HELLO, MODEL2VEC } from "./text-models.js";

const HTML = { "content-type": "text/html" };

/** The URL of MODEL2VEC on a server that has `otherwise` for any other file, and its log. */
async function serve(t, otherwise) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const file = join(MODEL2VEC, url.replace(/^\/model\/|\?.*/g, ""));
    // As some servers do for endings that they do not know.
    if (existsSync(file)) response.writeHead(200, HTML).end(readFileSync(file));
    else otherwise(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: new URL(`http://127.0.0.1:${server.address().port}/model?v=1`), requests };
}

for (const [answer, otherwise] of Object.entries({
  404: (response) => response.writeHead(404).end("none"),
  "index.html": (response) => response.writeHead(200, HTML).end("\n<!doctype html><title>App"),
})) {
  test(`${answer} is a file that the folder lacks, and no file is fetched twice`, async (t) => {
    const { url, requests } = await serve(t, otherwise);
    assertClose((await sw.Embedder.load(url)).embed("hello world").toList(), HELLO);
    assert.ok(requests.includes("/model/config_sentence_transformers.json?v=1"));
    assert.deepEqual(requests, [...new Set(requests)]);
    assert.equal((await sw.Tokenizer.load(url)).vocabularySize, 29528);
    for (const kind of [sw.Embedder, sw.Tokenizer, sw.FastText]) {
      await assert.rejects(kind.load(new URL("absent", url)), { code: "io", message: /absent/ });
    }
  });
}

test("any other failure is an error, also for a file that a model may lack", async (t) => {
  for (const otherwise of [(at) => at.writeHead(503).end(), (at) => at.destroy()]) {
    const { url, requests } = await serve(t, otherwise);
    const error = await sw.Embedder.load(url).catch((thrown) => thrown);
    assert.equal(error.code, "io");
    assert.ok(error.message.includes(basename(requests.at(-1))));
  }
});

test("in Node.js only a URL object is fetched", async (t) => {
  const bytes = new sw.Archive({ W }).saveBytes();
  const { url, requests } = await serve(t, (response) => response.end(bytes));
  await assert.rejects(sw.load(url.href), { code: "io" });
  assert.deepEqual(requests, []);
  assert.deepEqual((await sw.load(new URL("weights", url))).W.toList(), W);
});
