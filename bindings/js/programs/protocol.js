// The lines that a benchmark program reads and writes: see benchmarks/bindings/README.md.
import { createInterface } from "node:readline";

/**
 * @typedef {object} Call
 * @property {(number: number) => Float32Array | Promise<Float32Array>} result
 * @property {(first: number, end: number) => void | Promise<void>} repeat
 */

/** Answers until the input ends. @param {(name: string) => Call | Promise<Call>} prepare Runs once for a name. */
export async function answer(prepare) {
  /** @type {Record<string, Call>} */
  const calls = {};
  for await (const line of createInterface({ input: process.stdin })) {
    const [command, name, ...numbers] = line.split(" ");
    const [first, count] = numbers.map(Number);
    const call = (calls[name] ??= await prepare(name));
    if (command === "check") {
      console.log((await call.result(first)).reduce((sum, value) => sum + value * value, 0));
    } else {
      const start = performance.now();
      await call.repeat(first, first + count);
      console.log((performance.now() - start) / 1000);
    }
  }
}
