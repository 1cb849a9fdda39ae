import { exactResult, type Integer, type Pointer } from "./frame.js";
import * as c from "./generated/functions.js";

// In the order of `stw_status`, from 1.
const CODES = [
  "argument",
  "shape",
  "dtype",
  "index",
  "memory",
  "io",
  "format",
  "read_only",
  "autograd",
  "backend",
  "not_found",
  "internal",
] as const;

export type ErrorCode = (typeof CODES)[number];

/** Every failure of a call. A failed call changes nothing, and the next one works. */
export class StrewnError extends Error {
  override name = "StrewnError";
  readonly code: ErrorCode;
  /** The function that failed, by its name in C if the library found the fault. */
  function = "";
  /** The argument at fault, or "" where no single one is. */
  argument = "";
  /**
   * For the code "index", the bad value, which is a bigint only beyond 2^53. For a step whose
   * gradient is not finite, the parameter's group.
   */
  value: Integer = 0;
  /**
   * For the code "index", the value's row-major position in the argument. For such a step, the
   * parameter's place in its group. For a bad text or a model's bad row, its place.
   * Otherwise -1.
   */
  position = -1;
  /** For the code "index", the size that the value was checked against. */
  limit = 0;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function lastError(context: Pointer): StrewnError {
  const code = CODES[c.stw_error_status(context) - 1] ?? "internal";
  const error = new StrewnError(code, c.stw_error_message(context) ?? "");
  error.function = c.stw_error_function(context) ?? "";
  error.argument = c.stw_error_argument(context) ?? "";
  error.position = c.stw_error_position(context);
  error.limit = c.stw_error_limit(context);
  const value = c.stw_error_value(context);
  error.value = Number.isSafeInteger(value) ? value : exactResult();
  return error;
}

/** A value as a message shows it. */
export function shown(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  }
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const kind = (value as { constructor?: { name: string } }).constructor?.name ?? "Object";
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}
