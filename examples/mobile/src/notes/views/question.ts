// The dialog that asks before much is lost.
import { openDialog } from "../../shell/navigation.ts";
import { element } from "../../shell/page.ts";

interface Answer {
  name: string;
  isDanger?: boolean;
  onclick: () => void;
}

export function ask(title: string, text: string, answers: Answer[]): void {
  const buttons = answers.map(({ name, isDanger, onclick }) => {
    const className = isDanger ? "danger" : "";
    return Object.assign(document.createElement("button"), {
      textContent: name,
      className,
      onclick,
    });
  });
  element("#question-title").textContent = title;
  element("#question-text").textContent = text;
  element("#answers").replaceChildren(...buttons);
  openDialog(element("#question"));
}
