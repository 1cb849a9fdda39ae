// The tensor arguments of operators, as handles that last until the call ends.
import { array } from "./arguments.js";
import { pointers, refusal } from "./call.js";
import { type Dtype, dtypeOfArray } from "./dtypes.js";
import type { Pointer } from "./frame.js";
import { requireNoLostGradient } from "./lost-gradients.js";
import { instance } from "./resource.js";
import { operand, Tensor } from "./tensor.js";

export function one(value: unknown, argument: string, like?: Dtype): Pointer {
  requireNoLostGradient(value, argument);
  return operand(value, argument, like);
}

/** The type that numbers and lists take among these operands: that of the first which has one. */
export function sharedDtype(values: readonly unknown[]): Dtype | undefined {
  // Asking a tensor costs calls, which most operators can do without.
  if (values.every((value) => value instanceof Tensor || value === undefined)) return undefined;
  for (const value of values) {
    if (value instanceof Tensor && !value.released)
      return value.quantizedBits ? "f32" : value.dtype;
    const dtype = dtypeOfArray(value);
    if (dtype) return dtype;
  }
  return undefined;
}

/** `sharedDtype` for operands that come in lists, some of which may be left out. */
export function listedDtype(...lists: unknown[]): Dtype | undefined {
  return sharedDtype(lists.filter(Array.isArray).flat());
}

export function optional(value: unknown, argument: string, like?: Dtype): Pointer {
  return value === undefined || value === null ? 0 : one(value, argument, like);
}

/** A tensor that the call changes or keeps, for which a copy of an array would not do. */
export function held(value: unknown, argument: string): Pointer {
  return instance(value, argument, Tensor).handle(argument);
}

/** A C array of such tensors. */
export function heldList(values: unknown, argument: string): Pointer {
  return pointers(
    Array.from(array(values, argument), (value) => held(value, argument)),
    argument,
  );
}

function listOf(convert: typeof one) {
  return (values: unknown, argument: string, like: Dtype | undefined, count: number): Pointer => {
    const entries = array(values, argument);
    if (entries.length !== count) {
      throw refusal("argument", argument, `has ${entries.length} entries, not ${count}`);
    }
    return pointers(
      Array.from(entries, (value) => convert(value, argument, like)),
      argument,
    );
  };
}

/** A C array of `count` operands. */
export const list = listOf(one);

const listWithGaps = listOf(optional);

/** Likewise, where the list or any of its entries may be left out. */
export function optionalList(
  values: unknown,
  argument: string,
  like: Dtype | undefined,
  count: number,
): Pointer {
  return values === undefined ? 0 : listWithGaps(values, argument, like, count);
}
