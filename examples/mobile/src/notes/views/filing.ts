// The dialog in which a note gets its label.
import { KeyedList } from "../../shell/keyed-list.ts";
import { openDialog } from "../../shell/navigation.ts";
import { element, onSubmit } from "../../shell/page.ts";
import { fileNote, unfileNote } from "../book/edits.ts";
import { labelsOf, type Note } from "../book/note.ts";
import { fold } from "../book/text.ts";
import type { Session } from "../session.ts";

const chips = new KeyedList(element("#filing-labels"), "#choice");

export function openFiling(session: Session, note: Note): void {
  const input = element<HTMLInputElement>("#label-text");
  const file = (label: string): void => void session.change(fileNote(note.text, label));

  /** Typing narrows the labels, which finds one among many and shows that one exists already. */
  function drawChips(): void {
    const typed = fold(input.value);
    const labels = labelsOf(session.notebook.notes).filter((label) => fold(label).includes(typed));
    chips.arrange(labels).forEach((chip, place) => {
      chip.textContent = labels[place];
      chip.ariaPressed = String(labels[place] === note.label);
      chip.onclick = () => file(labels[place]);
    });
  }

  input.value = "";
  input.oninput = drawChips;
  drawChips();
  onSubmit(element("#new-label"), () => file(input.value));
  element("#filing-text").textContent = note.text;
  element("#unfile").hidden = !note.label;
  element("#unfile").onclick = () => session.change(unfileNote(note.text));
  openDialog(element("#filing"));
}
