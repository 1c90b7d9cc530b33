// Judges the history of a fault run. It does no I/O.
//
// A history has `operations`, each { kind, began, ended, ok, ... } on one clock, where `ok` means
// that its caller had an answer. One that is not `ok` may or may not have happened.
//
//   append    gadget, value; gives the `length` of the list with it
//   read      gadget; gives the `length`, from the actor's cache
//   approve   text, that of the note which the action adds
//   unshare   guest
//   visit     guest: a call to the gadget, on a socket that may be older than the unshare
//
// It also has how things stood at the end: `lists`, by gadget; `actions`, the state for each note's
// text; and `received`, the texts that reached the outside service.

const succeeded = (history, kind) => history.operations.filter((op) => op.kind === kind && op.ok);

function* repeats(values) {
  const seen = new Set();
  for (const value of values) {
    if (seen.has(value)) yield value;
    seen.add(value);
  }
}

function* lostWrites(history) {
  for (const { gadget, value, length } of succeeded(history, "append")) {
    if (history.lists[gadget][length - 1] !== value) yield `${value} was stored as entry ${length}`;
  }
}

function* repeatedWrites({ lists }) {
  for (const list of Object.values(lists)) yield* repeats(list);
}

/** No answer may show a shorter list than one that was complete before its call began. */
function* staleReads(history) {
  const answers = [...succeeded(history, "append"), ...succeeded(history, "read")];
  const byEnd = answers.toSorted((x, y) => x.ended - y.ended);
  const known = {};
  let next = 0;
  for (const op of answers.toSorted((x, y) => x.began - y.began)) {
    for (; byEnd[next].ended < op.began; next++) {
      const { gadget, length } = byEnd[next];
      known[gadget] = Math.max(known[gadget] ?? 0, length);
    }
    if (op.length < known[op.gadget]) yield `${op.length} entries, after ${known[op.gadget]}`;
  }
}

function* sentTwice({ received }) {
  yield* repeats(received);
}

function* sentUnapproved({ operations, received }) {
  const asked = new Set(operations.filter((op) => op.kind === "approve").map((op) => op.text));
  yield* received.filter((text) => !asked.has(text));
}

/** An approval ends as applied, and then the service has it; or else its approver is told. */
function* lostActions(history) {
  const received = new Set(history.received);
  for (const { text } of succeeded(history, "approve")) {
    const state = history.actions[text];
    if (!["applied", "unknown", "failed"].includes(state)) yield `${text} is ${state}`;
  }
  for (const [text, state] of Object.entries(history.actions)) {
    const misstated = received.has(text) ? state === "pending" : state === "applied";
    if (misstated) yield `${text} is ${state}, which the service contradicts`;
  }
}

function* lateAccess(history) {
  const removed = new Map(succeeded(history, "unshare").map((op) => [op.guest, op.ended]));
  for (const { guest, began } of succeeded(history, "visit")) {
    const late = began - removed.get(guest);
    if (late > 0) yield `${guest}, ${late.toFixed(1)} ms after the removal`;
  }
}

/** A run in which something never worked shows nothing about it. */
function* idleClients(history) {
  for (const kind of ["append", "read", "approve", "unshare", "visit"]) {
    if (!succeeded(history, kind).length) yield `no ${kind} succeeded`;
  }
}

const RULES = {
  "acknowledged write lost": lostWrites,
  "write stored twice": repeatedWrites,
  "stale read": staleReads,
  "action sent twice": sentTwice,
  "action sent without approval": sentUnapproved,
  "approved action lost": lostActions,
  "access after revocation": lateAccess,
  "nothing tested": idleClients,
};

/** { rule: [what broke it] }, which is empty for a sound history. */
export function check(history) {
  const found = Object.entries(RULES).map(([name, rule]) => [name, [...rule(history)]]);
  return Object.fromEntries(found.filter(([, breaches]) => breaches.length));
}
