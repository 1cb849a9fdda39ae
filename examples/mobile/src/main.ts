// Switches between the two screens, and installs the offline cache.
import { setUpNotes } from "./notes/screen.ts";
import { element } from "./page.ts";
import { setUpPhoto } from "./photo/screen.ts";

setUpNotes();
const stopPhoto = setUpPhoto();

function showScreen(): void {
  const shown = location.hash === "#photo" ? "#photo" : "#notes";
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = link.hash === shown ? "page" : null;
    element(`${link.hash}-screen`).hidden = link.hash !== shown;
  }
  if (shown !== "#photo" || document.hidden) stopPhoto();
}

addEventListener("hashchange", showScreen);
document.addEventListener("visibilitychange", showScreen);
showScreen();

for (const dialog of document.querySelectorAll("dialog")) {
  element(".close", dialog).onclick = () => dialog.close();
}
await navigator.serviceWorker.register("service-worker.js");
