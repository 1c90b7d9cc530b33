// Says what came of the user's last step.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { explain } from "../app/server.ts";
import { Store, useStore } from "../app/store.ts";
import { Icon } from "./icon.tsx";

const SHOWN_MS = 8000;

type Kind = "done" | "problem";

const latest = new Store<{ text: string; kind: Kind; id: number } | undefined>(undefined);
let count = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

const dismiss = (): void => void (latest.value = undefined);

/** It replaces the one before. A problem stays until it is dismissed. */
export function toast(text: string, kind: Kind = "done"): void {
  clearTimeout(timer);
  latest.value = { text, kind, id: ++count };
  if (kind === "done") timer = setTimeout(dismiss, SHOWN_MS);
}

export const toastError = (error: unknown): void => toast(explain(error), "problem");

export function Toasts(): VNode {
  const shown = useStore(latest);
  const node = useRef<HTMLDivElement>(null);
  // As a popover it is drawn above any dialog that is open.
  useLayoutEffect(() => node.current?.showPopover(), [shown]);
  return (
    <div id="outcome" role="status">
      {shown && (
        <div key={shown.id} ref={node} class={`toast ${shown.kind}`} popover="manual">
          <Icon name={shown.kind === "done" ? "check" : "alert"} />
          <p>{shown.text}</p>
          <button type="button" class="button quiet square" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
