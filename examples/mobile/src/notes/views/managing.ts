// The dialog for all the notes at once: backups, spreadsheets, samples and erasing.
import { connect } from "../../shell/link.ts";
import { openDialog } from "../../shell/navigation.ts";
import { download, element, onFile } from "../../shell/page.ts";
import { addSamples, removeSamples } from "../book/edits.ts";
import { hasSamples } from "../book/note.ts";
import { counted } from "../book/text.ts";
import type { FileCommands } from "../files/worker.ts";
import { deleteOldFile } from "../migration.ts";
import type { Session } from "../session.ts";
import { datedName, isBackup, restoreBackup, saveBackup } from "./backups.ts";
import { ImportDialog } from "./importing.ts";
import { showsOldFile } from "./old-file.ts";
import { ask } from "./question.ts";

/** The earlier version's file goes last, and only if the question has named it. */
function askToErase(session: Session): void {
  const hasOldFile = showsOldFile();
  async function erase(): Promise<string> {
    const message = await session.notebook.erase();
    if (hasOldFile) await deleteOldFile();
    return message;
  }
  const oldFile = hasOldFile ? "It also takes your earlier notes that could not be opened. " : "";
  ask(
    "Erase everything?",
    `This takes ${counted(session.notebook.notes.length, "note")} off this device, with all that ` +
      `the app has learnt. ${oldFile}It cannot be undone.`,
    [{ name: "Erase", isDanger: true, onclick: () => session.act(erase) }],
  );
}

export function setUpManaging(session: Session): void {
  const { notebook } = session;
  const files = connect<FileCommands>("scripts/files.js");
  const importing = new ImportDialog(session, files);

  async function exportNotes(): Promise<string> {
    const { notes } = notebook;
    download(`${datedName()}.csv`, await files("toCsv", notes), "text/csv");
    return `Exported ${counted(notes.length, "note")} to your downloads.`;
  }

  element("#manage").onclick = () => {
    const [name, edit] = hasSamples(notebook.notes)
      ? ["Remove samples", removeSamples]
      : ["Add samples", addSamples];
    element("#samples").textContent = name;
    element("#samples").onclick = () => session.change(edit);
    openDialog(element("#managing"));
  };
  element("#save-backup").onclick = () => saveBackup(session);
  element("#export").onclick = () => session.act(exportNotes);
  element("#erase").onclick = () => askToErase(session);
  onFile(element("#restore"), (file) => restoreBackup(session, file));
  onFile(element("#import"), (file) =>
    isBackup(file) ? restoreBackup(session, file) : importing.open(file),
  );
}
