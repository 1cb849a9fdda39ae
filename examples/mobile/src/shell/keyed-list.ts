import { fromTemplate } from "./page.ts";

/**
 * Copies of a template, one for each key. An element stays for as long as its key does, so that
 * drawing the list again takes nothing from under a finger or the keyboard's focus.
 */
export class KeyedList {
  #children = new Map<string, HTMLElement>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly template: string,
  ) {}

  /** Gives the keys' elements, to be filled in. */
  arrange(keys: string[]): HTMLElement[] {
    const { parent } = this;
    const focused = [...parent.children].findIndex((child) => child.matches(":focus-within"));
    const wanted = new Map(
      keys.map((key) => [key, this.#children.get(key) ?? fromTemplate(this.template)]),
    );
    for (const [key, child] of this.#children) if (!wanted.has(key)) child.remove();
    this.#children = wanted;

    const children = [...wanted.values()];
    let next = parent.firstElementChild;
    for (const child of children) {
      if (child === next) next = next.nextElementSibling;
      else parent.insertBefore(child, next);
    }
    if (focused >= 0 && !parent.matches(":focus-within")) {
      children[Math.min(focused, children.length - 1)]?.focus({ preventScroll: true });
    }
    return children;
  }
}
