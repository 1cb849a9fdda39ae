// Opens the notebook, and connects the parts of the notes screen.
import { onPlace } from "../shell/navigation.ts";
import { element } from "../shell/page.ts";
import { counted } from "./book/text.ts";
import { openNotebook } from "./migration.ts";
import { Session } from "./session.ts";
import { setUpAdding } from "./views/adding.ts";
import { drawFilters } from "./views/filters.ts";
import { NoteList } from "./views/list.ts";
import { setUpManaging } from "./views/managing.ts";
import { drawFooter, say, warn } from "./views/messages.ts";
import { drawOldFile } from "./views/old-file.ts";

export async function setUpNotes(): Promise<void> {
  const session = new Session(draw);
  const { notebook, learner } = session;
  const list = new NoteList(session);

  function draw(): void {
    drawFilters(notebook.notes);
    list.draw();
    drawFooter(notebook, learner.progress);
  }

  try {
    const { failure } = await openNotebook(notebook, learner);
    await drawOldFile(failure);
  } catch (error) {
    await drawOldFile();
    return warn(error);
  }

  setUpAdding(session);
  setUpManaging(session);
  element("#undo").onclick = () => session.act(() => notebook.undo());
  element("#redo").onclick = () => session.act(() => notebook.redo());
  session.onRefresh(() => void drawOldFile());
  for (const control of document.querySelectorAll("#notes-screen :disabled")) {
    control.removeAttribute("disabled");
  }
  onPlace(() => list.startOver());
  onPlace(() => drawFilters(notebook.notes));
  say(`${counted(notebook.notes.length, "note")}, on this device only.`);
  session.start();
}
