// How ready-made models call the library off the event loop.
import { Context } from "../context.js";
import type { Integer, Pointer } from "../frame.js";
import type { NUMBERS } from "../generated/numbers.js";
import { handleArray, handlesIn, Job } from "../job.js";
import { slot } from "../results.js";
import { detached, keep } from "../scope.js";
import { adoptTensor, operand, type Tensor } from "../tensor.js";
import type { Encoded } from "./columns.js";

export type Callee = keyof typeof NUMBERS;

/** An array stands for a tensor with its elements. */
export type Argument = Integer | Encoded;

/** The tensors that a call gave, the first of which is never left out. */
export type Outputs = [Tensor, ...(Tensor | undefined)[]];

/** Models work on the CPU and count rows from 0, whatever the caller's context says. */
let plain: Context | undefined;

function lent(job: Job, argument: Argument): Integer {
  if (argument === null) return 0;
  return typeof argument === "object" ? job.hold(operand(argument, "an argument")) : argument;
}

/** Calls `callee`, and gives the `count` handles that it writes after its other arguments. */
export async function run(
  name: string,
  callee: Callee,
  given: readonly Argument[],
  count = 0,
): Promise<Pointer[]> {
  const out = handleArray(Array<Pointer>(count).fill(0));
  const prepare = (job: Job) => {
    const first = count && job.lend(out);
    const slots = Array.from({ length: count }, (_, place) => slot(first, place));
    return [...given.map((argument) => lent(job, argument)), ...slots];
  };
  plain ??= keep(new Context());
  await plain.use(() => detached(Job.run(name, callee, prepare)));
  return handlesIn(out);
}

/** `run` for a call that gives tensors. They last only while `read` does. */
export async function ask<T>(
  name: string,
  callee: Callee,
  given: readonly Argument[],
  count: number,
  read: (...outputs: Outputs) => T,
): Promise<T> {
  const handles = await run(name, callee, given, count);
  const outputs = handles.map((handle) => (handle ? adoptTensor(handle) : undefined));
  try {
    return read(...(outputs as Outputs));
  } finally {
    for (const output of outputs) output?.release();
  }
}

/** A reader for a vector of figures, given each one's place in it. */
export function figures<Name extends string>(
  places: Record<Name, number>,
): (vector: Tensor) => Record<Name, number> {
  return (vector) => {
    const values = vector.toArray("f64");
    const entries = Object.entries<number>(places).map(([name, place]) => [name, values[place]]);
    return Object.fromEntries(entries) as Record<Name, number>;
  };
}
