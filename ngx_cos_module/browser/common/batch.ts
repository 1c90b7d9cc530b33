// Cap'n Web's HTTP batch. The library's own cannot tell a login proxy's answer from a fault.

import type { RpcTransport } from "capnweb";

const TIMEOUT_MS = 30_000;

/** The batch was refused before any call was read. */
export class Refusal extends Error {
  readonly status: number;
  /** What signs users in ahead of us wants to see this one again, as it will on a page load. */
  readonly wantsSignIn: boolean;

  constructor(status: number, wantsSignIn: boolean) {
    super(`The request was refused with status ${status}.`);
    this.status = status;
    this.wantsSignIn = wantsSignIn;
  }
}

export const wantsSignIn = (error: unknown): boolean =>
  error instanceof Refusal && error.wantsSignIn;

async function exchange(url: string, messages: string[]): Promise<string[]> {
  const response = await fetch(url, {
    method: "POST",
    body: messages.join("\n"),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const { ok, status, type, headers } = response;
  // We never answer a batch with a page, so this is a login form.
  const form = (ok || status === 403) && /^text\/html\b/i.test(headers.get("Content-Type") ?? "");
  if (!ok || form) {
    void response.body?.cancel();
    throw new Refusal(status, form || status === 401 || type === "opaqueredirect");
  }
  const text = await response.text();
  return text ? text.split("\n") : [];
}

/** Messages sent before the next task go in one request. */
export function batchTransport(url: string): RpcTransport {
  const messages: string[] = [];
  const replies = new Promise((resolve) => setTimeout(resolve)).then(() => exchange(url, messages));
  return {
    async send(message) {
      messages.push(message);
    },
    async receive() {
      const reply = (await replies).shift();
      if (reply === undefined) throw new Error("The batch has ended.");
      return reply;
    },
  };
}
