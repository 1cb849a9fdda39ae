// One note in the list.
import { element, setText } from "../../shell/page.ts";
import { fileNote } from "../book/edits.ts";
import type { Note } from "../book/note.ts";
import type { Suggestion } from "../model/sorter.ts";
import type { Session } from "../session.ts";
import { openEditing } from "./editing.ts";
import { openFiling } from "./filing.ts";

export function drawCard(
  session: Session,
  card: HTMLElement,
  note: Note,
  suggestion: Suggestion | undefined,
): void {
  setText(element(".text", card), note.text);
  element(".sample", card).hidden = !note.isSample;
  element(".edit", card).onclick = () => openEditing(session, note);

  const [label, accept, choose] = [".label", ".accept", ".choose"].map((part) =>
    element(part, card),
  );
  label.hidden = !note.label;
  setText(label, note.label ?? "");
  accept.hidden = !suggestion;
  if (suggestion) {
    setText(element("bdi", accept), suggestion.label);
    setText(element("span", accept), `? ${Math.round(100 * suggestion.probability)}%`);
    accept.title = `File under ${suggestion.label}`;
    accept.onclick = () => session.change(fileNote(note.text, suggestion.label));
  }
  setText(choose, note.label ? "Change" : suggestion ? "Other" : "Choose a label");
  choose.onclick = () => openFiling(session, note);
}
