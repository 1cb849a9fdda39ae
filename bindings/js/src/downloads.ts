// Copies a tensor's shape and elements into JavaScript's values.
import { context, produce, receive, refusal, temporary, within } from "./call.js";
import { type Bytes, type Dtype, dtypeNamed, DTYPES, type TypedArray } from "./dtypes.js";
import { engine } from "./engine/index.js";
import { bytesOf } from "./engine/types.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { nest, type Nested, type Scalar } from "./lists.js";

export function dtypeOf(tensor: Pointer): Dtype {
  return dtypeNamed(c.stw_tensor_dtype(tensor)) ?? "f32";
}

/** The shape or the strides, as `property` gives them. */
export function perAxis(tensor: Pointer, property: (tensor: Pointer) => Pointer): number[] {
  const values = new BigInt64Array(c.stw_tensor_ndim(tensor));
  engine.read(property(tensor), bytesOf(values));
  return Array.from(values, Number);
}

/** For messages: a capture fixes no size for it. */
export function peekShape(tensor: Pointer): number[] {
  return perAxis(tensor, c.stw_tensor_peek_shape);
}

export function readInto<T extends TypedArray>(array: T, tensor: Pointer, dtype: Dtype): T {
  receive(array, (values) =>
    c.stw_tensor_read(context(), tensor, DTYPES[dtype], values, array.length),
  );
  return array;
}

/** All elements. An i64 that no number holds exactly is an error. */
export function numbers(tensor: Pointer): Float64Array {
  const values = readInto(new Float64Array(c.stw_tensor_size(tensor)), tensor, "f64");
  if (dtypeOf(tensor) === "i64" && !values.every(Number.isSafeInteger)) {
    throw refusal("dtype", "this", "holds an integer beyond 2^53; toArray gives bigints");
  }
  return values;
}

/** The elements as nested arrays of numbers, or of booleans. */
export function plainValues(tensor: Pointer): Nested<number | boolean> {
  if (c.stw_tensor_quantized_bits(tensor)) {
    throw refusal("dtype", "this", "is quantised; dequantizeRows gives its values");
  }
  const values = numbers(tensor);
  const shape = perAxis(tensor, c.stw_tensor_shape);
  return dtypeOf(tensor) === "bool"
    ? nest(Array.from(values, Boolean), shape)
    : nest(values, shape);
}

export function requireOneElement(tensor: Pointer): void {
  if (c.stw_tensor_size(tensor) === 1) return;
  const shape = peekShape(tensor).join(", ");
  throw refusal("shape", "this", `has shape [${shape}], not one element; toList gives them all`);
}

/** The only element, exactly: a boolean, a number, or a bigint beyond 2^53. */
export function onlyElement(tensor: Pointer): Scalar {
  requireOneElement(tensor);
  const dtype = dtypeOf(tensor);
  const [value = NaN] = readInto(new Float64Array(1), tensor, "f64");
  if (dtype === "bool") return value !== 0;
  if (dtype !== "i64" || Number.isSafeInteger(value)) return value;
  return readInto(new BigInt64Array(1), tensor, "i64")[0] ?? 0n;
}

/** The bytes of the u8 tensor that `make` gives. */
export function producedBytes(name: string, make: (out: Pointer) => number): Bytes {
  return within(name, () => {
    const handle = temporary(produce(make));
    const bytes = new Uint8Array(c.stw_tensor_size(handle));
    engine.read(c.stw_tensor_data(handle), bytes);
    return bytes;
  });
}
