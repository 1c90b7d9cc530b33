// The worker's line to the host page. Everything goes in order, and mutations go in batches.

import type { RemoteConnection, RemoteMutationRecord } from "@remote-dom/core";
import type { FromWorker, Method } from "../messages.ts";

const calls = new Map<number, (error: string | undefined) => void>();
let lastCall = 0;
let records: RemoteMutationRecord[] = [];
let muted = false;

function flush(): void {
  if (records.length > 0) postMessage({ type: "mutate", records } satisfies FromWorker);
  records = [];
}

export function tell(message: FromWorker): void {
  flush();
  postMessage(message);
}

export const connection: RemoteConnection = {
  call() {},
  mutate(more) {
    if (muted) return;
    if (records.length === 0) queueMicrotask(flush);
    records.push(...more);
  },
};

/** Makes changes that the page has already. */
export function quietly(change: () => void): void {
  muted = true;
  try {
    change();
  } finally {
    muted = false;
  }
}

export function call(target: string, method: Method, text?: string): Promise<void> {
  // Made now, it has the gadget's line in its trace.
  const failure = new Error();
  return new Promise((resolve, reject) => {
    calls.set(++lastCall, (message) => {
      if (message === undefined) resolve();
      else reject(Object.assign(failure, { message }));
    });
    tell({ type: "call", call: lastCall, target, method, text });
  });
}

export function returned(id: number, error: string | undefined): void {
  calls.get(id)?.(error);
  calls.delete(id);
}
