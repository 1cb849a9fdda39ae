// The screen on which a photo is learnt. It trains only while it can be seen.
import { connect } from "../shell/link.ts";
import { currentPlace, onPlace } from "../shell/navigation.ts";
import { element, onFile, setText } from "../shell/page.ts";
import { messageOf } from "../shell/refusal.ts";
import { readPhoto, samplePicture } from "./pictures.ts";
import type { Frame, PhotoCommands } from "./worker.ts";

// A phone that is left alone must not run its battery down.
const STEPS_A_START = 2000;

function isVisible(): boolean {
  return currentPlace().screen === "photo" && !document.hidden;
}

export function setUpPhoto(): void {
  const call = connect<PhotoCommands>("scripts/photo.js");
  const canvas = element<HTMLCanvasElement>("#picture");
  const showOriginal = element<HTMLInputElement>("#show-original");
  const button = element("#start-photo");
  const alert = element("#photo-screen [role=alert]");
  let original = samplePicture();
  let frame: Frame | undefined;
  /** The step to train up to. */
  let lastStep = 0;
  let isTraining = false;

  const steps = (): number => frame?.steps ?? 0;

  function draw(): void {
    const shown = frame && !showOriginal.checked ? frame.fit : original;
    canvas.width = shown.width;
    canvas.height = shown.height;
    canvas.getContext("2d")?.putImageData(shown, 0, 0);
    setText(element("#likeness"), frame ? `${(100 * frame.likeness).toFixed(1)}%` : "–");
    setText(element("#rate"), frame?.stepsASecond.toFixed(0) ?? "–");
    setText(element("#steps"), String(steps()));
    setText(button, isTraining ? "Stop" : frame ? "Go on" : "Start");
  }

  async function advance(): Promise<void> {
    const picture = original;
    if (!frame) await call("load", picture);
    const next = await call("nextFrame", lastStep);
    // The user may have picked another photo meanwhile.
    if (picture === original) frame = next;
  }

  async function train(): Promise<void> {
    if (isTraining) return;
    isTraining = true;
    try {
      while (isVisible() && steps() < lastStep) {
        draw();
        await advance();
      }
    } catch (error) {
      alert.textContent = messageOf(error);
      // The worker may have died with what it had learnt.
      frame = undefined;
      stop();
    }
    isTraining = false;
    draw();
  }

  function start(): void {
    alert.textContent = "";
    lastStep = steps() + STEPS_A_START;
    void train();
  }

  function stop(): void {
    lastStep = 0;
  }

  async function pick(file: File): Promise<void> {
    original = await readPhoto(file);
    frame = undefined;
    start();
  }

  /** A phone hides the page behind its photo picker, so a start can be waiting for it to return. */
  function followVisibility(): void {
    if (isVisible()) void train();
    else stop();
  }

  button.onclick = () => (isTraining ? stop() : start());
  showOriginal.onchange = draw;
  onFile(element("#pick-photo"), (file) =>
    pick(file).catch((error) => (alert.textContent = messageOf(error))),
  );
  onPlace(followVisibility);
  document.addEventListener("visibilitychange", followVisibility);
  draw();
}
