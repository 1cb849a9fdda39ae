// The second half of a double tap would land on whatever the first has put under the finger: the
// next note's label, or the button that confirms an erase.

// The usual limit of a double click, and the width of a fingertip.
const MILLISECONDS = 500;
const PIXELS = 30;

function repeats(tap: MouseEvent, last: MouseEvent): boolean {
  const distance = Math.hypot(tap.clientX - last.clientX, tap.clientY - last.clientY);
  return tap.timeStamp - last.timeStamp < MILLISECONDS && distance < PIXELS;
}

export function ignoreDoubleTaps(): void {
  let last: MouseEvent | undefined;
  addEventListener(
    "click",
    (click) => {
      const isTap = click.detail > 0;
      // A label passes its click on to its field, which is no second tap.
      const isOnField = (click.target as Element).closest("label") !== null;
      if (isTap && last && !isOnField && repeats(click, last)) {
        click.preventDefault();
        click.stopPropagation();
      } else {
        last = isTap ? click : undefined;
      }
    },
    { capture: true },
  );
}
