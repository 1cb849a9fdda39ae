// Where the user is. Each place is an entry in the browser's history, and so is an open dialog,
// so that Back closes the dialog or returns to the last place.
import { element } from "./page.ts";
import { createQueue } from "./queue.ts";

export interface Place {
  screen: "notes" | "photo";
  /** Whose notes are shown. Without one, it is those that are still to sort. */
  label?: string;
  isSearch?: boolean;
}

const listeners: (() => void)[] = [];
// `history.back()` takes effect later, and no entry may be added until it has.
const inTurn = createQueue();
let shownPlace: Place | undefined;
let onWentBack: (() => void) | undefined;

export function currentPlace(): Place {
  return history.state?.place ?? { screen: location.hash === "#photo" ? "photo" : "notes" };
}

export function onPlace(listener: () => void): void {
  listeners.push(listener);
}

export function currentDialog(): HTMLDialogElement | null {
  return document.querySelector("dialog[open]");
}

function isSame(place: Place, other: Place | undefined): boolean {
  return JSON.stringify(place) === JSON.stringify(other);
}

/** A place that is shown already is left as it is, as when Back only closes a dialog. */
function showPlace(): void {
  if (isSame(currentPlace(), shownPlace)) return;
  shownPlace = currentPlace();
  const hash = `#${currentPlace().screen}`;
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = link.hash === hash ? "page" : null;
    element(`${link.hash}-screen`).hidden = link.hash !== hash;
  }
  for (const listener of listeners) listener();
}

/** Adds or drops the history's entry for a dialog, according to whether one is open. */
async function trackDialog(): Promise<void> {
  const isOpen = currentDialog() !== null;
  if (isOpen === Boolean(history.state?.hasDialog)) return;
  if (isOpen) return history.pushState({ place: currentPlace(), hasDialog: true }, "");
  await new Promise<void>((resolve) => {
    onWentBack = resolve;
    history.back();
  });
  onWentBack = undefined;
}

export function goTo(place: Place, how: "pushState" | "replaceState" = "pushState"): void {
  void inTurn(async () => {
    await trackDialog();
    if (isSame(place, currentPlace())) return;
    history[how]({ place }, "", `#${place.screen}`);
    showPlace();
  });
}

/** It takes the place of any other dialog. */
export function openDialog(dialog: HTMLDialogElement): void {
  currentDialog()?.close();
  element("[role=alert]", dialog).textContent = "";
  dialog.showModal();
  void inTurn(trackDialog);
}

export function setUpNavigation(): void {
  addEventListener("popstate", () => {
    if (onWentBack) return onWentBack();
    currentDialog()?.close();
    void inTurn(trackDialog);
    showPlace();
  });
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      goTo({ screen: link.hash === "#photo" ? "photo" : "notes" });
    };
  }
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("close", () => void inTurn(trackDialog));
    element(".close", dialog).onclick = () => dialog.close();
  }
  // A reload keeps the entry of a dialog that is no longer open.
  void inTurn(trackDialog);
  showPlace();
}
