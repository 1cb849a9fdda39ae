// The package as users get it, outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

import { scratchFolder } from "../support.js";
import { MODEL2VEC } from "../text-models.js";
import { execute, install, installTarball, ROOT, version } from "./projects.js";

const read = (...path) => readFileSync(join(...path), "utf8");
const [CLASSIFIER, RECOMMENDER, [, EXAMPLE, PRINTED], SEARCH] = read(
  ROOT,
  "bindings/js/README.md",
).matchAll(/```js\n([^`]*\/\/ prints (.*)\n)```/g);
const ADDON = `node_modules/strewn/dist/strewn-${process.platform}-${process.arch}.node`;
const NO_LIBRARY = { LD_LIBRARY_PATH: "" };
const folder = scratchFolder();

function withExample(project) {
  writeFileSync(join(project, "example.js"), `${EXAMPLE}console.log(sw.engine);`);
  return project;
}

function runExample(cwd, settings = {}) {
  const env = { ...process.env, ...settings };
  return spawnSync(process.execPath, ["example.js"], { cwd, env, encoding: "utf8" });
}

function assertRuns(project, engine, settings, warning = /^$/) {
  const { stdout, stderr } = runExample(project, settings);
  assert.match(stderr, warning);
  assert.equal(stdout, `${PRINTED}\n${engine}\n`);
}

function assertFails(project, settings, message) {
  const { status, stderr } = runExample(project, settings);
  assert.match(stderr, message);
  assert.equal(status, 1);
}

/** A folder with a library that has nothing but its version. */
function oldLibrary(claimed) {
  const place = join(folder, claimed);
  mkdirSync(place);
  writeFileSync(join(place, "old.c"), `const char* stw_version(void) { return "${claimed}"; }`);
  execute(place, "cc", "-shared", "-fPIC", "old.c", "-o", "libstrewn.so.0");
  return place;
}

const project = withExample(installTarball());

test("the tarball runs the README's example with no library, compiler or download", () => {
  assertRuns(project, "wasm", { ...NO_LIBRARY, PATH: "" });
});

test("the tarball uses the addon where the library is installed", () => {
  assertRuns(project, "native");
});

symlinkSync(MODEL2VEC, join(project, "model"));
for (const [job, [, code, printed]] of Object.entries({ CLASSIFIER, RECOMMENDER, SEARCH })) {
  test(`the README's ${job.toLowerCase()} prints what it says, on both engines`, () => {
    writeFileSync(join(project, "job.js"), code);
    for (const engine of ["native", "wasm"]) {
      const words = [`STREWN_ENGINE=${engine}`, process.execPath, "job.js"];
      assert.equal(execute(project, "env", ...words), `${printed}\n`);
    }
  });
}

test("the gzipped WebAssembly is at most 1,000 KB, as a file and as a script", () => {
  for (const name of ["strewn.wasm", "strewn-wasm.js"]) {
    const { length } = gzipSync(readFileSync(join(project, "node_modules/strewn/dist", name)));
    assert.ok(length <= 1_000_000, `${name} has ${length} bytes`);
  }
});

test("a library that was asked for and is missing is an error with the remedy", () => {
  const remedy = /cannot open.*"meson install", or set STREWN_LIBRARY/;
  assertFails(project, { ...NO_LIBRARY, STREWN_ENGINE: "native" }, remedy);
  assertFails(project, { STREWN_LIBRARY: "absent.so" }, remedy);
});

for (const [claimed, cause] of [
  ["0.0.9", "is version 0.0.9"],
  [version, "is too old: it lacks"],
]) {
  test(`a library that ${cause.split(":")[0]} gives the remedy`, () => {
    const settings = { LD_LIBRARY_PATH: oldLibrary(claimed) };
    const message = new RegExp(`${cause}.*"meson install"`);
    assertRuns(project, "wasm", settings, message);
    assertFails(project, { ...settings, STREWN_ENGINE: "native" }, message);
  });
}

test("a platform without an addon runs WebAssembly, and can compile one", () => {
  rmSync(join(project, ADDON));
  assertRuns(project, "wasm");
  assertFails(project, { STREWN_ENGINE: "native" }, /npm explore strewn -- npm run addon/);
  const flags = execute(project, "pkg-config", "--cflags", "strewn").trim();
  execute(project, "env", `CFLAGS=${flags}`, ..."npm explore strewn -- npm run addon".split(" "));
  assertRuns(project, "native");
});

test("a git URL installs the addon, which runs the README's example", () => {
  const repository = join(folder, "repository");
  const listed = execute(
    ROOT,
    "git",
    "ls-files",
    "-co",
    "--exclude-standard",
    "include",
    "bindings/js",
  );
  for (const path of listed.trim().split("\n")) {
    mkdirSync(dirname(join(repository, path)), { recursive: true });
    cpSync(join(ROOT, path), join(repository, path));
  }
  const git = (...words) =>
    execute(repository, "git", "-c", "user.name=test", "-c", "user.email=", ...words);
  git("init", "-b", "main");
  git("add", ".");
  git("commit", "-m", "Add the package");
  const url = `git+${pathToFileURL(repository)}#${git("rev-parse", "main").trim()}::path:bindings/js`;
  const installed = withExample(install("--prefer-offline", url));
  assertRuns(installed, "native");
  assertFails(installed, NO_LIBRARY, /"meson install"/);
});
