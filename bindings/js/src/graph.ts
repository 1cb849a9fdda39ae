import * as read from "./arguments.js";
import {
  check,
  context,
  lend,
  operate,
  pointers,
  produce,
  receive,
  refusal,
  within,
} from "./call.js";
import { currentContext } from "./context.js";
import type { Dtype } from "./dtypes.js";
import { shown } from "./errors.js";
import { type Loader, loadFile, type LoadOptions, opensFiles, writeFile } from "./files.js";
import type { Pointer } from "./frame.js";
import * as constants from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { type Declaration, declarations, type GraphNode, nodesOf } from "./graph-listing.js";
import { handleArray, handlesIn, Job } from "./job.js";
import { KeyMap, producedKeyMap } from "./key-map.js";
import type { Keys, KeyType } from "./keys.js";
import { byName, listed } from "./names.js";
import { held } from "./operands.js";
import { Optimizer } from "./optimizer.js";
import { Adopted, instance, Resource } from "./resource.js";
import * as results from "./results.js";
import { scope } from "./scope.js";
import { adoptTensor, operand, producedBytes, type Tensor, type TensorLike } from "./tensor.js";

const SCHEDULES = {
  automatic: constants.STW_SCHEDULE_AUTOMATIC,
  in_order: constants.STW_SCHEDULE_IN_ORDER,
  side_by_side: constants.STW_SCHEDULE_SIDE_BY_SIDE,
};

export type Schedule = keyof typeof SCHEDULES;

/** By name. Numbers and lists take the types that the graph declares. */
export type Inputs = Readonly<Record<string, TensorLike>>;

export interface GraphSaveOptions {
  /** Larger initializers go to a second file. Default 1 GiB. WebAssembly writes one file. */
  mostInlineBytes?: number | undefined;
}

/** Operator calls with named inputs, outputs and initializers. `capture` and `load` make one. */
export class Graph<Output extends string = string> extends Resource {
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

  /** Reads an ONNX file, and on the native engine any external data in its folder. */
  static async load(path: string, options?: LoadOptions): Promise<Graph> {
    return loadFile(LOADER, path, options);
  }

  /** From the bytes of an ONNX model that has no external data. */
  static loadBytes(bytes: Uint8Array | ArrayBuffer): Graph {
    return operate("Graph.loadBytes", () => {
      const whole = read.bytes(bytes, "bytes");
      const address = lend(whole, "bytes");
      return LOADER.adopt(
        produce((out) => c.stw_graph_load_bytes(context(), address, whole.length, out)),
      );
    });
  }

  /** Writes an ONNX file, atomically. Leave the initializers as they are until it has ended. */
  async save(path: string, options?: GraphSaveOptions): Promise<void> {
    const most = within("save", () => {
      read.onlyKeys(options, ["mostInlineBytes"]);
      const given = options?.mostInlineBytes;
      return given === undefined ? undefined : BigInt(read.integer(given, "mostInlineBytes"));
    });
    if (!opensFiles()) return writeFile(path, () => this.saveBytes());
    const size = BigInt(constants.stw_graph_save_options.sizeof);
    return Job.run("save", "stw_graph_save", (job) => [
      job.borrow(this, "this"),
      job.text(path, "path"),
      most === undefined ? 0 : job.lend(BigInt64Array.of(size, most)),
    ]);
  }

  saveBytes(): Uint8Array {
    return producedBytes("saveBytes", (out) =>
      c.stw_graph_save_bytes(context(), this.handle(), out),
    );
  }

  /** The outputs by name. During a capture, the graph joins it. */
  run(inputs: Inputs): Record<Output, Tensor> {
    return this.call("run", (graph) =>
      this.#run(inputs, (...rest) => c.stw_graph_run(context(), graph, ...rest)),
    );
  }

