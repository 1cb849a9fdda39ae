// The cases that every binding shares.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import * as sw from "strewn";

import { assertClose } from "./support.js";

const cases = JSON.parse(readFileSync(new URL("../../vectors/cases.json", import.meta.url)));
const OPTIONAL = [
  "offsets",
  "weights",
  "bias",
  "class_weights",
  "candidates",
  "excluded",
  "excluded_offsets",
];
const NOT_FINITE = { nan: NaN, inf: Infinity, "-inf": -Infinity };

const camel = (name) =>
  name.replace("_inplace", "_in_place").replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const numbers = (values) => values.map((value) => NOT_FINITE[value] ?? value);

function tensorOf({ dtype, shape, values }, requiresGrad = false) {
  return sw.tensor(numbers(values), { dtype, shape, requiresGrad });
}

function assertHolds(tensor, { dtype, shape, values }) {
  assert.deepEqual([tensor.dtype, tensor.shape], [dtype, shape]);
  assertClose(Array.from(tensor.toArray("f64")), numbers(values));
}

test(`the engine is ${process.env.STREWN_ENGINE}, as was asked`, () => {
  assert.equal(sw.engine, process.env.STREWN_ENGINE);
});

for (const entry of cases.operators) {
  test(entry.name, () => {
    const given = {};
    const positional = [];
    const options = {};
    for (const { name, value } of entry.arguments) {
      const wanted = entry.gradients.some((gradient) => gradient.name === name);
      given[name] = value.dtype ? tensorOf(value, wanted) : value;
      if (OPTIONAL.includes(name)) options[camel(name)] = given[name];
      else positional.push(given[name]);
    }
    for (const { name, value } of entry.options) options[camel(name)] = value;
    if (entry.operator.endsWith("segment_reduce") && entry.outputs.length > 1)
      options.allOutputs = true;
    const call = () => sw[camel(entry.operator)](...positional, options);

    if (entry.error) {
      const { status, ...fields } = entry.error;
      assert.throws(call, { name: "StrewnError", code: status, ...fields });
      for (const { name, value } of entry.arguments)
        if (value.dtype) assertHolds(given[name], value);
      assert.equal(sw.add(1, 2).item(), 3);
      return;
    }
    const result = call() ?? given;
    const outputs = result instanceof sw.Tensor ? { out: result } : result;
    for (const { name, value } of entry.outputs) assertHolds(outputs[name], value);
    for (const { name, value } of entry.gradients) {
      const outputGrad = entry.output_grad && tensorOf(entry.output_grad);
      assertHolds(sw.grad(Object.values(outputs)[0], [given[name]], { outputGrad })[0], value);
    }
  });
}

for (const { name, algorithm, options, table, steps, expected } of cases.optimizers) {
  test(name, () => {
    const parameter = tensorOf(table, true);
    const settings = Object.entries(options).map(([key, value]) => [camel(key), value]);
    const optimizer = new sw.Optimizer(algorithm, [parameter], Object.fromEntries(settings));
    for (const lookups of steps) {
      for (const { indices, gradient } of lookups) {
        sw.embedding(parameter, tensorOf(indices)).backward(tensorOf(gradient));
      }
      optimizer.step();
    }
    assertHolds(parameter, expected);
  });
}
