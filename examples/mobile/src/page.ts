// What both screens need of the page.

export function element<T extends HTMLElement>(selector: string, parent: ParentNode = document): T {
  const found = parent.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/** Does `work`, and shows its failure in `alert`. */
export async function attempt(alert: HTMLElement, work: () => Promise<unknown>): Promise<void> {
  alert.textContent = "";
  try {
    await work();
  } catch (error) {
    alert.textContent = (error as Error).message;
  }
}

/** The input is emptied, so that the same file can be picked again. */
export function onFile(input: HTMLInputElement, picked: (file: File) => void): void {
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) picked(file);
  };
}

export function download(file: File): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = file.name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
