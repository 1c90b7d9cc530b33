// Modal dialogs. They are outside <main>, so that a refresh takes nothing that was typed.

import { explain } from "../../ngx_cos_module/browser/common/api.ts";
import { button, type Child, element } from "../../ngx_cos_module/browser/common/dom.ts";
import { showOutcome } from "./page.ts";
import { controls } from "./parts.ts";

/** With `submit`, the content is a form. */
export function openDialog(
  title: string,
  content: Child[],
  submit?: HTMLElement,
): HTMLDialogElement {
  const heading = element("h2", { tabindex: "-1" }, title);
  const footer = controls(
    button("Cancel", () => dialog.close()),
    submit ?? "",
  );
  const body = element(submit ? "form" : "div", { class: "stack" }, heading, ...content, footer);
  const dialog: HTMLDialogElement = element("dialog", { "aria-label": title }, body);
  dialog.addEventListener("submit", (event) => event.preventDefault());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  // Not a field or a button: keys that were meant for a picker must not confirm its choice.
  heading.focus();
  return dialog;
}

export interface Question {
  title: string;
  content: Child[];
  confirm: string;
  /** Resolves to what to tell the user. If it fails, the dialog stays open and says why. */
  run(): Promise<string>;
}

export function ask({ title, content, confirm, run }: Question): void {
  const problem = element("div", { role: "alert" });
  const submit = element("button", { class: "button primary" }, confirm);
  const dialog = openDialog(title, [...content, problem], submit);
  dialog.addEventListener("submit", async () => {
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    problem.replaceChildren();
    try {
      const outcome = await run();
      dialog.close();
      showOutcome(outcome);
    } catch (error) {
      if (dialog.open) problem.append(element("p", { class: "note problem" }, explain(error)));
      else showOutcome(explain(error), "problem");
    }
    submit.ariaDisabled = null;
  });
}
