// Checks arguments that are no tensors, and gives them as C takes them.
import { addressOf, lend, refusal, reserve } from "./call.js";
import { DTYPES } from "./dtypes.js";
import { bytesOf } from "./engine/types.js";
import { shown } from "./errors.js";
import { type Integer, type Pointer, SLOT_SIZE, storeInteger } from "./frame.js";
import { Resource } from "./resource.js";

const MOST = 2n ** 63n - 1n;
const encoder = new TextEncoder();

function wrong(value: unknown, argument: string, wanted: string): never {
  throw refusal("argument", argument, `is ${shown(value)}, not ${wanted}`);
}

/** The infinities stand for the ends of the 64-bit range, as bounds of a slice may. */
export function integer(value: unknown, argument: string): Integer {
  if (Number.isSafeInteger(value)) return value as number;
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return value;
  if (value === Infinity) return MOST;
  if (value === -Infinity) return -MOST - 1n;
  return wrong(value, argument, "an exact 64-bit integer");
}

export function real(value: unknown, argument: string): number {
  return typeof value === "number" ? value : wrong(value, argument, "a number");
}

export function flag(value: unknown, argument: string): number {
  return typeof value === "boolean" ? Number(value) : wrong(value, argument, "true or false");
}

export function word(value: unknown, argument: string, words: Record<string, number>): number {
  const number = typeof value === "string" ? words[value] : undefined;
  if (typeof number === "number") return number;
  return wrong(value, argument, `one of ${Object.keys(words).map(shown).join(", ")}`);
}

export function dtype(value: unknown, argument: string): number {
  return word(value, argument, DTYPES);
}

export function array(value: unknown, argument: string): readonly unknown[] {
  return Array.isArray(value) ? value : wrong(value, argument, "an array");
}

export function length(value: unknown, argument: string): number {
  return array(value, argument).length;
}

/** A C array of integers. A lone number stands for a list of one. */
export function integers(value: unknown, argument: string): Pointer {
  const values = typeof value === "number" ? [value] : array(value, argument);
  const offset = reserve(values.length * SLOT_SIZE, argument);
  for (let place = 0; place < values.length; place++) {
    storeInteger(offset + place * SLOT_SIZE, integer(values[place], argument));
  }
  return addressOf(offset);
}

/** The number of entries that `integers` writes. */
export function count(value: unknown): number {
  return Array.isArray(value) ? value.length : 1;
}

export function string(value: unknown, argument: string): string {
  if (typeof value !== "string") return wrong(value, argument, "a string");
  if (value.includes("\0")) throw refusal("argument", argument, "holds a zero character");
  return value;
}

/** The bytes of a C string. */
export function encoded(value: unknown, argument: string): Uint8Array {
  return encoder.encode(`${string(value, argument)}\0`);
}

export function text(value: unknown, argument: string): Pointer {
  return lend(encoded(value, argument), argument);
}

export function bytes(value: unknown, argument: string): Uint8Array {
  if (ArrayBuffer.isView(value)) return bytesOf(value);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return wrong(value, argument, "a Uint8Array or an ArrayBuffer");
}

export function record(value: unknown, argument: string): Record<string, unknown> {
  const plain =
    Object.prototype.toString.call(value) === "[object Object]" && !(value instanceof Resource);
  return plain ? (value as Record<string, unknown>) : wrong(value, argument, "a plain object");
}

export function unknownKey(key: string, known: readonly string[]): never {
  throw refusal("argument", "options", `has ${shown(key)}, which is none of ${known.join(", ")}`);
}

/** Refuses other keys, so that a misspelt option is not lost. */
export function onlyKeys(options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  for (const key in record(options, "options")) if (!known.includes(key)) unknownKey(key, known);
}
