// What an import would do: its first notes, the totals, and a question for each kind of conflict.
import { element, fromTemplate } from "../../shell/page.ts";
import type { Merged, Overrides } from "../book/merge.ts";
import type { Note } from "../book/note.ts";
import { counted, quoted } from "../book/text.ts";
import { headerScore, NONE, type Row } from "../files/layout.ts";

const SHOWN_NOTES = 3;

const [relabel, unfile] = ["#relabel", "#unfile-blanks"].map((id) => element<HTMLInputElement>(id));

export interface Preview {
  incoming: Note[];
  merged: Merged;
  /** As in a `Layout`. */
  header: number;
  rows: Row[];
  blankRows: number;
}

/** An old export must not unfile the notes that were filed since, unless the user says so. */
export function resetOverrides(onChange: () => void): void {
  [relabel.checked, unfile.checked] = [true, false];
  relabel.onchange = unfile.onchange = onChange;
}

/** A question that comes up while the preview is open must not come up already answered. */
export function declineHiddenOverrides(): void {
  for (const box of [relabel, unfile]) if (box.closest("label")!.hidden) box.checked = false;
}

export function chosenOverrides(): Overrides {
  return { relabel: relabel.checked, unfile: unfile.checked };
}

/** Only a row that names both columns is sure to be the header. */
function headerHint(rows: Row[], header: number): string {
  if (header === NONE) return "If the first row is a header or a title, pick it below.";
  if (headerScore(rows[header]) === 2) return "";
  return `${quoted(rows[header].cells.join(", "))} is read as the header. If it is a note, pick None below.`;
}

function summary({ merged, header, rows, blankRows }: Preview): string {
  const { added, known, changed, repeats } = merged;
  const leftOut = [
    header > 0 && `${counted(header, "row")} above the header`,
    blankRows && `${counted(blankRows, "row")} with no note`,
    repeats && counted(repeats, "repeated note"),
  ].filter(Boolean);
  return [
    `${counted(added, "new note")}.`,
    known && `${counted(known, "note")} that you already have.`,
    changed && `${counted(changed, "label")} will change.`,
    leftOut.length && `Left out: ${leftOut.join(", ")}.`,
    headerHint(rows, header),
  ]
    .filter(Boolean)
    .join(" ");
}

function drawQuestion(box: HTMLInputElement, count: number, question: string): void {
  const label = box.closest("label")!;
  label.hidden = count === 0;
  element("span", label).textContent = question;
}

export function drawPreview(preview: Preview | undefined): void {
  element("#preview").hidden = !preview;
  element<HTMLButtonElement>("#confirm-import").disabled = !preview;
  if (!preview) return;

  const rows = preview.incoming.slice(0, SHOWN_NOTES).map(({ text, label = "" }) => {
    const row = fromTemplate("#preview-row");
    [row.children[0].textContent, row.children[1].textContent] = [text, label];
    return row;
  });
  element("#preview tbody").replaceChildren(...rows);
  element("#import-summary").textContent = summary(preview);

  const { conflicts } = preview.merged;
  const [differing, blank] = [conflicts.relabel, conflicts.unfile].map((n) => counted(n, "note"));
  drawQuestion(relabel, conflicts.relabel, `Use the file’s label for ${differing} filed elsewhere`);
  drawQuestion(unfile, conflicts.unfile, `Clear the label of ${blank} with none in the file`);
}
