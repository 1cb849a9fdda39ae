import { context, operate, produce } from "./call.js";
import type { Pointer } from "./frame.js";
import type * as c from "./generated/functions.js";
import { type Job, produceAsync } from "./job.js";
import { Resource } from "./resource.js";
import { detached } from "./scope.js";
import { textOperands } from "./strings.js";
import { adoptTensor, type Tensor } from "./tensor.js";

/** What `Embedder` and `FastText` share: calls that take a batch of texts. */
export abstract class TextModel extends Resource {
  /** @internal */
  protected vectors(
    name: string,
    embed: typeof c.stw_embedder_embed,
    texts: unknown,
    argument = "texts",
  ): Tensor {
    return operate(name, () => {
      const batch = textOperands(texts, argument);
      return adoptTensor(produce((out) => embed(context(), this.handle(), ...batch, out)));
    });
  }

  /** @internal */
  protected vectorsAsync(
    callee: "stw_embedder_embed" | "stw_fasttext_embed",
    texts: unknown,
  ): Promise<Tensor> {
    const out = produceAsync("embedAsync", callee, (job) => this.jobArguments(job, texts));
    return detached(out.then(adoptTensor));
  }

  /**
   * The model, the texts and their lengths.
   * @internal
   */
  protected jobArguments(job: Job, texts: unknown): Pointer[] {
    return [job.borrow(this, "this"), ...textOperands(texts, "texts").map((at) => job.hold(at))];
  }
}
