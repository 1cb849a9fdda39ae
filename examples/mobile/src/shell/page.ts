// Helpers for the page's elements. The user's words only ever go into text nodes and attributes.

export function element<T extends HTMLElement>(selector: string, parent: ParentNode = document): T {
  const found = parent.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function fromTemplate(selector: string): HTMLElement {
  return element("*", document.importNode(element<HTMLTemplateElement>(selector).content, true));
}

/** Leaves equal text alone, so that what the user has selected stays selected. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export function onSubmit(form: HTMLElement, submitted: () => void): void {
  form.onsubmit = (event) => {
    event.preventDefault();
    submitted();
  };
}

/** The input is emptied, so that the same file can be picked again. */
export function onFile(input: HTMLInputElement, picked: (file: File) => void): void {
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) picked(file);
  };
}

export function download(name: string, contents: BlobPart, type: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
