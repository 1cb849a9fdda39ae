// Tells a label that was renamed from notes that were filed elsewhere.
import { labelCounts, type Note } from "../book/note.ts";

/** By the old name, the new one: all the notes that were learnt under it, and no others, have it. */
export function renamesBetween(learnt: Note[], filed: Note[]): Map<string, string> {
  const [oldLabels, newLabels] = [labelCounts(learnt), labelCounts(filed)];
  const labels = new Map(filed.map(({ text, label }) => [text, label]));
  const renames = new Map<string, string>();
  for (const old of oldLabels.keys()) {
    if (newLabels.has(old)) continue;
    const [name, ...others] = new Set(
      learnt.filter(({ label }) => label === old).map(({ text }) => labels.get(text)),
    );
    if (!name || others.length > 0 || oldLabels.has(name)) continue;
    if (newLabels.get(name) === oldLabels.get(old)) renames.set(old, name);
  }
  return renames;
}
