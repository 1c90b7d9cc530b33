// Tells the user which limit the gadget has met. cosd only names one (control/base/limit.h), so no
// word here is the gadget's.

import type { Notice } from "./view.ts";

/** A limit that is not met for this long, though the gadget is being used, no longer holds. */
const LAPSE_MS = 5000;
/** A browser counts the user as active for this long after a click or a key. */
const ACTIVATION_MS = 5000;
/** One that was dismissed comes back only after this long without it. */
const DISMISSED_MS = 5000;

const NOT_SAVED = "Recent changes were not saved:";
const STOPPED = "The gadget was stopped, and may have lost its latest changes:";
const REFUSED = "The gadget could not finish something:";
const TAKE_OUT = "If they were yours, undo or remove what you just added, such as pictures.";
const TELL_OWNER = "If it happens again, tell the gadget’s owner";

const WORDS = new Map<string, [text: string, detail: string]>(
  Object.entries({
    "key-size": [
      `${NOT_SAVED} a name is too long to store.`,
      "A key is limited to 3,999 bytes. Use a shorter name or title.",
    ],
    "value-size": [
      `${NOT_SAVED} they make an item too large to store.`,
      `One stored value is limited to 8 MiB. ${TAKE_OUT} The owner can have it stored in parts.`,
    ],
    "row-size": [
      `${NOT_SAVED} they make an item too large to store.`,
      `One row of the database is limited to 8 MiB. ${TAKE_OUT} The owner can have it stored in parts.`,
    ],
    "commit-size": [
      `${NOT_SAVED} they are over the limit on what is saved at once.`,
      "Add or change less at a time. The owner can have the gadget save in batches.",
    ],
    quota: [
      `${NOT_SAVED} this gadget’s storage is full.`,
      "Delete something in it, or have its owner ask the operator for a larger quota (COS_STORAGE_QUOTA).",
    ],
    "owner-storage": [
      `${NOT_SAVED} the storage of this gadget’s owner is full.`,
      "The owner can delete data or gadgets, which Storage on the home page lists by size, or ask the operator for more (COS_USER_STORAGE).",
    ],
    "server-storage": [
      `${NOT_SAVED} the server’s storage is nearly full.`,
      "Delete something that you no longer need, or ask the operator to give Redis more memory.",
    ],
    "message-size": [
      `${REFUSED} it is too large to send between this page and the server.`,
      "Try something smaller, or less at a time. The operator sets this limit (COS_MAX_MESSAGE).",
    ],
    calls: [
      `${REFUSED} it asked for too many things at once.`,
      `Wait a moment, and try less at a time. ${TELL_OWNER} that it is at its limit of calls (COS_MAX_CALLS).`,
    ],
    exports: [
      `${REFUSED} a page holds on to too many results.`,
      `Reload the page. ${TELL_OWNER} that it is at its limit of exports (COS_MAX_EXPORTS).`,
    ],
    depth: [
      `${REFUSED} its data is nested too deeply.`,
      `${TELL_OWNER} that it is at its limit of depth.`,
    ],
    timers: [
      `${REFUSED} it is waiting for too many things.`,
      `${TELL_OWNER} that it is at its limit of 10,000 timers.`,
    ],
    memory: [
      `${STOPPED} it ran out of memory.`,
      "Try something smaller. Its owner can ask the operator to raise the limit (COS_ACTOR_MEMORY).",
    ],
    cpu: [
      `${STOPPED} it computed for too long.`,
      "Try something smaller. Its owner can ask the operator to raise the CPU limit (COS_ACTOR_CPU).",
    ],
    wait: [
      `${STOPPED} it kept everything waiting for too long.`,
      `${TELL_OWNER} that starting, or a transaction, passed its limit of 30 seconds.`,
    ],
    "owner-memory": [
      `${STOPPED} its owner’s gadgets use too much memory.`,
      "The owner can close some of them, or ask the operator for more (COS_USER_MEMORY).",
    ],
    "server-memory": [
      `${STOPPED} the server is short of memory.`,
      "Try again later, or ask the operator for more (COS_NODE_MEMORY).",
    ],
    connections: [
      "The gadget cannot use one of its connections: too many gadgets and connections are running.",
      "Close some gadgets, and try again. The operator sets the limits, for each user and for the server.",
    ],
    gatekeeper: [
      `${REFUSED} it was too much for one of its connections.`,
      `Try something smaller, or less at a time. ${TELL_OWNER} that a connection is at a limit of size, memory or CPU.`,
    ],
    "open-actions": [
      "The latest action was not taken: too many are waiting.",
      "A gadget is limited to 1,000 open actions, or 16 MiB. Whoever’s account they use must approve or reject some, under Approvals.",
    ],
    "action-size": [
      "The latest action was not taken: it is too large.",
      "One action is limited to 4 MiB and 32 requests. Try less at a time.",
    ],
  }),
);

/** From a cosd that is newer than this page. */
const UNKNOWN = [
  "The gadget has met a limit, and may have lost its latest changes.",
  `${TELL_OWNER}.`,
] as const;

export class Limits {
  readonly #show: (notice: Notice | undefined) => void;
  /** When a limit was last met, while the notice is up. */
  #metAt: number | undefined;
  #lapse: ReturnType<typeof setTimeout> | undefined;
  /** When each was last met, or dismissed. */
  readonly #dismissed = new Map<string, number>();

  constructor(show: (notice: Notice | undefined) => void) {
    this.#show = show;
  }

  met(name: string): void {
    const now = performance.now();
    if (now - (this.#dismissed.get(name) ?? -Infinity) < DISMISSED_MS) {
      this.#dismissed.set(name, now);
      return;
    }
    const [text, detail] = WORDS.get(name) ?? UNKNOWN;
    const dismiss = () => {
      this.#dismissed.set(name, performance.now());
      this.clear();
    };
    this.#stopLapse();

    this.#metAt = now;
    this.#show({ text, detail, action: { label: "Dismiss", run: dismiss } });
  }

  /**
   * The page has made a call. Only what the user does next may take a notice away. A call soon after
   * it does not count: that may be refused as well, and cosd does not say so each time.
   */
  called(): void {
    if (this.#metAt === undefined || navigator.userActivation?.isActive === false) return;
    if (performance.now() - this.#metAt < ACTIVATION_MS) return;
    this.#lapse ??= setTimeout(() => this.clear(), LAPSE_MS);
  }

  clear(): void {
    this.#stopLapse();
    this.#metAt = undefined;
    this.#show(undefined);
  }

  #stopLapse(): void {
    clearTimeout(this.#lapse);
    this.#lapse = undefined;
  }
}

/** To a browser, a refused socket has no reason. An empty batch is refused with cosd's words. */
export async function whyNotStarted(path: string): Promise<string> {
  try {
    const reply = await fetch(path, { method: "POST", signal: AbortSignal.timeout(5000) });
    const ours = reply.status === 429 && reply.headers.get("content-type")?.includes("text/plain");
    return ours ? (await reply.text()).trim() : "";
  } catch {
    return "";
  }
}
