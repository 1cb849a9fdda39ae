// Between nested JavaScript arrays and packed typed ones.
import { refusal } from "./call.js";
import { ARRAYS, type Dtype, type TypedArray } from "./dtypes.js";
import { shown } from "./errors.js";
import { STW_MAX_NDIM } from "./generated/constants.js";

export type Scalar = number | bigint | boolean;

/** A number, or arrays of them to any depth. Typed arrays may be the innermost. */
export type List = Scalar | readonly (List | TypedArray)[];

export type Nested<Element> = Element | Nested<Element>[];

export type NumberList = Nested<number>;

/** By the number of axes. */
export interface Lists {
  0: number;
  1: number[];
  2: number[][];
  3: number[][][];
  4: number[][][][];
}

export interface Packed {
  readonly dtype: Dtype;
  readonly shape: readonly number[];
  readonly elements: TypedArray;
}

const RANGES: Partial<Record<Dtype, readonly [number, number]>> = {
  i8: [-128, 127],
  u8: [0, 255],
  i32: [-(2 ** 31), 2 ** 31 - 1],
  u32: [0, 2 ** 32 - 1],
  i64: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  bool: [0, 1],
};

function isRow(value: unknown): value is ArrayLike<unknown> & Iterable<unknown> {
  if (typeof value !== "object") return false;
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

export function isScalar(value: unknown): value is Scalar {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
}

/** Whether the type holds the value: exactly, unless it is floating-point. */
function fits(value: unknown, dtype: Dtype): value is Scalar {
  if (typeof value === "bigint" && dtype === "i64") return BigInt.asIntN(64, value) === value;
  if (!isScalar(value)) return false;
  const range = RANGES[dtype];
  const number = Number(value);
  return !range || (Number.isInteger(number) && number >= range[0] && number <= range[1]);
}

/** With no `wanted` type, the first value decides: bool, i64 for a bigint, and otherwise f32. */
export function pack(list: unknown, argument: string, wanted: Dtype | undefined): Packed {
  const shape: number[] = [];
  let first = list;
  for (; isRow(first); first = first[0]) {
    if (shape.push(first.length) > STW_MAX_NDIM) {
      throw refusal("shape", argument, `has more than ${STW_MAX_NDIM} axes`);
    }
  }
  const dtype =
    wanted ?? (typeof first === "boolean" ? "bool" : typeof first === "bigint" ? "i64" : "f32");
  const elements = new ARRAYS[dtype](shape.reduce((size, extent) => size * extent, 1));
  const convert = dtype === "i64" ? BigInt : Number;
  let count = 0;

  function visit(value: unknown, axis: number): void {
    const extent = shape[axis];
    if (extent === undefined ? isRow(value) : !isRow(value) || value.length !== extent) {
      throw refusal("shape", argument, `is ragged: its first entries give [${shape.join(", ")}]`);
    }
    if (isRow(value)) {
      for (const inner of value) visit(inner, axis + 1);
    } else if (fits(value, dtype)) {
      elements[count++] = convert(value);
    } else {
      const place = axis ? `has ${shown(value)} at position ${count}` : `is ${shown(value)}`;
      throw refusal("dtype", argument, `${place}, which is no ${dtype}`);
    }
  }

  visit(list, 0);
  return { dtype, shape, elements };
}

export function nest<T>(values: ArrayLike<T>, shape: readonly number[]): Nested<T> {
  let next = 0;
  function build(axis: number): Nested<T> {
    const length = shape[axis];
    if (length === undefined) return values[next++] as T;
    return Array.from({ length }, () => build(axis + 1));
  }
  return build(0);
}
