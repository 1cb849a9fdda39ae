import { check, context, operate } from "./call.js";
import { loadBytes, type Loader, loadFile, type PathOrUrl } from "./files.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { Layout } from "./options.js";
import { Adopted, Resource } from "./resource.js";
import * as results from "./results.js";
import { producedStrings, textOperands, type Texts } from "./strings.js";
import type { Tensor } from "./tensor.js";

export interface EncodeOptions {
  /** A second text for each of the texts, such as a passage for a question. */
  pairs?: Texts | undefined;
  /** Whether to add the tokens of the file's template, such as [CLS]. Default true. */
  specialTokens?: boolean | undefined;
  /** The most ids of a text or a pair, or 0 for no limit. By default the file's. */
  maxLength?: number | undefined;
}
const ENCODE = new Layout(c.stw_encode_options_init, {
  specialTokens: "flag",
  maxLength: "integer",
});

/** Turns texts into the ids that a model was trained on. */
export class Tokenizer extends Resource {
  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, c.stw_tokenizer_release);
  }

  /** Reads a tokenizer.json, given its path or URL, or that of its folder. */
  static load(path: PathOrUrl): Promise<Tokenizer> {
    return loadFile(LOADER, path);
  }

  static loadBytes(bytes: Uint8Array | ArrayBuffer): Tokenizer {
    return LOADER.adopt(loadBytes("Tokenizer.loadBytes", c.stw_tokenizer_load_bytes, bytes));
  }

  /** @internal */
  protected override get wayOut(): string {
    return "vocabulary lists its tokens";
  }

  /** The rows of a table for this tokenizer. */
  get vocabularySize(): number {
    return this.call("vocabularySize", c.stw_tokenizer_vocabulary_size);
  }

  /** The token of each id in order, with "" for an unused id. */
  vocabulary(): string[] {
    return this.call("vocabulary", (handle) =>
      producedStrings((...out) => c.stw_tokenizer_vocabulary(context(), handle, ...out)),
    );
  }

  /** All the texts' ids in one vector, and where each text's start, as `embeddingBag` takes them. */
  encode(texts: Texts, options?: EncodeOptions): Record<"ids" | "offsets", Tensor> {
    return operate("encode", () => {
      const slots = results.slots(2);
      const out = [slots, results.slot(slots, 1)] as const;
      check(c.stw_tokenizer_encode(context(), this.handle(), ...inputs(texts, options), ...out));
      return results.named(slots, ["ids", "offsets"]);
    });
  }

  /** Matrices with a row for each text, as an encoder takes them. `mask` is 0 for padding. */
  encodePadded(texts: Texts, options?: EncodeOptions): Record<"ids" | "mask" | "typeIds", Tensor> {
    return operate("encodePadded", () => {
      const slots = results.slots(3);
      const out = [slots, results.slot(slots, 1), results.slot(slots, 2)] as const;
      const given = inputs(texts, options);
      check(c.stw_tokenizer_encode_padded(context(), this.handle(), ...given, ...out));
      return results.named(slots, ["ids", "mask", "typeIds"]);
    });
  }
}

function inputs(
  texts: unknown,
  options: EncodeOptions | undefined,
): [Pointer, Pointer, Pointer, Pointer, Pointer] {
  const struct = ENCODE.fill(options, ["pairs"]);
  const pairs = options?.pairs;
  const second = pairs === undefined ? ([0, 0] as const) : textOperands(pairs, "pairs");
  return [...textOperands(texts, "texts"), ...second, struct];
}

const LOADER: Loader<Tokenizer> = {
  name: "Tokenizer.load",
  load: "stw_tokenizer_load",
  nameInFolder: "tokenizer.json",
  adopt: (handle) => new Tokenizer(new Adopted(handle)),
  fromBytes: (bytes) => Tokenizer.loadBytes(bytes),
};
