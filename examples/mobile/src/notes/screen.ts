// Connects the controls of the notes screen to its worker.
import { connect } from "../link.ts";
import { attempt, download, element, onFile } from "../page.ts";
import { chip, NoteList } from "./list.ts";
import { labelsOf, type Note } from "./notebook.ts";
import type { NotesCommands, View } from "./worker.ts";

function onSubmit(form: HTMLElement, submitted: (input: HTMLInputElement) => void): void {
  form.onsubmit = (event) => {
    event.preventDefault();
    submitted(element("input", form));
  };
}

export function setUpNotes(): void {
  const [status, stop] = [element("#notes-status"), element("#stop-notes")];
  const filing = element<HTMLDialogElement>("#filing");
  const managing = element<HTMLDialogElement>("#managing");
  const list = new NoteList(file, choose);
  const link = connect<NotesCommands, number>("scripts/notes.js", (share) => {
    status.textContent = `Learning: ${Math.round(100 * share)}%`;
    stop.hidden = false;
  });

  function run(work: () => Promise<unknown>): void {
    filing.close();
    managing.close();
    status.textContent = "";
    void attempt(element("#notes-error"), work);
  }

  async function show(changed: Promise<View>): Promise<void> {
    const { notes, message } = await changed.finally(() => {
      stop.hidden = true;
      status.textContent = "";
    });
    status.textContent = message;
    element("#samples").textContent = notes.some((note) => note.isSample)
      ? "Remove samples"
      : "Add samples";
    list.notes = notes;
    list.render();
  }

  function file(note: Note, label: string): void {
    run(() => show(link.call("file", note.text, label)));
  }

  function choose(note: Note): void {
    const labels = labelsOf(list.notes).map((label) =>
      chip(label, label === note.label, () => file(note, label)),
    );
    element("#filing-text").textContent = note.text;
    element("#filing-labels").replaceChildren(...labels);
    element<HTMLFormElement>("#new-label").reset();
    onSubmit(element("#new-label"), (input) => file(note, input.value));
    element("#unfile").hidden = !note.label;
    element("#unfile").onclick = () => file(note, "");
    element("#delete-note").onclick = () => {
      if (confirm("Delete this note?")) run(() => show(link.call("remove", note.text)));
    };
    filing.showModal();
  }

  onSubmit(element("#new-note"), (input) =>
    run(async () => {
      const text = input.value;
      await show(link.call("add", text));
      if (input.value === text) input.value = "";
      list.show(undefined);
      // Asks the browser not to clear the notes when the device is short of space.
      void navigator.storage.persist();
    }),
  );
  onFile(element("#import"), (picked) => run(() => show(link.call("import", picked))));
  stop.onclick = link.stop;
  element("#manage").onclick = () => managing.showModal();
  element("#export-notes").onclick = () => run(() => link.call("exportNotes").then(download));
  element("#export-model").onclick = () => run(() => link.call("exportModel").then(download));
  element("#samples").onclick = () => run(() => show(link.call("toggleSamples")));
  element("#relearn").onclick = () => run(() => show(link.call("relearn")));
  element("#erase").onclick = () => {
    if (confirm("Erase all notes and the model from this device?"))
      run(() => show(link.call("erase")));
  };
  run(() => show(link.call("open")));
}
