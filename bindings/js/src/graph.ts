import * as read from "./arguments.js";
import { check, context, produce, within } from "./call.js";
import { currentContext } from "./context.js";
import { producedBytes } from "./downloads.js";
import type { Bytes } from "./dtypes.js";
import {
  loadBytes,
  type Loader,
  loadFile,
  type LoadOptions,
  opensFiles,
  writeFile,
  type PathOrUrl,
} from "./files.js";
import type { Pointer } from "./frame.js";
import * as constants from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { GraphRunner } from "./graph-runner.js";
import { Job } from "./job.js";
import { KeyMap, producedKeyMap } from "./key-map.js";
import type { Keys, KeyType } from "./keys.js";
import { byName, listed } from "./names.js";
import { held } from "./operands.js";
import { Adopted, instance } from "./resource.js";
import { scope } from "./scope.js";
import { adoptTensor, type Tensor } from "./tensor.js";

export interface GraphSaveOptions {
  /** Larger initializers go to a second file. Default 1 GiB. WebAssembly writes one file. */
  mostInlineBytes?: number | undefined;
}

/** Operator calls with named inputs, outputs and initializers. `capture` and `load` make one. */
export class Graph<Output extends string = string> extends GraphRunner<Output> {
  /** Reads an ONNX file, and on the native engine any external data in its folder. */
  static async load<Output extends string = string>(
    path: PathOrUrl,
    options?: LoadOptions,
  ): Promise<Graph<Output>> {
    return loadFile(loader<Output>(), path, options);
  }

  /** From the bytes of an ONNX model that has no external data. */
  static loadBytes<Output extends string = string>(bytes: Uint8Array | ArrayBuffer): Graph<Output> {
    return loader<Output>().adopt(loadBytes("Graph.loadBytes", c.stw_graph_load_bytes, bytes));
  }

  /** Writes an ONNX file, atomically. Beside steps, it holds the weights of one moment. */
  async save(path: string, options?: GraphSaveOptions): Promise<void> {
    const most = within("save", () => {
      read.onlyKeys(options, ["mostInlineBytes"]);
      const given = options?.mostInlineBytes;
      return given === undefined ? undefined : BigInt(read.integer(given, "mostInlineBytes"));
    });
    if (!opensFiles()) return writeFile(path, this.saveBytes());
    const size = BigInt(constants.stw_graph_save_options.sizeof);
    return Job.run("save", "stw_graph_save", (job) => [
      job.borrow(this, "this", "save"),
      job.text(path, "path"),
      most === undefined ? 0 : job.lend(BigInt64Array.of(size, most)),
    ]);
  }

  saveBytes(): Bytes {
    return producedBytes("saveBytes", (out) =>
      c.stw_graph_save_bytes(context(), this.handle(), out),
    );
  }

  /** @internal */
  protected override get wayOut(): string {
    return "initializers, nodes and saveBytes give them";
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

  /** The trainable initializers, for an optimizer. A loaded graph only serves until this call. */
  parameters(): Tensor[] {
    return scope(() => {
      const found = Object.entries(this.initializers()).filter(([, each]) => each.requiresGrad);
      // Beside an asynchronous call none may be marked, and their optimizer does it instead.
      for (const [name, each] of found) if (!each.isReadOnly && !this.busy) this.setTrainable(name);
      return found.map(([, each]) => each);
    });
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
    this.change("setTrainable", () => {
      const flag = read.flag(trainable, "trainable");
      return c.stw_graph_set_trainable(context(), this.idleHandle(), read.text(name, "name"), flag);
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
    this.change("setMetadata", () => {
      const entry = [read.text(key, "key"), read.text(value, "value")] as const;
      return c.stw_graph_set_metadata(context(), this.idleHandle("this", "save"), ...entry);
    });
  }

  keyMapNames(): string[] {
    return this.call("keyMapNames", (graph) => listed((at) => c.stw_graph_key_map_name(graph, at)));
  }

  /** Builds a new map from the stored one, so keep the result. `type` is as in `KeyMap.load`. */
  keyMap<Type extends KeyType = KeyType>(name: string, type?: Type): KeyMap<Type> {
    return this.call("keyMap", (graph) =>
      producedKeyMap(
        (out) => c.stw_graph_key_map(context(), graph, read.text(name, "name"), out),
        type,
      ),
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

function loader<Output extends string>(): Loader<Graph<Output>> {
  return {
    name: "Graph.load",
    load: "stw_graph_load",
    map: "stw_graph_map",
    adopt(handle) {
      const graph = new Graph<Output>(new Adopted(handle));
      graph.move();
      return graph;
    },
    fromBytes: (bytes) => Graph.loadBytes(bytes),
  };
}
