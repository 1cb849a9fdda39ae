// Keys and texts cross to and from the C API as their UTF-8 bytes, end to end, and their lengths.
import { check, refusal } from "./call.js";
import { type ErrorCode, shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import * as results from "./results.js";
import { scope } from "./scope.js";
import { operand, type Tensor } from "./tensor.js";

/** One string alone is a batch of one. */
export type Texts = string | readonly string[];

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

const HIGH_SURROGATES = 0xd800;
const LOW_SURROGATES = 0xdc00;
const SURROGATE_MASK = 0xfc00;

/** -1 if it has a lone surrogate, which an encoder would replace. */
function utf8Length(text: string): number {
  let length = text.length;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit < 0x80) continue;
    length += unit < 0x800 ? 1 : 2;
    const block = unit & SURROGATE_MASK;
    if (block === LOW_SURROGATES) return -1;
    if (block === HIGH_SURROGATES && (text.charCodeAt(++at) & SURROGATE_MASK) !== LOW_SURROGATES) {
      return -1;
    }
  }
  return length;
}

/** `refusal` for one entry of an argument. */
export function refusalAt(
  code: ErrorCode,
  argument: string,
  position: number,
  problem: string,
): Error {
  const error = refusal(code, `${argument}[${position}]`, problem);
  return Object.assign(error, { argument, position });
}

export function encodeStrings(
  given: unknown,
  argument: string,
): { bytes: Uint8Array; lengths: Int32Array } {
  if (typeof given !== "string" && !Array.isArray(given)) {
    throw refusal("dtype", argument, `is ${shown(given)}, not a string or an array of them`);
  }
  const texts: readonly unknown[] = Array.isArray(given) ? given : [given];
  const lengths = new Int32Array(texts.length);
  for (let place = 0; place < texts.length; place++) {
    const text = texts[place];
    if (typeof text !== "string") {
      throw refusalAt("dtype", argument, place, `is ${shown(text)}, not a string`);
    }
    lengths[place] = text.length;
  }
  const joined = texts.join("");
  const bytes = encoder.encode(joined);
  const isAscii = bytes.length === joined.length;
  if (!isAscii) (texts as string[]).forEach((text, place) => (lengths[place] = utf8Length(text)));
  const broken = lengths.indexOf(-1);
  if (broken >= 0) throw refusalAt("argument", argument, broken, "has a lone surrogate");
  return { bytes, lengths };
}

/** Two handles that last until the call ends. */
export function textOperands(texts: unknown, argument: string): [texts: Pointer, lengths: Pointer] {
  const { bytes, lengths } = encodeStrings(texts, argument);
  return [operand(bytes, argument), operand(lengths, argument)];
}

export function decodeStrings(strings: Tensor, lengths: Tensor): string[] {
  const bytes = strings.toArray("u8");
  let end = 0;
  return Array.from(lengths.toArray("u32"), (length) =>
    decoder.decode(bytes.subarray(end, (end += length))),
  );
}

/** The strings whose two tensors `make` writes at the addresses that it is given. */
export function producedStrings(make: (strings: Pointer, lengths: Pointer) => number): string[] {
  return scope(() => {
    const slots = results.slots(2);
    check(make(slots, results.slot(slots, 1)));
    return decodeStrings(results.one(slots), results.one(slots, 1));
  });
}
