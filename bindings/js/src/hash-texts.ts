import * as read from "./arguments.js";
import { check, context, operate } from "./call.js";
import * as c from "./generated/functions.js";
import * as results from "./results.js";
import { textOperands, type Texts } from "./strings.js";
import type { Tensor } from "./tensor.js";

export interface HashOptions {
  /** Add the words' pieces of 3 to 5 characters. Default false. */
  charGrams?: boolean | undefined;
}

/**
 * `TextClassifier`'s features, for a model of your own: each text's words and pairs of words, hashed
 * into `buckets` rows, as `embeddingBag` takes them.
 */
export function hashTexts(
  texts: Texts,
  buckets: number,
  options?: HashOptions,
): Record<"ids" | "offsets", Tensor> {
  return operate("hashTexts", () => {
    read.onlyKeys(options, ["charGrams"]);
    const given = [
      ...textOperands(texts, "texts"),
      read.integer(buckets, "buckets"),
      read.flag(options?.charGrams ?? false, "charGrams"),
    ] as const;
    const slots = results.slots(2);
    check(c.stw_hash_texts(context(), ...given, slots, results.slot(slots, 1)));
    return results.named(slots, ["ids", "offsets"]);
  });
}
