import { Archive } from "./archive.js";
import * as read from "./arguments.js";
import { context, produce, within } from "./call.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import {
  type Algorithm,
  ALGORITHM,
  FIELDS,
  type OptimizerOptions,
} from "./generated/optimizers.js";
import { tie } from "./lifetimes.js";
import { heldList } from "./operands.js";
import { Layout } from "./options.js";
import { Adopted, instance, Resource } from "./resource.js";
import type { Tensor } from "./tensor.js";

function groupOptions(algorithm: Algorithm, options: OptimizerOptions = {}): Pointer {
  const number = read.word(algorithm, "algorithm", ALGORITHM);
  const initialize = (struct: Pointer, size: number) => {
    c.stw_optimizer_options_init(struct, size, number);
  };
  return new Layout(initialize, FIELDS).fill({ ...read.record(options, "options"), algorithm });
}

/** Updates parameters from their pending gradients. Rows that no lookup touched cost nothing. */
export class Optimizer extends Resource {
  /** The parameters are group 0. They require gradients, and do not overlap. */
  constructor(algorithm: Algorithm, parameters: readonly Tensor[], options?: OptimizerOptions) {
    const handle = within("Optimizer", () => {
      const list = heldList(parameters, "parameters");
      const struct = groupOptions(algorithm, options);
      return produce((out) =>
        c.stw_optimizer_create(context(), list, parameters.length, struct, out),
      );
    });
    super(new Adopted(handle), c.stw_optimizer_release);
    tie(parameters, this);
  }

  /** @internal */
  protected override get wayOut(): string {
    return "saveState puts them into an archive";
  }

  /**
   * Applies the pending gradients of all contexts, and clears them. If one is not finite, it drops
   * them, changes nothing and throws the code "autograd", so training can go on with the next batch.
   */
  step(): void {
    this.change("step", (handle) => c.stw_optimizer_step(context(), handle));
  }

  addGroup(algorithm: Algorithm, parameters: readonly Tensor[], options?: OptimizerOptions): void {
    this.change("addGroup", (handle) => {
      const list = heldList(parameters, "parameters");
      const struct = groupOptions(algorithm, options);
      return c.stw_optimizer_add_group(context(), handle, list, parameters.length, struct);
    });
    tie(parameters, this);
  }

  get groupCount(): number {
    return this.call("groupCount", c.stw_optimizer_group_count);
  }

  /** NaN for a group that does not exist. */
  learningRate(group = 0): number {
    return this.call("learningRate", (handle) =>
      c.stw_optimizer_learning_rate(handle, read.integer(group, "group")),
    );
  }

  /** Sets that of one group, or by default of all. */
  setLearningRate(learningRate: number, group?: number): void {
    for (const chosen of group === undefined ? Array(this.groupCount).keys() : [group]) {
      this.change("setLearningRate", (handle) =>
        c.stw_optimizer_set_learning_rate(
          context(),
          handle,
          read.integer(chosen, "group"),
          read.real(learningRate, "learningRate"),
        ),
      );
    }
  }

  /** Scales all gradients together so that their L2 norm is at most `maxNorm`. 0 turns it off. */
  setClipNorm(maxNorm: number): void {
    this.change("setClipNorm", (handle) =>
      c.stw_optimizer_set_clip_norm(context(), handle, read.real(maxNorm, "maxNorm")),
    );
  }

  /** Puts the state and the settings, as they are now, into the archive. */
  saveState(archive: Archive, prefix = "optimizer."): void {
    this.change("saveState", (handle) => {
      const target = instance(archive, "archive", Archive).idleHandle("archive");
      return c.stw_optimizer_save_state(context(), handle, target, read.text(prefix, "prefix"));
    });
  }

  /** Copies back the state of an optimizer with the same groups. Training goes on bit for bit. */
  loadState(archive: Archive, prefix = "optimizer."): void {
    this.change("loadState", (handle) => {
      const source = instance(archive, "archive", Archive).handle("archive");
      return c.stw_optimizer_load_state(context(), handle, source, read.text(prefix, "prefix"));
    });
  }
}
