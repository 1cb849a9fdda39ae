import * as read from "./arguments.js";
import { check, context, operate, produce, refusal, temporary } from "./call.js";
import * as downloads from "./downloads.js";
import type { Arrays, Dtype, TypedArray } from "./dtypes.js";
import { ARRAYS, carrier, dtypeOfArray } from "./dtypes.js";
import { shown, StrewnError } from "./errors.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { type List, type Lists, nest, type Nested, type NumberList, pack } from "./lists.js";
import { forgetConversions, noteConversion, requireNoLostGradient } from "./lost-gradients.js";
import { Adopted, Resource } from "./resource.js";
import { packed, upload } from "./uploads.js";

/** What a call takes for a tensor. A typed array is a vector. All but a `Tensor` are copied. */
export type TensorLike = Tensor | TypedArray | List;

/** `console.log` shows the values of a tensor up to this size. */
const MOST_SHOWN = 1000;

/** An element type, a shape and strides over shared storage. `tensor` and operators make one. */
export class Tensor extends Resource {
  /** Whether its number may serve as a constant: see lost-gradients.ts. */
  #settled = false;

  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, c.stw_tensor_release);
  }

  get dtype(): Dtype {
    return this.call("dtype", downloads.dtypeOf);
  }

  get shape(): number[] {
    return this.call("shape", (handle) => downloads.perAxis(handle, c.stw_tensor_shape));
  }

  /** The size of one axis. A capture fixes that size alone, where `shape` and `size` fix all. */
  extent(axis: number): number {
    return this.call("extent", (handle) => c.stw_tensor_extent(handle, read.integer(axis, "axis")));
  }

  /** In elements. They may be zero or negative. */
  get strides(): number[] {
    return this.call("strides", (handle) => downloads.perAxis(handle, c.stw_tensor_strides));
  }

  get ndim(): number {
    return this.call("ndim", c.stw_tensor_ndim);
  }

  /** The number of elements. */
  get size(): number {
    return this.call("size", c.stw_tensor_size);
  }

  get device(): string {
    return this.call("device", c.stw_tensor_device) ?? "";
  }

  get isReadOnly(): boolean {
    return this.call("isReadOnly", c.stw_tensor_is_read_only) !== 0;
  }

  /** For a quantised table 8 or 4, and otherwise 0. */
  get quantizedBits(): number {
    return this.call("quantizedBits", c.stw_tensor_quantized_bits);
  }

  /** For a quantised table the width of its decoded rows, and otherwise 0. */
  get quantizedWidth(): number {
    return this.call("quantizedWidth", c.stw_tensor_quantized_width);
  }

  /** Setting it makes a floating-point tensor a parameter, or a constant again. */
  get requiresGrad(): boolean {
    return this.call("requiresGrad", c.stw_tensor_requires_grad) !== 0;
  }

  set requiresGrad(value: boolean) {
    this.call("requiresGrad", (handle) => {
      check(c.stw_tensor_set_requires_grad(context(), handle, read.flag(value, "requiresGrad")));
    });
  }

  /** Adds this tensor's gradient to each parameter's pending one. `outputGrad` defaults to ones. */
  backward(outputGrad?: TensorLike): void {
    this.call("backward", (handle) => {
      check(c.stw_backward(context(), handle, gradientFor(this, outputGrad)));
      this.settle();
    });
  }

  /** A new dense copy of the current context's part of the pending gradient, or null. */
  grad(): Tensor | null {
    return this.call("grad", (handle) => {
      const gradient = produce((out) => c.stw_pending_grad(context(), handle, out));
      return gradient ? adoptTensor(gradient) : null;
    });
  }

  /** A row-major copy of the elements, converted as by `cast` if a type is given. */
  toArray(): Arrays[Dtype];
  toArray<D extends Dtype>(dtype: D): Arrays[D];
  toArray(dtype?: Dtype): Arrays[Dtype] {
    return this.call("toArray", (handle) => {
      if (dtype !== undefined) read.dtype(dtype, "dtype");
      const carried = carrier(dtype ?? this.dtype);
      return downloads.readInto(new ARRAYS[carried](this.size), handle, carried);
    });
  }

  /** `toArray` into the caller's array, which has one element for each of the tensor's. */
  read<T extends TypedArray>(array: T): T {
    return this.call("read", (handle) => {
      const dtype = dtypeOfArray(array);
      if (dtype) return downloads.readInto(array, handle, dtype);
      throw refusal("argument", "array", `is ${shown(array)}, not a typed array that Strewn has`);
    });
  }

  /**
   * The elements as nested arrays of numbers. An i64 that no number holds exactly is an error, and
   * so is another number of axes than `ndim`, which gives the result its type.
   */
  toList<Expected extends NumberList = NumberList>(): Expected;
  toList<Axes extends keyof Lists>(ndim: Axes): Lists[Axes];
  toList(ndim?: number): NumberList {
    return this.call("toList", (handle) => {
      const { shape } = this;
      if (ndim === undefined || read.integer(ndim, "ndim") === shape.length) {
        return nest(downloads.numbers(handle), shape);
      }
      throw refusal("shape", "ndim", `is ${ndim}, and the shape is [${shape.join(", ")}]`);
    });
  }

  /** The only element, as `toList` gives it. It is a constant, through which no gradient flows. */
  item(): number {
    return this.call("item", (handle) => {
      downloads.requireOneElement(handle);
      this.settle();
      return downloads.numbers(handle)[0] ?? NaN;
    });
  }

  /** As `toList`, but with booleans for bool. `tensor` takes the result. */
  override toJSON(): Nested<number | boolean> {
    return this.call("JSON.stringify", downloads.plainValues);
  }

  /** To `<`, `+`, `Number` and templates, a tensor is its only element. Several are an error. */
  [Symbol.toPrimitive](hint: string): number | bigint | boolean {
    return this.call(hint === "string" ? "String" : "Number", (handle) => {
      const value = downloads.onlyElement(handle);
      if (hint !== "string" && !this.#settled && this.requiresGrad) noteConversion(Number(value));
      return value;
    });
  }

  /**
   * Its gradients have been taken, or `item` has asked for it as a constant.
   * @internal
   */
  settle(): void {
    this.#settled = true;
    forgetConversions();
  }

  /** The type and the shape. */
  override toString(): string {
    if (this.released) return "Tensor(released)";
    return `Tensor(${this.dtype} [${downloads.peekShape(this.handle()).join(", ")}])`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](
    _depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ): string {
    // A capture would refuse the values, and fix the size.
    const unread = this.released || c.stw_context_capturing(context()) || this.size > MOST_SHOWN;
    if (unread) return this.toString();
    try {
      return `${this.toString()} ${inspect(this.toJSON(), { ...options, depth: null })}`;
    } catch (error) {
      if (error instanceof StrewnError && error.code === "dtype") return this.toString();
      throw error;
    }
  }

  /** @internal */
  protected override get wayOut(): string {
    return "toList and toArray give its values, and split its rows";
  }
}

