import * as read from "./arguments.js";
import { check, context, operate } from "./call.js";
import { currentContext } from "./context.js";
import { loadBytes, type Loader, loadFile, type PathOrUrl } from "./files.js";
import type { Integer, Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { bitsOf, handleArray, handlesIn, Job } from "./job.js";
import { Adopted } from "./resource.js";
import * as results from "./results.js";
import { detached } from "./scope.js";
import { producedStrings, textOperands, type Texts } from "./strings.js";
import { adoptTensor, type Tensor } from "./tensor.js";
import { TextModel } from "./text-model.js";

export interface PredictOptions {
  /** The most labels for each text, or -1 for all. Default 1. */
  k?: number | undefined;
  /** The least probability of a label. Default 0. */
  threshold?: number | undefined;
}

/** A list for each text, best first. */
export interface Predictions {
  labels: string[][];
  probabilities: number[][];
}

/** A classifier or word vectors that fastText trained. */
export class FastText extends TextModel {
  /** Those of a classifier, such as "__label__en". */
  readonly labels: readonly string[];

  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, c.stw_fasttext_release);
    this.labels = Object.freeze(this.#list("labels", c.stw_fasttext_labels));
  }

  /** Reads a .bin or .ftz file, given its path or URL. The native engine maps it. */
  static load(path: PathOrUrl): Promise<FastText> {
    return loadFile(LOADER, path);
  }

  static loadBytes(bytes: Uint8Array | ArrayBuffer): FastText {
    return LOADER.adopt(loadBytes("FastText.loadBytes", c.stw_fasttext_load_bytes, bytes));
  }

  /** @internal */
  protected override get wayOut(): string {
    return "labels and words list them";
  }

  /** The length of its vectors. */
  get width(): number {
    return this.call("width", c.stw_fasttext_width);
  }

  /** Those that have vectors of their own. */
  words(): string[] {
    return this.#list("words", c.stw_fasttext_words);
  }

  #list(name: string, list: typeof c.stw_fasttext_words): string[] {
    return this.call(name, (model) => producedStrings((...out) => list(context(), model, ...out)));
  }

  /** Each text's most probable labels. */
  predict(texts: Texts, options?: PredictOptions): Predictions {
    return operate("predict", () => {
      const slots = results.slots(2);
      const given = [...textOperands(texts, "texts"), ...settings(options)] as const;
      const out = [slots, results.slot(slots, 1)] as const;
      check(c.stw_fasttext_predict(context(), this.handle(), ...given, ...out));
      const { indexBase } = currentContext();
      return this.#named(results.one(slots), results.one(slots, 1), indexBase);
    });
  }

  /** `predict` off the event loop. */
  predictAsync(texts: Texts, options?: PredictOptions): Promise<Predictions> {
    return detached(this.#predictJob(texts, options));
  }

  async #predictJob(texts: Texts, options: unknown): Promise<Predictions> {
    const { indexBase } = currentContext();
    const out = handleArray([0, 0]);
    await Job.run("predictAsync", "stw_fasttext_predict", (job) => {
      const [k, threshold] = settings(options);
      const slots = job.lend(out);
      return [
        ...this.jobArguments(job, texts),
        k,
        bitsOf(threshold),
        slots,
        results.slot(slots, 1),
      ];
    });
    const [labels, probabilities] = handlesIn(out) as [Pointer, Pointer];
    return this.#named(adoptTensor(labels), adoptTensor(probabilities), indexBase);
  }

  /** Names the labels, leaves out each row's padding, and releases the tensors. */
  #named(placeTensor: Tensor, valueTensor: Tensor, indexBase: number): Predictions {
    const [rows = 0, k = 0] = placeTensor.shape;
    const [places, values] = [placeTensor.toArray("i32"), valueTensor.toArray("f32")];
    placeTensor.release();
    valueTensor.release();
    const found: Predictions = { labels: [], probabilities: [] };
    for (let row = 0; row < rows; row++) {
      const [labels, probabilities]: [string[], number[]] = [[], []];
      for (let at = row * k; at < (row + 1) * k; at++) {
        const label = this.labels[(places[at] ?? -1) - indexBase];
        if (label === undefined) break;
        labels.push(label);
        probabilities.push(values[at] ?? NaN);
      }
      found.labels.push(labels);
      found.probabilities.push(probabilities);
    }
    return found;
  }

  /** f32 [words, width]. A word that the model lacks gets the mean of its subwords. */
  wordVectors(words: Texts): Tensor {
    return this.vectors("wordVectors", c.stw_fasttext_word_vectors, words, "words");
  }

  /** f32 [texts, width]: what fastText calls sentence vectors. */
  embed(texts: Texts): Tensor {
    return this.vectors("embed", c.stw_fasttext_embed, texts);
  }

  /** `embed` off the event loop. */
  embedAsync(texts: Texts): Promise<Tensor> {
    return this.vectorsAsync("stw_fasttext_embed", texts);
  }
}

function settings(options: unknown): [k: Integer, threshold: number] {
  read.onlyKeys(options, ["k", "threshold"]);
  const { k = 1, threshold = 0 } = (options ?? {}) as PredictOptions;
  return [read.integer(k, "k"), read.real(threshold, "threshold")];
}

const LOADER: Loader<FastText> = {
  name: "FastText.load",
  load: "stw_fasttext_load",
  adopt: (handle) => new FastText(new Adopted(handle)),
  fromBytes: (bytes) => FastText.loadBytes(bytes),
};
