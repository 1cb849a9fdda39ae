// The row of labels above the notes, and the search field that can take its place.
import { KeyedList } from "../../shell/keyed-list.ts";
import { currentPlace, goTo } from "../../shell/navigation.ts";
import { element, setText } from "../../shell/page.ts";
import { labelCounts, labelsOf, type Notes, TO_SORT } from "../book/note.ts";

const chips = new KeyedList(element("#filters"), "#filter");
let lastPressed: HTMLElement | undefined;

/** The label whose notes are shown. One that has lost its last note gives way to "To sort". */
export function shownLabel(notes: Notes): string | undefined {
  const { label } = currentPlace();
  return notes.some((note) => note.label === label) ? label : undefined;
}

function drawChips(notes: Notes): void {
  const counts = labelCounts(notes).set("", notes.filter((note) => !note.label).length);
  const labels = ["", ...labelsOf(notes)];
  const shown = shownLabel(notes) ?? "";
  const buttons = chips.arrange(labels);
  labels.forEach((label, place) => {
    const chip = buttons[place];
    setText(element("bdi", chip), label || TO_SORT);
    setText(element("span", chip), ` · ${counts.get(label)}`);
    chip.ariaPressed = String(label === shown);
    chip.onclick = () => goTo({ screen: "notes", label: label || undefined });
  });
  const pressed = buttons[labels.indexOf(shown)];
  if (pressed !== lastPressed) pressed.scrollIntoView({ block: "nearest", inline: "nearest" });
  lastPressed = pressed;
}

function drawSearch(isSearch: boolean): void {
  const [button, query] = [element("#search"), element<HTMLInputElement>("#query")];
  const isOpening = isSearch && query.hidden;
  query.hidden = !isSearch;
  element("#filters").hidden = element("#new-note").hidden = isSearch;
  setText(button, isSearch ? "Done" : "Search");
  button.onclick = () => (isSearch ? history.back() : goTo({ screen: "notes", isSearch: true }));
  if (isOpening) {
    query.focus();
    query.select();
  }
}

export function drawFilters(notes: Notes): void {
  drawSearch(currentPlace().isSearch ?? false);
  drawChips(notes);
}
