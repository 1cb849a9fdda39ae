// Catches `sw.add(loss, 0.01 * penalty)`, in which JavaScript's `*` drops the penalty's gradient.
//
// A tensor is asked for its number in the same way by `*` as by `<`, which has to work. So the
// numbers that tensors with gradients give out are remembered, and an operand is refused if it is
// plainly made from one. Any other arithmetic cannot be told from a constant.
import { context, refusal } from "./call.js";
import { stw_context_recording } from "./generated/functions.js";

const MOST_REMEMBERED = 16;
/** A factor that somebody typed, such as 0.01 or 256, has at most this many digits. */
const FACTOR_DIGITS = 4;
/** A number with more digits than this is no multiple of another by chance. */
const ROUND_DIGITS = 6;

const givenOut: number[] = [];

function hasAtMost(digits: number, value: number): boolean {
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded - value) <= 4 * Number.EPSILON * Math.abs(value);
}

function isMadeFrom(operand: number, source: number): boolean {
  if (!Number.isFinite(operand) || !Number.isFinite(source)) return false;
  if (operand === source) return operand !== 0 && operand !== 1;
  if (hasAtMost(ROUND_DIGITS, operand) || hasAtMost(ROUND_DIGITS, source)) return false;
  return hasAtMost(FACTOR_DIGITS, operand / source) || hasAtMost(FACTOR_DIGITS, source / operand);
}

/** JavaScript has converted a tensor that requires gradients to `value`. */
export function noteConversion(value: number): void {
  if (!stw_context_recording(context())) return;
  if (givenOut.push(value) > MOST_REMEMBERED) givenOut.shift();
}

export function forgetConversions(): void {
  givenOut.length = 0;
}

export function requireNoLostGradient(operand: unknown, argument: string): void {
  if (typeof operand !== "number") return;
  if (!givenOut.some((source) => isMadeFrom(operand, source))) return;
  if (!stw_context_recording(context())) return;
  forgetConversions();
  throw refusal(
    "autograd",
    argument,
    `is ${operand}, which JavaScript's arithmetic made from a tensor, without its gradient. ` +
      "Use multiply and the other operators, or item() for a constant",
  );
}
