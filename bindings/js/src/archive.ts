import * as read from "./arguments.js";
import { context, produce, within } from "./call.js";
import { producedBytes } from "./downloads.js";
import type { Bytes } from "./dtypes.js";
import {
  loadBytes,
  type Loader,
  loadFile,
  type LoadOptions,
  opensFiles,
  savedPath,
  writeFile,
  type PathOrUrl,
} from "./files.js";
import * as constants from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { Job } from "./job.js";
import { byName, listed } from "./names.js";
import { Adopted, Resource } from "./resource.js";
import { adoptTensor, operand, type Tensor, type TensorLike } from "./tensor.js";
import { notePartlyRead, requireNothingLost } from "./unreadable.js";
import { locate } from "./urls.js";

const FORMATS = {
  safetensors: constants.STW_FORMAT_SAFETENSORS,
  npy: constants.STW_FORMAT_NPY,
  npz: constants.STW_FORMAT_NPZ,
};

export type ArchiveFormat = keyof typeof FORMATS;

function formatFor(path: string): ArchiveFormat {
  return (
    (["npy", "npz"] as const).find((end) => path.toLowerCase().endsWith(`.${end}`)) ?? "safetensors"
  );
}

/** Named tensors with text metadata: a safetensors, npz or npy file. */
export class Archive extends Resource {
  /** The archive holds the values that the tensors have now. */
  constructor(tensors?: Record<string, TensorLike>, metadata?: Record<string, string>);
  /** @internal */
  constructor(adopted: Adopted);
  constructor(tensors: Record<string, TensorLike> | Adopted = {}, metadata = {}) {
    super(tensors instanceof Adopted ? tensors : create(), c.stw_archive_release);
    if (tensors instanceof Adopted) return;
    within("Archive", () => {
      for (const [name, tensor] of Object.entries(read.record(tensors, "tensors"))) {
        this.setTensor(name, tensor as TensorLike);
      }
      for (const [key, value] of Object.entries(read.record(metadata, "metadata"))) {
        this.setMetadata(key, value as string);
      }
    });
  }

  /** Reads a file, whose contents tell its format. An npy file's tensor is named "arr_0". */
  static async load(path: PathOrUrl, options?: LoadOptions): Promise<Archive> {
    const archive = await loadFile(LOADER, path, options);
    const place = locate(path);
    const isReadByHost = typeof place === "string" && !opensFiles();
    if (isReadByHost && Object.keys(archive.unreadable()).length > 0) await notePartlyRead(place);
    return archive;
  }

  static loadBytes(bytes: Uint8Array | ArrayBuffer): Archive {
    return LOADER.adopt(loadBytes("Archive.loadBytes", c.stw_archive_load_bytes, bytes));
  }

  /**
   * Writes npy or npz if the path ends so, and otherwise safetensors. The save is atomic, and is
   * refused if it would drop an unreadable member from a file that was loaded.
   */
  async save(path: string): Promise<void> {
    if (!opensFiles()) return this.#saveThroughHost(path);
    return Job.run("save", "stw_archive_save", (job) => [
      job.borrow(this, "this", "save"),
      job.text(path, "path"),
    ]);
  }

  async #saveThroughHost(path: string): Promise<void> {
    const bytes = this.saveBytes(formatFor(savedPath(path)));
    const kept = new Set([...this.names(), ...Object.keys(this.unreadable())]);
    await requireNothingLost(path, kept, (old) => Archive.loadBytes(old));
    await writeFile(path, bytes);
  }

  saveBytes(format: ArchiveFormat = "safetensors"): Bytes {
    return producedBytes("saveBytes", (out) =>
      c.stw_archive_save_bytes(context(), this.handle(), read.word(format, "format", FORMATS), out),
    );
  }

  /** @internal */
  protected override get wayOut(): string {
    return "tensors and saveBytes give them";
  }

  /** The format that it was read from, or null. */
  get sourceFormat(): ArchiveFormat | null {
    const number = this.call("sourceFormat", c.stw_archive_source_format);
    const names = Object.keys(FORMATS) as ArchiveFormat[];
    return names.find((name) => FORMATS[name] === number) ?? null;
  }

  /** Those of the tensors, in byte order. */
  names(): string[] {
    return this.call("names", (handle) => listed((at) => c.stw_archive_tensor_name(handle, at)));
  }

  /** A tensor that outlives the archive and requires no gradient. */
  tensor(name: string): Tensor {
    return this.call("tensor", (handle) =>
      adoptTensor(
        produce((out) => c.stw_archive_tensor(context(), handle, read.text(name, "name"), out)),
      ),
    );
  }

  tensors(): Record<string, Tensor> {
    return byName(this.names(), (name) => this.tensor(name));
  }

  /** Adds or replaces an entry. */
  setTensor(name: string, tensor: TensorLike): void {
    this.change("setTensor", () =>
      c.stw_archive_set_tensor(
        context(),
        this.idleHandle(),
        read.text(name, "name"),
        operand(tensor, name),
      ),
    );
  }

  metadata(): Record<string, string> {
    return this.call("metadata", (handle) =>
      byName(
        listed((at) => c.stw_archive_metadata_key(handle, at)),
        (key) => c.stw_archive_metadata(handle, read.text(key, "key")) ?? "",
      ),
    );
  }

  /** Adds or replaces an entry. Keys that start with "strewn." are reserved. */
  setMetadata(key: string, value: string): void {
    this.change("setMetadata", () =>
      c.stw_archive_set_metadata(
        context(),
        this.idleHandle(),
        read.text(key, "key"),
        read.text(value, "value"),
      ),
    );
  }

  /** The members of the file that could not be read, each with the cause. */
  unreadable(): Record<string, string> {
    return this.call("unreadable", (handle) =>
      byName(
        listed((at) => c.stw_archive_unreadable_name(handle, at)),
        (name) => c.stw_archive_unreadable_cause(handle, read.text(name, "name")) ?? "",
      ),
    );
  }
}

function create(): Adopted {
  return within(
    "Archive",
    () => new Adopted(produce((out) => c.stw_archive_create(context(), out))),
  );
}

const LOADER: Loader<Archive> = {
  name: "Archive.load",
  load: "stw_archive_load",
  map: "stw_archive_map",
  adopt: (handle) => new Archive(new Adopted(handle)),
  fromBytes: (bytes) => Archive.loadBytes(bytes),
};
