// Opens the notebook, and connects the parts of the notes screen.
import { onPlace } from "../shell/navigation.ts";
import { element } from "../shell/page.ts";
import { counted } from "./book/text.ts";
import { migrate } from "./migration.ts";
import { Session } from "./session.ts";
import { setUpAdding } from "./views/adding.ts";
import { drawFilters } from "./views/filters.ts";
import { NoteList } from "./views/list.ts";
import { setUpManaging } from "./views/managing.ts";
import { drawFooter, say, warn } from "./views/messages.ts";

export async function setUpNotes(): Promise<void> {
  const session = new Session(draw);
  const { notebook, learner } = session;
  const list = new NoteList(session);

  function draw(): void {
    drawFilters(notebook.notes);
    list.draw();
    drawFooter(notebook.canUndo, learner.progress);
  }

  try {
    await notebook.reload();
  } catch (error) {
    return warn(error);
  }
  await migrate(notebook, learner).catch((error) =>
    warn(error, "Your earlier notes could not be opened. They are kept: see Manage."),
  );

  setUpAdding(session);
  setUpManaging(session);
  element("#undo").onclick = () => session.act(() => notebook.undo());
  for (const control of document.querySelectorAll("#notes-screen :disabled")) {
    control.removeAttribute("disabled");
  }
  onPlace(() => list.startOver());
  onPlace(() => drawFilters(notebook.notes));
  say(`${counted(notebook.notes.length, "note")}, on this device only.`);
  session.start();
}
