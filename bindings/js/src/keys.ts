// Keys as the C API takes them: integers in one tensor, or strings as their bytes and lengths.
import { refusal } from "./call.js";
import type { Arrays } from "./dtypes.js";
import { shown } from "./errors.js";
import type { Integer, Pointer } from "./frame.js";
import { operand, type Tensor, type TensorLike } from "./tensor.js";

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

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const MOST_BYTES_A_UNIT = 3;

/** Their UTF-8 bytes end to end. It sets each one's length. */
function encode(texts: readonly string[], lengths: Int32Array): Uint8Array {
  const joined = texts.join("");
  const ascii = encoder.encode(joined);
  if (ascii.length === joined.length) {
    texts.forEach((text, place) => (lengths[place] = text.length));
    return ascii;
  }
  const bytes = new Uint8Array(MOST_BYTES_A_UNIT * joined.length);
  let size = 0;
  texts.forEach((text, place) => {
    const { written } = encoder.encodeInto(text, bytes.subarray(size));
    lengths[place] = written;
    size += written;
  });
  return bytes.subarray(0, size);
}

function strings(keys: unknown): KeyOperands {
  const texts: readonly unknown[] = Array.isArray(keys) ? keys : [keys];
  for (const text of texts) {
    if (typeof text !== "string") {
      throw refusal("dtype", "keys", `holds ${shown(text)}, and the map's keys are strings`);
    }
  }
  const lengths = new Int32Array(texts.length);
  const bytes = encode(texts as string[], lengths);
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

export function decodeStrings(keys: Tensor, lengths: Tensor): string[] {
  const bytes = keys.toArray("u8");
  let end = 0;
  return Array.from(lengths.toArray("u32"), (length) =>
    decoder.decode(bytes.subarray(end, (end += length))),
  );
}
