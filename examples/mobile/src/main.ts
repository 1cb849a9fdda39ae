// Starts the two screens, and installs the offline cache.
import { setUpNotes } from "./notes/screen.ts";
import { setUpPhoto } from "./photo/screen.ts";
import { ignoreDoubleTaps } from "./shell/double-taps.ts";
import { setUpNavigation } from "./shell/navigation.ts";

ignoreDoubleTaps();
setUpNavigation();
setUpPhoto();
void setUpNotes();
// A browser that refuses the cache still runs the app while it is online.
navigator.serviceWorker?.register("service-worker.js").catch(console.warn);
