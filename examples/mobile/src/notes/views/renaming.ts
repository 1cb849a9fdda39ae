// The dialog in which a label is renamed, or merged into another.
import { goTo, openDialog } from "../../shell/navigation.ts";
import { element, onSubmit } from "../../shell/page.ts";
import { renameLabel } from "../book/edits.ts";
import type { Session } from "../session.ts";

export function openRenaming(session: Session, label: string): void {
  const input = element<HTMLInputElement>("#label-name");
  input.value = label;
  onSubmit(element("#renaming form"), async () => {
    const { notebook } = session;
    const member = notebook.notes.find((note) => note.label === label);
    if (!(await session.change(renameLabel(label, input.value)))) return;
    // The screen follows the label's notes to wherever they are now.
    const moved = notebook.notes.find((note) => note.text === member?.text);
    goTo({ screen: "notes", label: moved?.label }, "replaceState");
  });
  openDialog(element("#renaming"));
  input.select();
}
