// Draws the notes under a filter. The user's words only ever go into `textContent` and attributes.
import { element } from "../page.ts";
import { labelsOf, type Note } from "./notebook.ts";
import type { View } from "./worker.ts";

const PAGE = 50;

export function chip(text: string, isPressed: boolean, onclick: () => void): HTMLButtonElement {
  const button = document.createElement("button");
  return Object.assign(button, { textContent: text, ariaPressed: String(isPressed), onclick });
}

/** Replaces the children, and keeps the keyboard's focus at the same place among them. */
function refill(parent: HTMLElement, children: HTMLElement[]): void {
  const place = [...parent.children].findIndex((child) => child.contains(document.activeElement));
  parent.replaceChildren(...children);
  const child = children[Math.min(place, children.length - 1)];
  (child?.querySelector<HTMLElement>("button:not([hidden])") ?? child)?.focus({
    preventScroll: true,
  });
}

export class NoteList {
  notes: View["notes"] = [];
  /** A label, or none for the notes that are still to sort. */
  #filter: string | undefined;
  #shown = PAGE;

  constructor(
    private readonly file: (note: Note, label: string) => void,
    private readonly choose: (note: Note) => void,
  ) {
    element("#show-more").onclick = () => {
      this.#shown += PAGE;
      this.render();
    };
  }

  show(filter: string | undefined): void {
    this.#filter = filter;
    this.#shown = PAGE;
    this.render();
    element("#notes-screen .scrolling").scrollTop = 0;
  }

  render(): void {
    const labels = labelsOf(this.notes).sort(new Intl.Collator().compare);
    if (!labels.some((label) => label === this.#filter)) this.#filter = undefined;
    const under = (label: string | undefined): View["notes"] =>
      this.notes.filter((note) => note.label === label);
    const filters = [undefined, ...labels].map((label) =>
      chip(`${label ?? "To sort"} · ${under(label).length}`, label === this.#filter, () =>
        this.show(label),
      ),
    );
    const notes = under(this.#filter);
    refill(element("#filters"), filters);
    refill(
      element("#note-list"),
      notes.slice(0, this.#shown).map((note) => this.#card(note)),
    );
    element("#no-notes").hidden = notes.length > 0;
    element("#show-more").hidden = notes.length <= this.#shown;
  }

  #card(note: View["notes"][number]): HTMLElement {
    const card = element(
      "li",
      document.importNode(element<HTMLTemplateElement>("#note").content, true),
    );
    const [accept, choose] = [element(".accept", card), element(".choose", card)];
    const { suggestion } = note;
    element("p", card).textContent = note.text;
    accept.hidden = !suggestion;
    if (suggestion) {
      accept.textContent = `${suggestion.label}? ${Math.round(100 * suggestion.probability)}%`;
      accept.title = `File under ${suggestion.label}`;
      accept.onclick = () => this.file(note, suggestion.label);
    }
    choose.textContent = note.label ? "Change" : suggestion ? "Other" : "Choose a label";
    choose.onclick = () => this.choose(note);
    return card;
  }
}
