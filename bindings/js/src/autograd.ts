import * as read from "./arguments.js";
import { check, context, operate, refusal, within } from "./call.js";
import * as c from "./generated/functions.js";
import { held, heldList } from "./operands.js";
import { Layout } from "./options.js";
import * as results from "./results.js";
import { gradientFor, type Tensor, type TensorLike } from "./tensor.js";

export interface GradOptions {
  /** It has the output's shape. Default ones. */
  outputGrad?: TensorLike | undefined;
  /** Record the gradients too, for second derivatives. Default `false`. */
  differentiable?: boolean | undefined;
}
const GRAD = new Layout(c.stw_grad_options_init, { differentiable: "flag" });

/** The dense gradient of `output`, which was recorded, by each input. Nothing becomes pending. */
export function grad<const Inputs extends readonly Tensor[]>(
  output: Tensor,
  inputs: Inputs,
  options?: GradOptions,
): results.OneForEach<Inputs> {
  return operate("grad", () => {
    const count = read.length(inputs, "inputs");
    const slots = results.slots(count);
    if (!c.stw_tensor_requires_grad(held(output, "output"))) {
      const causes = "from values that were read, under noGrad or by an asynchronous call";
      throw refusal(
        "autograd",
        "output",
        `has no gradients: it is constant, or was made ${causes}`,
      );
    }
    const status = c.stw_grad(
      context(),
      held(output, "output"),
      heldList(inputs, "inputs"),
      count,
      gradientFor(output, options?.outputGrad),
      GRAD.fill(options, ["outputGrad"]),
      slots,
    );
    check(status);
    output.settle();
    return results.list(slots, inputs);
  });
}

/** Drops the current context's part of a parameter's pending gradient, or of all. */
export function clearGrad(parameter?: Tensor): void {
  within("clearGrad", () => {
    check(c.stw_clear_grad(context(), parameter === undefined ? 0 : held(parameter, "parameter")));
  });
}
