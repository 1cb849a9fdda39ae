import * as read from "./arguments.js";
import { check, context, pointers, produce, receive, refusal } from "./call.js";
import type { Dtype } from "./dtypes.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import * as constants from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { type Declaration, declarations, type GraphNode, nodesOf } from "./graph-listing.js";
import { handleArray, handlesIn, Job } from "./job.js";
import { listed, type Named } from "./names.js";
import { Optimizer } from "./optimizer.js";
import { type Adopted, instance, Resource } from "./resource.js";
import * as results from "./results.js";
import { detached } from "./scope.js";
import { adoptTensor, operand, type Tensor, type TensorLike } from "./tensor.js";

const SCHEDULES = {
  automatic: constants.STW_SCHEDULE_AUTOMATIC,
  in_order: constants.STW_SCHEDULE_IN_ORDER,
  side_by_side: constants.STW_SCHEDULE_SIDE_BY_SIDE,
};

export type Schedule = keyof typeof SCHEDULES;

/** By name. Numbers and lists take the types that the graph declares. */
export type Inputs<Given = Record<string, TensorLike>> = Named<Given, TensorLike>;

/** The half of `Graph` that runs it, and tells what it runs. */
export abstract class GraphRunner<Output extends string> extends Resource {
  readonly #inputNames: readonly string[];
  readonly #inputTypes: readonly (Dtype | undefined)[];
  readonly #outputNames: readonly Output[];

  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, c.stw_graph_release);
    const { handle } = adopted;
    this.#inputNames = listed((place) => c.stw_graph_input_name(handle, place));
    this.#outputNames = listed((place) => c.stw_graph_output_name(handle, place)) as Output[];
    const declared = this.inputs();
    this.#inputTypes = this.#inputNames.map((name) => declared[name]?.dtype ?? undefined);
  }

  /**
   * The outputs by name. While the context records and a weight is trainable, the run trains: it
   * drops out and updates running statistics. During a capture, the graph joins it.
   */
  run<Given extends Inputs<Given>>(inputs: Given): Record<Output, Tensor> {
    return this.call("run", (graph) =>
      this.#run(inputs, (...rest) => c.stw_graph_run(context(), graph, ...rest)),
    );
  }

  /** A whole training step, which lowers the loss. It gives the outputs before the step. */
  step<Given extends Inputs<Given>>(optimizer: Optimizer, inputs: Given): Record<Output, Tensor> {
    return this.call("step", (graph) => {
      const stepper = instance(optimizer, "optimizer", Optimizer).handle("optimizer");
      return this.#run(inputs, (...rest) => c.stw_graph_step(context(), graph, stepper, ...rest));
    });
  }

  /** `run` off the event loop, on copies of the inputs. It serves, and records no gradients. */
  runAsync<Given extends Inputs<Given>>(inputs: Given): Promise<Record<Output, Tensor>> {
    return detached(this.#runJob("runAsync", "stw_graph_run", inputs, () => []));
  }

  /** `step` off the event loop. Steps that overlap take turns, in any order. */
  stepAsync<Given extends Inputs<Given>>(
    optimizer: Optimizer,
    inputs: Given,
  ): Promise<Record<Output, Tensor>> {
    const stepper = (job: Job) => [
      job.borrow(instance(optimizer, "optimizer", Optimizer), "optimizer"),
    ];
    return detached(this.#runJob("stepAsync", "stw_graph_step", inputs, stepper));
  }

  #operands(inputs: unknown): Pointer[] {
    const names = this.#inputNames;
    const values = read.record(inputs, "inputs");
    const given = Object.keys(values);
    if (given.length !== names.length || !given.every((name) => names.includes(name))) {
      const [has, takes] = [given, names].map((list) => list.map(shown).join(", "));
      throw refusal("argument", "inputs", `has [${has}], and the graph takes [${takes}]`);
    }
    return names.map((name, place) => operand(values[name], name, this.#inputTypes[place]));
  }

  #run(
    inputs: unknown,
    run: (inputs: Pointer, inputCount: number, outputs: Pointer, outputCount: number) => number,
  ): Record<Output, Tensor> {
    const operands = pointers(this.#operands(inputs), "inputs");
    const slots = results.slots(this.#outputNames.length);
    check(run(operands, this.#inputNames.length, slots, this.#outputNames.length));
    return results.named(slots, this.#outputNames);
  }

  async #runJob(
    name: string,
    callee: "stw_graph_run" | "stw_graph_step",
    inputs: unknown,
    others: (job: Job) => Pointer[],
  ): Promise<Record<Output, Tensor>> {
    const outputs = handleArray(this.#outputNames.map(() => 0));
    await Job.run(name, callee, (job) => {
      const handles = [job.borrow(this, "this"), ...others(job)];
      const copies = handleArray(this.#operands(inputs).map((input) => job.copy(input)));
      job.takeSeed();
      return [...handles, job.lend(copies), copies.length, job.lend(outputs), outputs.length];
    });
    const entries = handlesIn(outputs).map((out, at) => [this.#outputNames[at], adoptTensor(out)]);
    return Object.fromEntries(entries) as Record<Output, Tensor>;
  }

  inputs(): Record<string, Declaration> {
    return this.call("inputs", (graph) => declarations(graph, this.#inputNames));
  }

  outputs(): Record<Output, Declaration> {
    return this.call("outputs", (graph) => declarations(graph, this.#outputNames));
  }

  /** In an order in which they can run. */
  nodes(): GraphNode[] {
    return this.call("nodes", nodesOf);
  }

  /** The nodes as they would now run, after the rewrites. */
  plan(): GraphNode[] {
    return this.call("plan", (graph) => {
      const plan = produce((out) => c.stw_graph_plan(context(), graph, out));
      const nodes = nodesOf(plan);
      c.stw_graph_release(plan);
      return nodes;
    });
  }

  /** Runs the graph in order, and gives each node of its plan with the seconds that it took. */
  profile<Given extends Inputs<Given>>(inputs: Given): (GraphNode & { seconds: number })[] {
    return this.call("profile", (graph) => {
      const nodes = this.plan();
      const operands = pointers(this.#operands(inputs), "inputs");
      const seconds = new Float64Array(nodes.length);
      receive(seconds, (out) =>
        c.stw_graph_profile(context(), graph, operands, this.#inputNames.length, out, nodes.length),
      );
      return nodes.map((node, place) => ({ ...node, seconds: seconds[place] ?? NaN }));
    });
  }

  /** How a batch's tiles run on the CPU. The bits of the results are the same. */
  setSchedule(schedule: Schedule): void {
    this.change("setSchedule", (graph) =>
      c.stw_graph_set_schedule(context(), graph, read.word(schedule, "schedule", SCHEDULES)),
    );
  }
}