  /** A whole training step, which lowers the loss. It gives the outputs before the step. */
  step(optimizer: Optimizer, inputs: Inputs): Record<Output, Tensor> {
    return this.call("step", (graph) => {
      const stepper = instance(optimizer, "optimizer", Optimizer).handle("optimizer", "write");
      return this.#run(inputs, (...rest) => c.stw_graph_step(context(), graph, stepper, ...rest));
    });
  }

  /** `run` off the event loop, on copies of the inputs. The outputs have no gradients. */
  runAsync(inputs: Inputs): Promise<Record<Output, Tensor>> {
    return this.#runJob("runAsync", "stw_graph_run", inputs, () => []);
  }

  /** `step` off the event loop. Leave the parameters alone until it has ended. */
  stepAsync(optimizer: Optimizer, inputs: Inputs): Promise<Record<Output, Tensor>> {
    return this.#runJob("stepAsync", "stw_graph_step", inputs, (job) => [
      job.borrow(instance(optimizer, "optimizer", Optimizer), "optimizer", "write"),
    ]);
  }

  #operands(inputs: Inputs): Pointer[] {
    const names = this.#inputNames;
    const given = Object.keys(read.record(inputs, "inputs"));
    if (given.length !== names.length || !given.every((name) => names.includes(name))) {
      const [has, takes] = [given, names].map((list) => list.map(shown).join(", "));
      throw refusal("argument", "inputs", `has [${has}], and the graph takes [${takes}]`);
    }
    return names.map((name, place) => operand(inputs[name], name, this.#inputTypes[place]));
  }

  #run(
    inputs: Inputs,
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
    inputs: Inputs,
    others: (job: Job) => Pointer[],
  ): Promise<Record<Output, Tensor>> {
    const outputs = handleArray(this.#outputNames.map(() => 0));
    await Job.run(name, callee, (job) => {
      const handles = [job.borrow(this, "this"), ...others(job)];
      const copies = handleArray(this.#operands(inputs).map((input) => job.copy(input)));
      return [...handles, job.lend(copies), copies.length, job.lend(outputs), outputs.length];
    });
    const entries = handlesIn(outputs).map((out, at) => [this.#outputNames[at], adoptTensor(out)]);
    return Object.fromEntries(entries) as Record<Output, Tensor>;
  }

  /** What its indices count from: 1 for a graph that R or Julia captured, and otherwise 0. */
  get indexBase(): number {
    return this.call("indexBase", c.stw_graph_index_base);
  }

  /** `keyMap.find`, counted from this graph's index base. */
  findRows<Type extends KeyType>(keyMap: KeyMap<Type>, keys: Keys[Type]): Tensor {
    within("findRows", () => instance(keyMap, "keyMap", KeyMap));
    const current = currentContext();
    const { indexBase } = current;
    if (indexBase === this.indexBase) return keyMap.find(keys);
    current.indexBase = this.indexBase;
    try {
      return keyMap.find(keys);
    } finally {
      current.indexBase = indexBase;
    }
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
  profile(inputs: Inputs): (GraphNode & { seconds: number })[] {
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

  /** How independent nodes run on the CPU. The bits of the results are the same. */
  setSchedule(schedule: Schedule): void {
    this.change("setSchedule", (graph) =>
      c.stw_graph_set_schedule(context(), graph, read.word(schedule, "schedule", SCHEDULES)),
    );
  }

  /** The graph's own tensor: later runs see what is written to it. */
  initializer(name: string): Tensor {
    return this.call("initializer", (graph) =>
      adoptTensor(
        produce((out) => c.stw_graph_initializer(context(), graph, read.text(name, "name"), out)),
      ),
    );
  }

  initializers(): Record<string, Tensor> {
    return this.call("initializers", (graph) =>
      byName(
        listed((place) => c.stw_graph_initializer_name(graph, place)),
        (name) => this.initializer(name),
      ),
    );
  }

  /** The trainable initializers, for an optimizer. */
  parameters(): Tensor[] {
    return scope(() => Object.values(this.initializers()).filter((each) => each.requiresGrad));
  }

  /** Replaces one by a tensor that the graph then shares. Runs in progress keep the old one. */
  setInitializer(name: string, tensor: Tensor): void {
    this.call("setInitializer", (graph) => {
      const replacement = held(tensor, "tensor");
      check(c.stw_graph_set_initializer(context(), graph, read.text(name, "name"), replacement));
    });
  }

  /** Sets whether an initializer requires gradients. A mapped one is first replaced by a copy. */
  setTrainable(name: string, trainable = true): void {
    this.change("setTrainable", (graph) => {
      const flag = read.flag(trainable, "trainable");
      return c.stw_graph_set_trainable(context(), graph, read.text(name, "name"), flag);
    });
  }

  /** A graph with initializers of its own, which can be trained while this one serves. */
  copy(): Graph<Output> {
    return this.#derive("copy", (graph, out) => c.stw_graph_copy(context(), graph, out));
  }

  /** A graph that shares an export's initializers, whose lookups give that row no gradient. */
  withPaddingRow(table: string, row: number | null): Graph<Output> {
    return this.#derive("withPaddingRow", (graph, out) => {
      const place = read.integer(row ?? -1, "row");
      return c.stw_graph_with_padding_row(context(), graph, read.text(table, "table"), place, out);
    });
  }

  /** Likewise, with the initializer `source`, or its transpose, in the place of `name`. */
  withTied(name: string, source: string): Graph<Output> {
    return this.#derive("withTied", (graph, out) => {
      const [tied, kept] = [read.text(name, "name"), read.text(source, "source")];
      return c.stw_graph_with_tied(context(), graph, tied, kept, out);
    });
  }

  /** Likewise, with an initializer of its own for the tied weight `name`. */
  withUntied(name: string): Graph<Output> {
    return this.#derive("withUntied", (graph, out) =>
      c.stw_graph_with_untied(context(), graph, read.text(name, "name"), out),
    );
  }

  #derive(name: string, make: (graph: Pointer, out: Pointer) => number): Graph<Output> {
    return this.call(
      name,
      (graph) => new Graph<Output>(new Adopted(produce((out) => make(graph, out)))),
    );
  }

  /** Brings the initializers to the current context's device. */
  move(): void {
    this.change("move", (graph) => c.stw_graph_move(context(), graph));
  }

  metadata(): Record<string, string> {
    return this.call("metadata", (graph) =>
      byName(
        listed((place) => c.stw_graph_metadata_key(graph, place)),
        (key) => c.stw_graph_metadata(graph, read.text(key, "key")) ?? "",
      ),
    );
  }

  setMetadata(key: string, value: string): void {
    this.change("setMetadata", (graph) =>
      c.stw_graph_set_metadata(context(), graph, read.text(key, "key"), read.text(value, "value")),
    );
  }

  keyMapNames(): string[] {
    return this.call("keyMapNames", (graph) => listed((at) => c.stw_graph_key_map_name(graph, at)));
  }

  /** Builds a new map from the one that is stored under `name`, so keep the result. */
  keyMap(name: string): KeyMap {
    return this.call("keyMap", (graph) =>
      producedKeyMap((out) => c.stw_graph_key_map(context(), graph, read.text(name, "name"), out)),
    );
  }

  /** Stores the map, to be saved with the graph. It gains and loses keys with its tables. */
  setKeyMap(name: string, keyMap: KeyMap): void {
    this.change("setKeyMap", (graph) => {
      const map = instance(keyMap, "keyMap", KeyMap).handle("keyMap");
      return c.stw_graph_set_key_map(context(), graph, read.text(name, "name"), map);
    });
  }
}

const LOADER: Loader<Graph> = {
  name: "Graph.load",
  load: "stw_graph_load",
  map: "stw_graph_map",
  adopt(handle) {
    const graph = new Graph(new Adopted(handle));
    graph.move();
    return graph;
  },
  fromBytes: (bytes) => Graph.loadBytes(bytes),
};
