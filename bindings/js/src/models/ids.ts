// Labels, users, items and features cross the C API as 64-bit integers, or as strings.
import type { TypedArray } from "../dtypes.js";
import { shown } from "../errors.js";
import { decodeStrings, encodeStrings, refusalAt } from "../strings.js";
import type { Tensor } from "../tensor.js";

/** The integer 318 and the string "318" are the same id. */
export type Id = string | number | bigint;

export type Ids = readonly Id[] | TypedArray | Int16Array | Uint16Array | BigUint64Array;

/** How a model gives back ids of that type: an integer is a bigint only beyond 2^53. */
export type Answered<Given> = Given extends string
  ? string
  : Given extends bigint
    ? number | bigint
    : number;

/** One answer for a lone text or id, and an array of answers for several. */
export type ForEach<Given, Answer> = Given extends Id ? Answer : Answer[];

const HIGH = 2 ** 32;

export function isId(value: unknown): value is Id {
  return typeof value === "string" || typeof value === "number" || typeof value === "bigint";
}

export function forEach<Given, Answer>(given: Given, answers: Answer[]): ForEach<Given, Answer> {
  return (isId(given) ? answers[0] : answers) as ForEach<Given, Answer>;
}

function problemWith(id: unknown): string {
  if (typeof id === "string") return "and those before it are integers";
  if (typeof id === "bigint") return "beyond a signed 64-bit integer; give such ids as strings";
  if (Number.isInteger(id)) return "beyond 2^53, where only a bigint or a string is exact";
  return "not a string or an integer";
}

function encodeIntegers(ids: ArrayLike<unknown>, argument: string): BigInt64Array {
  const encoded = new BigInt64Array(ids.length);
  // Writing a number as two halves spares making a bigint of it.
  const halves = new Int32Array(encoded.buffer);
  for (let row = 0; row < ids.length; row++) {
    const id = ids[row];
    if (typeof id === "number" && Number.isSafeInteger(id)) {
      halves[2 * row] = id;
      halves[2 * row + 1] = Math.floor(id / HIGH);
    } else if (typeof id === "bigint" && BigInt.asIntN(64, id) === id) {
      encoded[row] = id;
    } else {
      throw refusalAt("dtype", argument, row, `is ${shown(id)}, ${problemWith(id)}`);
    }
  }
  return encoded;
}

export function encodeIds(
  ids: ArrayLike<unknown>,
  argument: string,
  areStrings: boolean,
): [ids: TypedArray, lengths: TypedArray | null] {
  if (ids instanceof BigInt64Array) return [ids, null];
  if (!areStrings) return [encodeIntegers(ids, argument), null];
  const { bytes, lengths } = encodeStrings(ids, argument);
  return [bytes, lengths];
}

export function decodeIds(ids: Tensor, lengths: Tensor | undefined): Id[] {
  if (lengths) return decodeStrings(ids, lengths);
  const numbers = Array.from(ids.toArray("f64"));
  if (numbers.every(Number.isSafeInteger)) return numbers;
  return Array.from(ids.toArray("i64"), (id) =>
    Number.isSafeInteger(Number(id)) ? Number(id) : id,
  );
}
