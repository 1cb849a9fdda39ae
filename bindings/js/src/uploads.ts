// Copies JavaScript's values into new tensors, whose handles the caller releases.
import { integers } from "./arguments.js";
import { context, lend, produce, refusal, temporary } from "./call.js";
import { carrier, type Dtype, dtypeOfArray, DTYPES, type TypedArray } from "./dtypes.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { isScalar, pack, type Packed } from "./lists.js";

export function cast(tensor: Pointer, dtype: Dtype): Pointer {
  return produce((out) => c.stw_cast(context(), tensor, DTYPES[dtype], out));
}

/** A typed array keeps its type, and numbers and lists take `like`. */
export function packed(value: unknown, argument: string, like: Dtype | undefined): Packed {
  const dtype = dtypeOfArray(value);
  if (dtype) return { dtype, shape: [(value as TypedArray).length], elements: value as TypedArray };
  if (ArrayBuffer.isView(value)) {
    throw refusal("dtype", argument, `is ${shown(value)}, whose element type Strewn lacks`);
  }
  if (Array.isArray(value) || isScalar(value)) return pack(value, argument, like);
  throw refusal("argument", argument, `is ${shown(value)}, not a tensor, an array or a number`);
}

export function upload({ dtype, shape, elements }: Packed, argument: string): Pointer {
  const carried = carrier(dtype);
  const extents = integers(shape, "shape");
  const values = lend(elements, argument);
  const tensor = produce((out) =>
    c.stw_tensor_create(context(), DTYPES[carried], extents, shape.length, values, out),
  );
  return carried === dtype ? tensor : cast(temporary(tensor), dtype);
}
