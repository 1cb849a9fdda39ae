// A spreadsheet runs a cell such as =1+1 as a formula, and turns 007, 3/4 or 3 pm into another value.
// An apostrophe in front keeps it text.

const FORMULA = /^[=+\-@＝＋－＠]/;
// Not a spreadsheet's doing: the row text,label would be taken for a repeated header.
const HEADER = /^label$/i;
const VALUE = /^(?:(?=\D*\d)[\d\s.,:/%$€£()e+-]+|true|false)$/i;
const MONTHS =
  "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|" +
  "oct(ober)?|nov(ember)?|dec(ember)?";
// Beside digits, these make a date or a time.
const DATE_WORDS = new RegExp(`(?<![a-z])([ap]m?|${MONTHS})(?![a-z])`, "gi");
// A spreadsheet writes these back as they were.
const SHORT_INTEGER = /^(?:0|[1-9]\d{0,10})$/;

/** Its own apostrophes are skipped: such a text gets one more, and so comes back whole. */
function needsGuard(text: string): boolean {
  const bare = text.replace(/^'+/, "");
  const isValue = VALUE.test(bare.replace(DATE_WORDS, "")) && !SHORT_INTEGER.test(bare);
  return FORMULA.test(bare) || HEADER.test(bare) || isValue;
}

export function guarded(text: string): string {
  return needsGuard(text) ? `'${text}` : text;
}

export function unguarded(cell: string): string {
  return cell.startsWith("'") && needsGuard(cell) ? cell.slice(1) : cell;
}
