/**
 * Notices when one errand's turn goes on with another's code, as when it opens a lock.
 *
 * By the language's own rules, `await promise` and `promise.then()` each read the promise's
 * `constructor` just before they add their reaction. A getter there adds one ahead of it, which
 * joins the waiter's callers to whichever errand is running when the promise settles.
 */
import { detached } from "lib:brands";
import * as events from "native:events";

type Reaction = (outcome: never) => void;

const { shift, ownCallers, joinCallers } = events;
const { defineProperty } = Object;
const PromiseClass = Promise;
const then = detached<unknown>(Promise.prototype, "then");

let unwatched: unknown;
let watching = false;

/** For the waits of one shift. */
let notice: Reaction;
let noticeShift = 0;

/** Gives `promise` reactions of the runtime's own, which are nobody's code. */
export function thenUnwatched(
  promise: object,
  method: (self: unknown, ...reactions: Reaction[]) => unknown,
  fulfilled: Reaction,
  rejected: Reaction,
): void {
  unwatched = promise;
  try {
    method(promise, fulfilled, rejected);
  } finally {
    unwatched = undefined;
  }
}

function noticeFor(waiter: number): Reaction {
  const callers = ownCallers();
  return () => {
    if (shift[0] !== waiter) joinCallers(callers);
  };
}

function get(this: object): PromiseConstructor {
  if (!shift[0] || this === unwatched || this === PromiseClass.prototype) return PromiseClass;
  if (noticeShift !== shift[0]) {
    noticeShift = shift[0];
    notice = noticeFor(noticeShift);
  }
  try {
    thenUnwatched(this, then, notice, notice);
  } catch {
    // It only inherits from a promise.
  }
  return PromiseClass;
}

/** Libraries assign it, to their promises and to the prototypes of their subclasses. */
function set(this: object, value: unknown): void {
  const property = { value, writable: true, enumerable: true, configurable: true };
  defineProperty(this, "constructor", property);
}

/** From now on. It slows each wait a little, so it is only for an actor that can cause an action. */
export function watchAwaits(): void {
  if (!watching) defineProperty(PromiseClass.prototype, "constructor", { get, set });
  watching = true;
}
