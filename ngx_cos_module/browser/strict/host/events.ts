// Tells the worker what the user does. It hears later, so it cannot cancel what the browser does.

import { EVENTS, type RemoteEvent, type State } from "../messages.ts";
import type { Canvas } from "./canvas.ts";

const FIELDS = `
  key code repeat isComposing altKey ctrlKey metaKey shiftKey button buttons detail clientX clientY
  offsetX offsetY pointerId pointerType inputType data newState`
  .trim()
  .split(/\s+/);

function stateOf(element: Element, id: string): State {
  if (element instanceof HTMLDialogElement || element instanceof HTMLDetailsElement) {
    return { id, open: element.open };
  }
  const { type, value, checked } = element as HTMLInputElement;
  return type === "checkbox" || type === "radio" ? { id, checked } : { id, value };
}

/** The elements whose state `event` may have changed. */
function changedBy({ type, target }: Event): Element[] {
  if (!(target instanceof Element)) return [];
  if (type === "toggle" || type === "close") return [target];
  if (type !== "input" && type !== "change") return [];
  const radio = target instanceof HTMLInputElement && target.type === "radio";
  return radio ? [...document.querySelectorAll("input[type=radio]")] : [target];
}

function describe(event: Event, target: string, canvas: Canvas): RemoteEvent {
  // A box is ticked by the time of its click, and `input` comes only afterwards.
  const ticked = event.type === "click" && event.target instanceof HTMLInputElement;
  return {
    type: "event",
    name: event.type,
    target,
    bubbles: event.bubbles,
    fields: Object.fromEntries(
      FIELDS.filter((name) => name in event).map((name) => [name, Reflect.get(event, name)]),
    ),
    states: (ticked ? [event.target] : changedBy(event)).map((element) =>
      stateOf(element, canvas.idOf(element) ?? ""),
    ),
    submitter: event instanceof SubmitEvent ? canvas.idOf(event.submitter) : undefined,
    pasted: event instanceof ClipboardEvent ? event.clipboardData?.getData("text") : undefined,
    fullscreen: canvas.idOf(document.fullscreenElement),
  };
}

export function forwardEvents(canvas: Canvas, send: (event: RemoteEvent) => void): void {
  for (const name of EVENTS) {
    document.addEventListener(
      name,
      (event) => send(describe(event, canvas.idOf(event.target) ?? "body", canvas)),
      { capture: true },
    );
  }
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target instanceof HTMLAnchorElement) target.click();
  });
}
