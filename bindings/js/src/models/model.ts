import { Archive } from "../archive.js";
import * as read from "../arguments.js";
import { check, context, operate, pointerAt, produce } from "../call.js";
import { type Loader, opensFiles, savedPath, writeFile } from "../files.js";
import type { Bytes } from "../dtypes.js";
import type { Pointer } from "../frame.js";
import * as c from "../generated/functions.js";
import { Job } from "../job.js";
import { Adopted, instance, Resource, type Use } from "../resource.js";
import * as results from "../results.js";
import { detached, scope } from "../scope.js";
import { decodeIds, type Id } from "./ids.js";
import { run } from "./jobs.js";

/** How the names of a model's C functions start. */
type Prefix = "stw_text_classifier" | "stw_recommender";

/**
 * What `TextClassifier` and `Recommender` share. Changes and saves take place in the order of their
 * calls. Questions wait for none of them, and each answer sees all of a change or none of it.
 */
export abstract class Model extends Resource {
  readonly #prefix: Prefix;
  #lastTurn: Promise<unknown> = Promise.resolve();

  /** @internal */
  protected constructor(adopted: Adopted, prefix: Prefix) {
    super(adopted, c[`${prefix}_release`]);
    this.#prefix = prefix;
  }

  /** @internal */
  protected override get wayOut(): string {
    return "save and saveBytes give its file";
  }

  /** A smaller copy, with its table in 8 or 4 bits. It can learn too. */
  quantize(bits: 8 | 4 = 8): Promise<this> {
    return this.task("quantize", async (model) => {
      const given = [model, read.integer(bits, "bits")];
      const [copy = 0] = await this.inTurn(() =>
        run("quantize", `${this.#prefix}_quantize`, given, 1),
      );
      return new (this.constructor as new (adopted: Adopted) => this)(new Adopted(copy));
    });
  }

  /** Writes one safetensors file, atomically, with all that learning needs. */
  save(path: string): Promise<void> {
    return this.task("save", (model) => {
      savedPath(path);
      return this.inTurn(() =>
        opensFiles()
          ? Job.run("save", `${this.#prefix}_save`, (job) => [model, job.text(path, "path")])
          : writeFile(path, this.#bytesOf(model)),
      );
    });
  }

  /** The bytes of that file. A change that has not been awaited is an error. */
  saveBytes(): Bytes {
    return this.call("saveBytes", () => this.#bytesOf(this.idleHandle("this", "change")));
  }

  /** Its contents likewise, to store more beside the model. */
  toArchive(): Archive {
    return this.call("toArchive", () => this.#archiveOf(this.idleHandle("this", "change")));
  }

  #archiveOf(model: Pointer): Archive {
    const toArchive = c[`${this.#prefix}_to_archive`];
    return operate(
      "toArchive",
      () => new Archive(new Adopted(produce((out) => toArchive(context(), model, out)))),
    );
  }

  #bytesOf(model: Pointer): Bytes {
    return scope(() => this.#archiveOf(model).saveBytes());
  }

  /**
   * Starts `body` at once, as the method `name`, and holds off a release until it has ended.
   * @internal
   */
  protected task<T>(name: string, body: (model: Pointer) => Promise<T>, use?: Use): Promise<T> {
    const borrowing = async () => {
      const work = this.call(name, body);
      const giveBack = this.borrow(use ?? "run");
      return work.finally(giveBack);
    };
    return detached(borrowing());
  }

  /**
   * Starts `step` when all earlier ones have ended, in any way.
   * @internal
   */
  protected inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#lastTurn.then(step);
    this.#lastTurn = result.catch(() => undefined);
    return result;
  }
}

/** The ids whose two tensors `make` writes at the addresses that it is given. */
export function producedIds(make: (ids: Pointer, lengths: Pointer) => number): Id[] {
  return scope(() => {
    const slots = results.slots(2);
    check(make(slots, results.slot(slots, 1)));
    return decodeIds(results.one(slots), pointerAt(slots, 1) ? results.one(slots, 1) : undefined);
  });
}

/** How the models of one class come from files, bytes and archives. */
export class ModelLoader<T extends Model> implements Loader<T> {
  readonly name: string;
  readonly load: `${Prefix}_load`;

  constructor(
    private readonly className: string,
    private readonly prefix: Prefix,
    readonly adopt: (handle: Pointer) => T,
  ) {
    this.name = `${className}.load`;
    this.load = `${prefix}_load`;
  }

  fromBytes(bytes: Uint8Array | ArrayBuffer): T {
    return scope(() => this.fromArchive(Archive.loadBytes(bytes)));
  }

  fromArchive(archive: Archive): T {
    return operate(`${this.className}.fromArchive`, () => {
      const source = instance(archive, "archive", Archive).handle("archive");
      return this.adopt(produce((out) => c[`${this.prefix}_from_archive`](context(), source, out)));
    });
  }
}
