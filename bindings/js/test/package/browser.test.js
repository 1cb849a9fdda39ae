// A page with workers, built from the installed tarball with no configuration, in Chromium.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";

import * as esbuild from "esbuild";
import { chromium } from "playwright-core";
import * as vite from "vite";

import { assertClose } from "../support.js";
import { HELLO, LANGUAGES, MODEL2VEC } from "../text-models.js";
import { installTarball } from "./projects.js";

const project = installTarball();
const DIST = join(project, "node_modules/strewn/dist");
const VITE = { root: project, configFile: false, logLevel: "error" };
const LOOPBACK = { host: "127.0.0.1", port: 0 };
cpSync(new URL("page", import.meta.url), project, { recursive: true });

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  // The browser's own background requests have no name to go to.
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
});
after(() => browser.close());

/** What the page puts into its `output` element. It closes Vite's server. */
async function outputOf(server) {
  const page = await browser.newPage();
  try {
    const failure = new Promise((_, reject) => page.on("pageerror", reject));
    const output = page.goto(server.resolvedUrls.local[0]).then(() => page.textContent("output"));
    return JSON.parse(await Promise.race([output, failure]));
  } finally {
    await page.close();
    await server.close();
  }
}

/** For a file that the site lacks, "mpa" answers 404, and "spa" index.html. */
function serve(site, appType = "mpa") {
  return vite.preview({ ...VITE, build: { outDir: site }, preview: LOOPBACK, appType });
}

async function assertTrains(server) {
  const { tables, seeds, rawSize, cloning } = await outputOf(server);
  const trained = [[1], [1]];
  assert.deepEqual([tables, rawSize], [[trained, trained], 2]);
  assert.deepEqual([seeds[0], new Set(seeds).size], ["0", 3]);
  assert.match(cloning, /send toArray\(\)/);
}

/** How many copies of the WebAssembly the site has, as files and in scripts. */
function copiesIn(site) {
  const wasm = readFileSync(join(DIST, "strewn.wasm"));
  const paths = readdirSync(site, { recursive: true }).map((name) => join(site, name));
  const contents = paths
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path));
  const start = deflateSync(wasm, { level: 9 }).toString("base64", 0, 99);
  return {
    files: contents.filter((bytes) => bytes.equals(wasm)).length,
    embedded: contents.join("").split(start).length - 1,
  };
}

test("Vite's dev server pre-bundles the package", async () => {
  const server = await vite.createServer({ ...VITE, server: LOOPBACK });
  await assertTrains(await server.listen());
  assert.ok(readdirSync(join(project, "node_modules/.vite/deps")).includes("strewn.js"));
});

test("Vite's build has one copy for the page, and one for its iife worker", async () => {
  await vite.build(VITE);
  await assertTrains(await serve("dist"));
  assert.deepEqual(copiesIn(join(project, "dist")), { files: 0, embedded: 2 });
});

for (const [name, options, copies] of [
  ["default", {}, { files: 0, embedded: 2 }],
  ["esm", { format: "esm", splitting: true, minify: true }, { files: 0, embedded: 1 }],
]) {
  test(`esbuild's ${name} format runs`, async () => {
    const site = join(project, name);
    const { warnings } = await esbuild.build({
      absWorkingDir: project,
      entryPoints: ["main.js", "worker.js"],
      bundle: true,
      outdir: site,
      ...options,
    });
    cpSync(join(project, "index.html"), join(site, "index.html"));
    await assertTrains(await serve(site));
    assert.deepEqual([warnings, copiesIn(site)], [[], copies]);
  });
}

const SUM = `document.body.innerHTML = "<output>" + sw.sum([1, 2]) + "</output>";`;

test('with the condition "strewn-wasm-file", a bundle fetches the WebAssembly', async () => {
  const site = join(project, "separate");
  await esbuild.build({
    stdin: { contents: `import * as sw from "strewn"; ${SUM}`, resolveDir: project },
    bundle: true,
    format: "esm",
    conditions: ["strewn-wasm-file"],
    outfile: join(site, "scripts/main.js"),
  });
  cpSync(join(DIST, "strewn.wasm"), join(site, "strewn.wasm"));
  writeFileSync(join(site, "index.html"), '<script type="module" src="scripts/main.js"></script>');
  assert.equal(await outputOf(await serve(site)), 3);
  assert.deepEqual(copiesIn(site), { files: 1, embedded: 0 });
});

test("a page needs no bundler", async () => {
  const site = join(project, "plain");
  cpSync(DIST, join(site, "dist"), { recursive: true });
  const script = `import * as sw from "./dist/index.js"; ${SUM}`;
  writeFileSync(join(site, "index.html"), `<script type="module">${script}</script>`);
  assert.equal(await outputOf(await serve(site)), 3);
});

for (const appType of ["mpa", "spa"]) {
  test(`a page and its worker fetch text models from a server for an ${appType}`, async () => {
    const site = join(project, appType);
    cpSync(new URL("text-page", import.meta.url), site, { recursive: true });
    cpSync(DIST, join(site, "dist"), { recursive: true });
    cpSync(MODEL2VEC, join(site, "model"), { recursive: true });
    cpSync(LANGUAGES, join(site, "lid.176.ftz"));
    const { vectors, workersVectors, ids, labels } = await outputOf(await serve(site, appType));
    assertClose([vectors, workersVectors], [HELLO, HELLO], 1e-6);
    assert.deepEqual([ids, labels], [[101, 6674, 752, 102], [["__label__ja"]]]);
  });
}

test("a page draws frames during a fit, stops it, and fetches a model", async () => {
  const site = join(project, "fitting");
  cpSync(new URL("fit-page", import.meta.url), site, { recursive: true });
  cpSync(DIST, join(site, "dist"), { recursive: true });
  const sw = await import(pathToFileURL(join(DIST, "entries/node.js")));
  const saved = await sw.Recommender.fit(["ann", "bob", "bob"], ["tea", "tea", "honey"]);
  await saved.save(join(site, "shop.safetensors"));
  const { label, stopped, recommended } = await outputOf(await serve(site));
  assert.deepEqual([label, stopped, recommended], [7, "AbortError", ["honey"]]);
});
