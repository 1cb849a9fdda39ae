// The kinds of column that ready-made models take, and how each becomes tensors of the C API.
import type { TypedArray } from "../dtypes.js";
import { shown } from "../errors.js";
import { encodeStrings, refusalAt } from "../strings.js";
import { encodeIds } from "./ids.js";

/** An array or a typed array. */
export interface Values extends ArrayLike<unknown> {
  slice(start?: number, end?: number): Values;
}

/** The elements of a tensor argument, or null for one that is left out. */
export type Encoded = TypedArray | null;

/** It serves one call, since its first value fixes the type of all later ones. */
export interface Column {
  /** That of the C argument. */
  readonly name: string;
  /** Whether the whole column may be left out. It then stands for one null argument. */
  readonly isOptional?: boolean;
  encode(values: Values): Encoded[];
  /** The row of the entry at this position, if a row may have several. */
  rowOf?(values: Values, position: number): number;
}

export function textColumn(): Column {
  return {
    name: "texts",
    encode(values) {
      const { bytes, lengths } = encodeStrings(values, "texts");
      return [bytes, lengths];
    },
  };
}

export function idColumn(name: string): Column {
  let areStrings: boolean | undefined;
  return {
    name,
    encode(values) {
      if (values.length > 0) areStrings ??= typeof values[0] === "string";
      return encodeIds(values, name, areStrings ?? false);
    },
  };
}

export function numberColumn(name: string): Column {
  return {
    name,
    isOptional: true,
    encode(values) {
      const numbers = new Float64Array(values.length);
      for (let row = 0; row < values.length; row++) {
        const value = values[row];
        if (typeof value !== "number") {
          throw refusalAt("dtype", name, row, `is ${shown(value)}, not a number`);
        }
        numbers[row] = value;
      }
      return [numbers];
    },
  };
}

function countOf(labels: unknown): number {
  return Array.isArray(labels) ? labels.length : 1;
}

/** Each row has a label, or else each has an array of them. */
export function labelColumn(): Column {
  const ids = idColumn("labels");
  let areArrays: boolean | undefined;
  return {
    name: "labels",
    encode(values) {
      areArrays ??= Array.isArray(values[0]);
      if (!areArrays) return [...ids.encode(values), null];
      const labels: unknown[] = [];
      for (const value of Array.from(values)) {
        if (!Array.isArray(value)) {
          const problem = `is ${shown(value)}, and those before it are arrays`;
          throw refusalAt("dtype", "labels", labels.length, problem);
        }
        for (const label of value) labels.push(label);
      }
      return [...ids.encode(labels), Int32Array.from(values, countOf)];
    },
    rowOf(values, position) {
      if (!areArrays) return position;
      let end = 0;
      return Array.from(values).findIndex((labels) => (end += countOf(labels)) > position);
    },
  };
}
