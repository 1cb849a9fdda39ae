import { Archive } from "./archive.js";
import * as read from "./arguments.js";
import { context, operate, produce, within } from "./call.js";
import { loadFileByFile } from "./embedder-files.js";
import { host } from "./engine/index.js";
import { opensFiles, savedPath, throughHost, type PathOrUrl } from "./files.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { Job, produceAsync } from "./job.js";
import { Adopted } from "./resource.js";
import { scope } from "./scope.js";
import type { Texts } from "./strings.js";
import { adoptTensor, type Tensor } from "./tensor.js";
import { TextModel } from "./text-model.js";
import { locate } from "./urls.js";

export interface EmbedderFilesOptions {
  /** The name of the encoder among the files, if it is not the usual one. */
  onnxFile?: string | undefined;
}

/** Turns texts into vectors, with a static table (model2vec) or an encoder in an ONNX file. */
export class Embedder extends TextModel {
  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, c.stw_embedder_release);
  }

  /**
   * Reads a model's folder, given its path or URL, or that of one of the ONNX files in it. Only the
   * files that it needs are fetched.
   */
  static async load(path: PathOrUrl): Promise<Embedder> {
    const place = within("Embedder.load", () => locate(path));
    const handle =
      typeof place === "string" && opensFiles()
        ? produceAsync("Embedder.load", "stw_embedder_load", (job) => [job.text(place, "path")])
        : loadFileByFile(place);
    return new Embedder(new Adopted(await handle));
  }

  /** From the bytes of such a folder's files, by their names in it. */
  static loadFiles(
    files: Record<string, Uint8Array | ArrayBuffer>,
    options?: EmbedderFilesOptions,
  ): Embedder {
    return scope(() =>
      produced("Embedder.loadFiles", (out) => {
        read.onlyKeys(options, ["onnxFile"]);
        const archive = new Archive();
        for (const [name, bytes] of Object.entries(read.record(files, "files"))) {
          archive.setTensor(name, read.bytes(bytes, name));
        }
        const onnx = options?.onnxFile === undefined ? 0 : read.text(options.onnxFile, "onnxFile");
        return c.stw_embedder_load_files(context(), archive.handle(), onnx, Number(true), out);
      }),
    );
  }

  /** @internal */
  protected override get wayOut(): string {
    return "table and save give those of a static one";
  }

  /** The length of its vectors. */
  get width(): number {
    return this.call("width", c.stw_embedder_width);
  }

  /** f32 [texts, width], which has a gradient if the table requires one. */
  embed(texts: Texts): Tensor {
    return this.vectors("embed", c.stw_embedder_embed, texts);
  }

  /** `embed` off the event loop. It records no gradient. */
  embedAsync(texts: Texts): Promise<Tensor> {
    return this.vectorsAsync("stw_embedder_embed", texts);
  }

  /** A static embedder's own table: later calls see what is written to it. */
  table(): Tensor {
    return this.call("table", (handle) =>
      adoptTensor(produce((out) => c.stw_embedder_table(context(), handle, out))),
    );
  }

  /** An embedder with an f32 copy of the table. To fine-tune it, give its table to an optimizer. */
  trainable(): Embedder {
    return produced("trainable", (out) => c.stw_embedder_trainable(context(), this.handle(), out));
  }

  /** An embedder with the table in 8 or 4 bits. */
  quantize(bits: 8 | 4 = 8): Embedder {
    return produced("quantize", (out) =>
      c.stw_embedder_quantize(context(), this.handle(), read.integer(bits, "bits"), out),
    );
  }

  /** Writes a static embedder's folder. With WebAssembly, it must be a new or an empty one. */
  async save(folder: string): Promise<void> {
    const path = savedPath(folder);
    if (!opensFiles()) return throughHost("save", path, host.writeFolder(path, this.saveFiles()));
    await Job.run("save", "stw_embedder_save", (job) => [
      job.borrow(this, "this", "save"),
      job.text(path, "folder"),
    ]);
  }

  /** The files of that folder, as `loadFiles` takes them. */
  saveFiles(): Record<string, Uint8Array> {
    return scope(() => {
      const archive = this.call("saveFiles", (handle) => {
        return new Archive(
          new Adopted(produce((out) => c.stw_embedder_save_files(context(), handle, out))),
        );
      });
      const bytes = (name: string) => archive.tensor(name).toArray("u8") as Uint8Array;
      return Object.fromEntries(archive.names().map((name) => [name, bytes(name)]));
    });
  }
}

function produced(name: string, make: (out: Pointer) => number): Embedder {
  return operate(name, () => new Embedder(new Adopted(produce(make))));
}
