// Ways out that only WebKit has. The third, a link's `target`, is in markup.ts.

import { copy, find, wrap } from "./builtins.ts";

const transferOf = copy(InputEvent.prototype, "dataTransfer", "get");
const read = copy(DataTransfer.prototype, "getData");
const cancel = copy(Event.prototype, "preventDefault");

/** What is pasted or dropped passes no policy, and a link in it keeps its `target`. */
export function onInsertion(event: InputEvent): void {
  const transfer = event.isTrusted && transferOf(event);
  const markup = transfer ? read(transfer, "text/html") : "";
  if (!find(/\starget=/i, markup)) return;
  cancel(event);
  document.execCommand("insertHTML", false, markup);
}

/** A worklet's imports are not held to the policy. */
export function refuseWorklets(): void {
  if (typeof Worklet === "undefined") return;
  wrap(Worklet.prototype, "addModule", () => async () => {
    throw new DOMException("In this browser, the sandbox allows no worklets.", "SecurityError");
  });
}
