// The dialog in which a note is reworded or deleted.
import { openDialog } from "../../shell/navigation.ts";
import { element, onSubmit } from "../../shell/page.ts";
import { deleteNote, rewordNote } from "../book/edits.ts";
import type { Note } from "../book/note.ts";
import type { Session } from "../session.ts";

export function openEditing(session: Session, { text }: Note): void {
  const input = element<HTMLTextAreaElement>("#edited-text");
  input.value = text;
  onSubmit(element("#editing form"), () => session.change(rewordNote(text, input.value)));
  element("#delete-note").onclick = () => session.change(deleteNote(text));
  openDialog(element("#editing"));
}
