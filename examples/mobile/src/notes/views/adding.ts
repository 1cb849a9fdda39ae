// The field for a new note.
import { currentPlace, goTo } from "../../shell/navigation.ts";
import { element, onSubmit } from "../../shell/page.ts";
import { addNote } from "../book/edits.ts";
import type { Session } from "../session.ts";

export function setUpAdding(session: Session): void {
  const input = element<HTMLInputElement>("#note-text");
  onSubmit(element("#new-note"), async () => {
    // The field is free for the next note at once, and gets this one back if it is not stored.
    const typed = input.value;
    input.value = "";
    if (!(await session.change(addNote(typed)))) {
      input.value = `${typed} ${input.value}`.trim();
    } else if (currentPlace().label) {
      goTo({ screen: "notes" });
    } else {
      element("#notes-screen .scrolling").scrollTop = 0;
    }
  });
}