/** A tensor that takes over one reference to an `stw_tensor`. */
export function adoptTensor(handle: Pointer): Tensor {
  return new Tensor(new Adopted(handle));
}

/** A handle that lasts until the call ends. Numbers and lists take the type `like`. */
export function operand(value: unknown, argument: string, like?: Dtype): Pointer {
  if (value instanceof Tensor) return value.handle(argument);
  return temporary(upload(packed(value, argument, like), argument));
}

/** The handle of an output's incoming gradient, or null for ones. */
export function gradientFor(output: Tensor, outputGrad: TensorLike | undefined): Pointer {
  if (outputGrad instanceof Tensor) return outputGrad.handle("outputGrad");
  return outputGrad === undefined ? 0 : operand(outputGrad, "outputGrad", output.dtype);
}

export interface TensorOptions {
  /** By default a typed array's own type. A list gives f32, or i64 for bigints, or bool. */
  dtype?: Dtype | undefined;
  /** The shape in which the values are laid out, row by row. */
  shape?: readonly number[] | undefined;
  requiresGrad?: boolean | undefined;
}

/** A tensor on the context's device with a copy of `data`. An integer type takes only what fits. */
export function tensor(data: TypedArray | List, options?: TensorOptions): Tensor {
  return operate("tensor", () => {
    read.onlyKeys(options, ["dtype", "shape", "requiresGrad"]);
    const { dtype, shape, requiresGrad } = options ?? {};
    if (dtype !== undefined) read.dtype(dtype, "dtype");
    if (data instanceof Tensor) throw refusal("argument", "data", "is a tensor: use copy or cast");
    requireNoLostGradient(data, "data");
    const converts =
      dtype !== undefined && ArrayBuffer.isView(data) && dtype !== dtypeOfArray(data);
    const values = (converts ? pack : packed)(data, "data", dtype);
    if (shape !== undefined) requireSize(shape, values.elements.length);
    return created(upload(shape ? { ...values, shape } : values, "data"), requiresGrad);
  });
}

function requireSize(shape: readonly number[], count: number): void {
  const extents = read.array(shape, "shape").map((extent) => read.integer(extent, "shape"));
  if (extents.reduce<number>((size, extent) => size * Number(extent), 1) !== count) {
    throw refusal("shape", "shape", `is [${shape.join(", ")}], and data has ${count} values`);
  }
}

/** `adoptTensor`, as a parameter if that was asked for. */
export function created(handle: Pointer, requiresGrad: boolean | undefined): Tensor {
  const result = adoptTensor(handle);
  try {
    if (requiresGrad !== undefined) result.requiresGrad = requiresGrad;
  } catch (error) {
    result.release();
    throw error;
  }
  return result;
}
