// What the model sees of a text.
import { fold } from "./notebook.ts";

const GRAM = 4;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Its words and their pieces, which relate "hotel" to "hotels" and give long words more weight. */
export function termsOf(text: string): string[] {
  const terms = new Set<string>();
  for (const { segment } of segmenter.segment(fold(text).toWellFormed())) {
    if (!/[\p{L}\p{N}\p{So}]/u.test(segment)) continue;
    const letters = [...`<${segment}>`];
    terms.add(letters.join(""));
    for (let end = GRAM; end <= letters.length; end++)
      terms.add(letters.slice(end - GRAM, end).join(""));
  }
  return [...terms];
}
