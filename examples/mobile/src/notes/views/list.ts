// The notes that a label or a search selects, a page at a time.
import { KeyedList } from "../../shell/keyed-list.ts";
import { currentPlace } from "../../shell/navigation.ts";
import { element, setText } from "../../shell/page.ts";
import { removeLabel, removeSamples } from "../book/edits.ts";
import { hasSamples, labelCounts, type Notes } from "../book/note.ts";
import { search } from "../book/search.ts";
import { counted } from "../book/text.ts";
import type { Session } from "../session.ts";
import { drawCard } from "./card.ts";
import { shownLabel } from "./filters.ts";
import { openRenaming } from "./renaming.ts";

const PAGE = 50;

export class NoteList {
  readonly #cards = new KeyedList(element("#note-list"), "#note");
  readonly #query = element<HTMLInputElement>("#query");
  #shown = PAGE;

  constructor(private readonly session: Session) {
    this.#query.oninput = () => this.startOver();
    element("#remove-samples").onclick = () => session.change(removeSamples);
    element("#show-more").onclick = () => {
      this.#shown += PAGE;
      this.draw();
    };
  }

  /** Draws the first page, from its top. */
  startOver(): void {
    this.#shown = PAGE;
    this.draw();
    element("#notes-screen .scrolling").scrollTop = 0;
  }

  draw(): void {
    const { notebook, learner } = this.session;
    const { notes } = notebook;
    const [{ isSearch }, label] = [currentPlace(), shownLabel(notes)];
    const selected = isSearch
      ? search(notes, this.#query.value)
      : notes.filter((note) => note.label === label);

    this.#drawCards(selected.slice(0, this.#shown));
    this.#drawLabelTools(label);
    const summary = isSearch ? `${counted(selected.length, "note")} found.` : hint(notes, selected);
    setText(element("#list-summary"), label ? "" : summary);
    element("#about-samples").hidden = isSearch || !!label || !hasSamples(notes);
    element("#show-more").hidden = selected.length <= this.#shown;
    element("#note-list").ariaBusy = String(learner.isBusy);
  }

  #drawCards(shown: Notes): void {
    const labels = labelCounts(this.session.notebook.notes);
    const cards = this.#cards.arrange(shown.map(({ text }) => text));
    shown.forEach((note, place) => {
      // While the model is behind, it may suggest for a note that is filed, or a label that is gone.
      const suggestion = this.session.learner.suggestions.get(note.text);
      const isCurrent = suggestion && !note.label && labels.has(suggestion.label);
      drawCard(this.session, cards[place], note, isCurrent ? suggestion : undefined);
    });
  }

  #drawLabelTools(label: string | undefined): void {
    element("#label-tools").hidden = !label;
    if (!label) return;
    element("#rename-label").onclick = () => openRenaming(this.session, label);
    element("#remove-label").onclick = () => this.session.change(removeLabel(label));
  }
}

function hint(notes: Notes, toSort: Notes): string {
  if (notes.length === 0) return "No notes yet. Type one below, or bring some in under Manage.";
  if (toSort.length === 0) return "Every note has a label.";
  return labelCounts(notes).size < 2
    ? "Once you use two labels, the app starts to suggest them."
    : "";
}
