// The installed tarball from CommonJS, in a bundle for Node.js, and as TypeScript resolves it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as esbuild from "esbuild";
import ts from "typescript";

import { scratchFolder } from "../support.js";
import { installTarball } from "./projects.js";

const project = installTarball();

function run(script, settings = {}) {
  const env = { ...process.env, ...settings };
  const { stdout, stderr } = spawnSync(process.execPath, [script], { env, encoding: "utf8" });
  return stdout + stderr;
}

function written(name, text) {
  writeFileSync(join(project, name), text);
  return join(project, name);
}

test("require gives the module that import gives, on both engines", () => {
  const script = written(
    "required.cjs",
    `const sw = require("strewn");
     const { handleOf, stw_tensor_size } = require("strewn/raw");
     import("strewn").then(({ sum }) =>
       console.log(sw.engine, sum(sw.tensor([1, 2])) + stw_tensor_size(handleOf(sw.full(4, 0)))));`,
  );
  for (const engine of ["native", "wasm"]) {
    assert.equal(run(script, { STREWN_ENGINE: engine }), `${engine} 7\n`);
  }
});

for (const [format, ending] of [
  [undefined, "cjs"],
  ["esm", "mjs"],
]) {
  test(`esbuild's .${ending} bundle for Node.js runs alone, with files`, async () => {
    const outfile = join(scratchFolder(), `bundle.${ending}`);
    const contents = `import * as sw from "strewn";
      const path = process.argv[1] + ".npz";
      sw.save(path, { x: 3 }).then(() => sw.load(path)).then(({ x }) => console.log(sw.engine, +x));`;
    const stdin = { contents, resolveDir: project };
    const { warnings } = await esbuild.build({
      stdin,
      bundle: true,
      platform: "node",
      format,
      outfile,
    });
    assert.deepEqual([warnings, run(outfile, { STREWN_LIBRARY: "" })], [[], "wasm 3\n"]);
    assert.match(
      run(outfile, { STREWN_ENGINE: "native" }),
      /Error: a bundle has no native.*external/,
    );
  });
}

test("TypeScript finds the types from ES modules and from CommonJS", () => {
  const text = `import * as sw from "strewn";
    export const shape: number[] = sw.tensor(1).shape;
    // @ts-expect-error The types were found, so this is no "any".
    export const wrong: string = sw.tensor(1).shape;`;
  for (const [name, module, moduleResolution] of [
    ["user.mts", "nodenext", "nodenext"],
    ["user.cts", "nodenext", "nodenext"],
    ["user.cts", "node16", "node16"],
    ["user.ts", "commonjs", "node10"],
    ["user.ts", "esnext", "bundler"],
  ]) {
    const settings = {
      module,
      moduleResolution,
      strict: true,
      target: "es2022",
      lib: ["es2022"],
      types: [],
      skipDefaultLibCheck: true,
    };
    const { options } = ts.convertCompilerOptionsFromJson(settings, project);
    const faults = ts.getPreEmitDiagnostics(ts.createProgram([written(name, text)], options));
    assert.deepEqual(
      faults.map(({ messageText }) => messageText),
      [],
      `${name} with ${module}`,
    );
  }
});
