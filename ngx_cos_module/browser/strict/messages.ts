// What the strict level's host page and its worker say to each other, besides the shell's messages,
// which the host passes on.

import type { RemoteMutationRecord } from "@remote-dom/core";
import type { FromSandbox, ToSandbox } from "../common/messages.ts";

/** The events that reach the gadget. */
export const EVENTS = `
  click dblclick auxclick contextmenu mousedown mouseup mouseover mouseout pointerdown pointerup
  pointermove pointercancel keydown keyup focus blur focusin focusout input change submit reset
  toggle close copy cut paste fullscreenchange`
  .trim()
  .split(/\s+/);

/** The methods of an element that the gadget can call. */
export const METHODS = [
  "focus",
  "blur",
  "select",
  "scrollIntoView",
  "showModal",
  "close",
  "requestSubmit",
  "requestFullscreen",
] as const;

export type Method = (typeof METHODS)[number] | "exitFullscreen" | "writeText";

/** What the user can change in an element. */
export interface State {
  id: string;
  value?: string;
  checked?: boolean;
  open?: boolean;
}

export interface RemoteEvent {
  type: "event";
  name: string;
  target: string;
  bubbles: boolean;
  /** Its keys, buttons and coordinates. */
  fields: Record<string, unknown>;
  states: State[];
  submitter?: string;
  /** The text of a paste. */
  pasted?: string;
  /** The element that fills the screen. */
  fullscreen?: string;
}

export type ToWorker = ToSandbox | RemoteEvent | { type: "returned"; call: number; error?: string };

/** What an honest worker sends. The host relies on none of it. */
export type FromWorker =
  | FromSandbox
  | { type: "mutate"; records: RemoteMutationRecord[] }
  | { type: "call"; call: number; target: string; method: Method; text?: string };
