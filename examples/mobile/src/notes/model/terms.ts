// What the model sees of a text. Stored models depend on these terms staying as they are.
import { MAX_NOTES } from "../book/note.ts";

const GRAM = 4;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const cache = new Map<string, string[]>();

function split(text: string): string[] {
  const terms = new Set<string>();
  for (const { segment } of segmenter.segment(
    text.normalize("NFKC").toLowerCase().toWellFormed(),
  )) {
    if (!/[\p{L}\p{N}\p{So}]/u.test(segment)) continue;
    const letters = [...`<${segment}>`];
    terms.add(letters.join(""));
    for (let end = GRAM; end <= letters.length; end++)
      terms.add(letters.slice(end - GRAM, end).join(""));
  }
  return [...terms];
}

/** Its words and their pieces, which relate "hotel" to "hotels" and give long words more weight. */
export function termsOf(text: string): string[] {
  if (cache.size > 2 * MAX_NOTES) cache.clear();
  if (!cache.has(text)) cache.set(text, split(text));
  return cache.get(text)!;
}
