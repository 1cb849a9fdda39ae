// Keys as the C API takes them: integers in one tensor, or strings as their bytes and lengths.
import type { Arrays } from "./dtypes.js";
import type { Integer, Pointer } from "./frame.js";
import { encodeStrings } from "./strings.js";
import { operand, type TensorLike } from "./tensor.js";

/** What stands for the keys of each type of map. One key alone gives a result with no axes. */
export interface Keys {
  integer: TensorLike | BigUint64Array;
  string: string | readonly string[];
}

/** How the keys of each type of map are given back. */
export interface KeyList {
  integer: Arrays["i64"];
  string: string[];
}

export type KeyType = keyof Keys;

export type KeyOperands = readonly [keys: Pointer, lengths: Pointer];

function strings(keys: unknown): KeyOperands {
  const { bytes, lengths } = encodeStrings(keys, "keys");
  return [
    operand(bytes, "keys"),
    operand(Array.isArray(keys) ? lengths : bytes.length, "keys", "i32"),
  ];
}

/** An unsigned 64-bit id is the signed one with the same bits. */
function signed(keys: unknown): unknown {
  if (keys instanceof BigUint64Array) {
    return new BigInt64Array(keys.buffer, keys.byteOffset, keys.length);
  }
  if (typeof keys === "bigint" && BigInt.asUintN(64, keys) === keys) return BigInt.asIntN(64, keys);
  return Array.isArray(keys) ? (keys as Integer[]).map(signed) : keys;
}

export function keyOperands(type: KeyType, keys: unknown): KeyOperands {
  return type === "string" ? strings(keys) : [operand(signed(keys), "keys", "i64"), 0];
}
