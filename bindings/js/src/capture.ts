import * as read from "./arguments.js";
import { check, context, produce, refusal, within } from "./call.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { Graph } from "./graph.js";
import { byName, type Named } from "./names.js";
import { held } from "./operands.js";
import { Adopted } from "./resource.js";
import { scope, synchronously } from "./scope.js";
import { adoptTensor, Tensor, type TensorLike } from "./tensor.js";
import { packed, upload } from "./uploads.js";

export interface CaptureOptions<Input extends string, Weights = Record<string, Tensor>> {
  /** Weights and state by name, which the graph shares. Other tensors become constants. */
  parameters?: Named<Weights, Tensor> | undefined;
  /** Fixes an input's extents, but for those that are -1. By default all vary. */
  shapes?: Readonly<Partial<Record<Input, readonly number[]>>> | undefined;
}

function example(value: unknown, name: string): Tensor {
  return value instanceof Tensor
    ? value
    : adoptTensor(upload(packed(value, name, undefined), name));
}

function extents(shape: unknown, name: string, { ndim }: Tensor): Pointer {
  if (shape === undefined) return 0;
  if (read.length(shape, "shapes") === ndim) return read.integers(shape, "shapes");
  throw refusal("shape", "shapes", `must give ${shown(name)} the ${ndim} axes of its example`);
}

function declare(
  examples: Record<string, Tensor>,
  options: CaptureOptions<string, unknown> = {},
): void {
  const shapes = new Map(Object.entries(read.record(options.shapes ?? {}, "shapes")));
  for (const [name, tensor] of Object.entries(examples)) {
    const shape = extents(shapes.get(name), name, tensor);
    check(c.stw_capture_input(context(), read.text(name, "name"), held(tensor, name), shape));
    shapes.delete(name);
  }
  for (const name of shapes.keys()) {
    throw refusal("argument", "shapes", `names ${shown(name)}, which is no input`);
  }
  for (const [name, tensor] of Object.entries(
    read.record(options.parameters ?? {}, "parameters"),
  )) {
    check(c.stw_capture_parameter(context(), read.text(name, "name"), held(tensor, name)));
  }
}

/**
 * Calls `body` once on the example `inputs`, and gives its operator calls as a graph. `body` is a
 * scope, and returns the outputs by name. An example fixes its input's type, so give ids as typed
 * arrays or tensors.
 */
export function capture<Input extends string, Output extends string, Weights>(
  body: (inputs: Record<Input, Tensor>) => Record<Output, Tensor>,
  inputs: Readonly<Record<Input, TensorLike>>,
  options?: CaptureOptions<Input, Weights>,
): Graph<Output> {
  return scope(() =>
    within("capture", () => {
      read.onlyKeys(options, ["parameters", "shapes"]);
      const given = read.record(inputs, "inputs");
      const examples = byName(Object.keys(given), (name) => example(given[name], name));
      check(c.stw_capture_begin(context()));
      try {
        declare(examples, options);
        const outputs: unknown = synchronously("capture", () => body(examples));
        if (outputs instanceof Tensor) {
          throw refusal("argument", "body", "gave a tensor, and must name it: { output: tensor }");
        }
        for (const [name, tensor] of Object.entries(read.record(outputs, "the result of body"))) {
          check(c.stw_capture_output(context(), read.text(name, "name"), held(tensor, name)));
        }
        return new Graph<Output>(new Adopted(produce((out) => c.stw_capture_end(context(), out))));
      } finally {
        c.stw_capture_cancel(context());
      }
    }),
  );
}
