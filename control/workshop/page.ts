// The parts of index.html that the screens fill in.

import { button, type Child, type Panel, panel } from "../../ngx_cos_module/browser/common/dom.ts";

const TIMEOUT_MS = 30_000;

/** The mount point, with no trailing slash. */
export const base = location.pathname.replace(/\/[^/]*$/, "");

export const LOGIN_COMMAND = "cosctl login YOUR_NAME";

export function show(title: string, content: Child[], account: Child[] = []): void {
  document.title = `${title} · Workshop`;
  document.querySelector("main")?.replaceChildren(...content);
  document.querySelector("#account")?.replaceChildren(...account);
}

export function showPanel(content: Panel, account: Child[] = []): void {
  show(content.title, [panel(content)], account);
}

export function showUnavailable(title: string, retry: () => Promise<void>): void {
  showPanel({
    title,
    text: "The server is not answering. It may be restarting.",
    actions: [button("Try again", () => void retry())],
  });
}

/** Resolves to undefined if no answer came. */
export function post(route: string, body = ""): Promise<Response | undefined> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return fetch(base + route, { method: "POST", body, signal }).catch(() => undefined);
}
