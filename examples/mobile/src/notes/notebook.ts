// The notes, and the rules that they keep.

export interface Note {
  text: string;
  label?: string;
  isSample?: boolean;
}

const MOST_NOTES = 5000;
const MOST_LABELS = 32;
const MOST_NOTE_CHARACTERS = 1000;
const MOST_LABEL_CHARACTERS = 40;

/** What is left of a text without its letter case and spacing. */
export function fold(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\u200b]+/gu, " ")
    .trim();
}

export function labelsOf(notes: Note[]): string[] {
  return [...new Set(notes.flatMap((note) => note.label ?? []))];
}

function requireShort(text: string, kind: string, limit: number): void {
  if (text.length > limit) {
    throw new Error(`The ${kind} “${text.slice(0, 20)}…” has over ${limit} characters.`);
  }
}

/**
 * The notes within the limits, without blank ones, and with one spelling for each label. A text
 * stands once, in its first place and with the first label that it has.
 */
export function tidy(notes: Note[]): Note[] {
  const spellings = new Map<string, string>();
  const byText = new Map<string, Note>();
  for (const note of notes) {
    const text = note.text.trim();
    const label = note.label?.trim() ?? "";
    requireShort(text, "note", MOST_NOTE_CHARACTERS);
    requireShort(label, "label", MOST_LABEL_CHARACTERS);
    const earlier = byText.get(text);
    if (!fold(text) || earlier?.label) continue;
    if (fold(label) && !spellings.has(fold(label))) spellings.set(fold(label), label);
    byText.set(text, { ...note, ...earlier, text, label: spellings.get(fold(label)) });
    if (byText.size > MOST_NOTES) throw new Error(`The app holds at most ${MOST_NOTES} notes.`);
    if (spellings.size > MOST_LABELS)
      throw new Error(`The app holds at most ${MOST_LABELS} labels.`);
  }
  return [...byText.values()];
}
