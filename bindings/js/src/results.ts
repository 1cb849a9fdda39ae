// The outputs of a C call: where it writes their handles, and the tensors that then own them.
import { addressOf, pointerAt, reserve } from "./call.js";
import { engine } from "./engine/index.js";
import type { Pointer } from "./frame.js";
import { adoptTensor, created as createdFrom, type Tensor } from "./tensor.js";

export function slots(count: number): Pointer {
  return addressOf(reserve(count * engine.pointerSize, "the result"));
}

export function slot(first: Pointer, place: number): Pointer {
  return first + place * engine.pointerSize;
}

export function one(first: Pointer, place = 0): Tensor {
  return adoptTensor(pointerAt(first, place));
}

export function created(first: Pointer, requiresGrad: boolean | undefined): Tensor {
  return createdFrom(pointerAt(first, 0), requiresGrad);
}

/** A tensor for each entry of a list, or for a lone value. A tuple gives a tuple. */
export type OneForEach<Given> = Given extends readonly unknown[]
  ? { -readonly [Place in keyof Given]: Tensor }
  : [Tensor];

export function list<Given>(first: Pointer, given: Given): OneForEach<Given> {
  const length = Array.isArray(given) ? given.length : 1;
  return Array.from({ length }, (_, place) => one(first, place)) as OneForEach<Given>;
}

export function named<Name extends string>(
  first: Pointer,
  names: readonly Name[],
): Record<Name, Tensor> {
  const entries = names.map((name, place) => [name, one(first, place)]);
  return Object.fromEntries(entries) as Record<Name, Tensor>;
}
