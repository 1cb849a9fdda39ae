// How the user's words are tidied, compared and quoted.

// What shows nothing and takes no room, and what shows nothing but takes room: U+2800 is blank
// Braille.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const SPACES = /[\s\p{Cc}\u2800]+/gu;
const QUOTED_CHARACTERS = 40;
// The longest emoji has 15 code units.
const MAX_UNITS_A_CHARACTER = 16;

/**
 * What is left of a text without its letter case, spacing and invisible characters. Two notes, or
 * two labels, are the same if this is.
 */
export function fold(text: string): string {
  return text.replace(INVISIBLE, "").toLowerCase().normalize("NFC").replace(SPACES, " ").trim();
}

/** The text of a note, which is empty if nothing in it shows. */
export function tidyText(text: string): string {
  return fold(text) && text.replace(/\r\n?/g, "\n").trim();
}

/** A label is one line, and cannot turn round the words beside it. */
export function tidyLabel(label: string): string {
  return tidyText(label.replace(/\p{Bidi_Control}/gu, "").replace(SPACES, " "));
}

/** Counts characters as a reader does: an emoji or an accented letter is one. */
export function isLongerThan(text: string, characters: number): boolean {
  if (text.length <= characters) return false;
  if (text.length > MAX_UNITS_A_CHARACTER * characters) return true;
  return (
    [...text].length > characters && [...new Intl.Segmenter().segment(text)].length > characters
  );
}

export function quoted(text: string): string {
  const start = [...text.slice(0, 2 * QUOTED_CHARACTERS)].slice(0, QUOTED_CHARACTERS).join("");
  return `“${start}${start === text ? "" : "…"}”`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
