// The JavaScript side of native/frame.h. Offsets count bytes of the scratch memory.
import { engine } from "./engine/index.js";
import type { Pointer } from "./engine/types.js";

export type { Pointer };

/** A 64-bit integer. Beyond 2^53, only a bigint is exact. */
export type Integer = number | bigint;

export const SLOT_SIZE = 8;
export const FRAME_SIZE = 16 * SLOT_SIZE;
const HIGH = 2 ** 32;

export function storeInteger(offset: number, value: Integer): void {
  const { scratch } = engine;
  if (typeof value === "bigint") {
    scratch.setBigInt64(offset, value, true);
  } else {
    scratch.setInt32(offset, value, true);
    scratch.setInt32(offset + 4, Math.floor(value / HIGH), true);
  }
}

export function storeReal(offset: number, value: number): void {
  engine.scratch.setFloat64(offset, value, true);
}

export function storePointer(offset: number, value: Pointer): void {
  if (engine.pointerSize === 8) storeInteger(offset, value);
  else engine.scratch.setUint32(offset, value, true);
}

function loadInteger(offset: number): number {
  const { scratch } = engine;
  return scratch.getInt32(offset + 4, true) * HIGH + scratch.getUint32(offset, true);
}

export function loadPointer(offset: number): Pointer {
  return engine.pointerSize === 8 ? loadInteger(offset) : engine.scratch.getUint32(offset, true);
}

export function putInteger(slot: number, value: Integer): void {
  storeInteger(slot * SLOT_SIZE, value);
}

export function putReal(slot: number, value: number): void {
  storeReal(slot * SLOT_SIZE, value);
}

export function call(number: number): void {
  storeInteger(0, number);
  engine.call();
}

export function integer(): number {
  return loadInteger(0);
}

/** The last function's integer result with all its 64 bits. */
export function exactResult(): bigint {
  return engine.scratch.getBigInt64(0, true);
}

export function real(): number {
  return engine.scratch.getFloat64(0, true);
}

export function text(): string | null {
  const address = integer();
  return address ? engine.text(address) : null;
}
