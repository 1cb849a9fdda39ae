/** The typed array for each element type. JavaScript has none for 16-bit floats. */
interface AnyArrays {
  f32: Float32Array;
  f64: Float64Array;
  f16: Float32Array;
  bf16: Float32Array;
  i8: Int8Array;
  u8: Uint8Array;
  i32: Int32Array;
  u32: Uint32Array;
  i64: BigInt64Array;
  bool: Uint8Array;
}

export type Dtype = keyof AnyArrays;

/** Those that calls give. Like a slice, each has a plain buffer, as `Blob` and transfers demand. */
export type Arrays = { [D in Dtype]: ReturnType<AnyArrays[D]["slice"]> };

export type Bytes = Arrays["u8"];

/** The arrays that can stand for a tensor. */
export type TypedArray = AnyArrays[Dtype] | Uint8ClampedArray;

// In the order of `stw_dtype`, from 1.
export const ARRAYS = {
  f32: Float32Array,
  f64: Float64Array,
  f16: Float32Array,
  bf16: Float32Array,
  i8: Int8Array,
  u8: Uint8Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  bool: Uint8Array,
} as const;

const NAMES = Object.keys(ARRAYS) as Dtype[];

export const DTYPES = Object.fromEntries(NAMES.map((name, place) => [name, place + 1])) as Record<
  Dtype,
  number
>;

export function dtypeNamed(number: number): Dtype | undefined {
  return NAMES[number - 1];
}

/** The type in which values of `dtype` travel to and from JavaScript. */
export function carrier(dtype: Dtype): Dtype {
  return dtype === "f16" || dtype === "bf16" ? "f32" : dtype;
}

// By tag and not by class, since an array may come from another realm.
const BY_TAG = new Map<unknown, Dtype>([
  ["Float32Array", "f32"],
  ["Float64Array", "f64"],
  ["Int8Array", "i8"],
  ["Uint8Array", "u8"],
  ["Uint8ClampedArray", "u8"],
  ["Int32Array", "i32"],
  ["Uint32Array", "u32"],
  ["BigInt64Array", "i64"],
]);

/** The element type of a typed array, if Strewn has it. */
export function dtypeOfArray(value: unknown): Dtype | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  return BY_TAG.get((value as TypedArray)[Symbol.toStringTag]);
}
