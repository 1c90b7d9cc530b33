// What the user is shown of one action. Its title and description are the gatekeeper's account of
// it; the requests are what cosd will let out.

import { type Child, element } from "../../ngx_cos_module/browser/common/dom.ts";
import type { Action, DeclaredRequest } from "../../ngx_cos_module/browser/common/records.ts";
import { badge, exact, hint, time, words } from "./parts.ts";

/** A longer body is folded away, and is laid out only when it is asked for. */
const SHORT_BODY = 2000;

function hexadecimal(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

function bodyView(body: string | Uint8Array): HTMLElement {
  const isText = typeof body === "string";
  const { length } = isText ? new TextEncoder().encode(body) : body;
  const size = `${length.toLocaleString()} ${length === 1 ? "byte" : "bytes"}`;
  const summary = element("summary", {}, `Body, ${size}${isText ? "" : ", in hexadecimal"}`);
  const details = element("details", {}, summary);
  const layOut = (): void =>
    details.append(element("pre", {}, exact(isText ? body : hexadecimal(body))));
  details.open = length <= SHORT_BODY;
  if (details.open) layOut();
  else details.addEventListener("toggle", layOut, { once: true });
  return details;
}

function requestView({ method, url, body }: DeclaredRequest): HTMLElement {
  const node = element("div", { class: "request" }, exact(`${method} ${url}`));
  if (url.includes("{}")) node.append(hint("The gatekeeper fills in {} when it sends this."));
  if (body === undefined) node.append(hint("Its body, if any, is not fixed in advance."));
  else if (body.length > 0) node.append(bodyView(body));
  return node;
}

function troubleView({ state, reverting, error }: Action): Child[] {
  if (state === "pending") return [];
  const warning =
    state === "unknown"
      ? `${reverting ? "Undoing this" : "This"} may have happened already. If you retry, it may happen twice.`
      : "This failed, and holds up the connection’s later actions.";
  const note = element("p", { class: "note problem" }, warning);
  if (error) note.append(words(error, "prose"));
  return [note];
}

function stateBadge({ state }: Action): HTMLElement {
  if (state === "pending") return badge("Pending");
  return badge(state === "failed" ? "Failed" : "Outcome unknown", "problem");
}

/** All that is shown of `action` below its title. */
export function actionDetails(action: Action): Child[] {
  const { id, binding, created, description, dependsOn = [] } = action;
  const requests = (action.reverting ? action.revertRequests : action.requests) ?? [];
  const parts: Child[] = [
    hint(
      stateBadge(action),
      ` #${id} · `,
      element("code", {}, `env.${binding}`),
      " · ",
      time(created),
    ),
  ];
  if (description) parts.push(words(description, "prose"));
  if (dependsOn.length > 0) {
    const earlier = dependsOn.map((other) => `#${other}`).join(", ");
    parts.push(
      hint(
        `Builds on ${earlier}, and is rejected along with ${dependsOn.length > 1 ? "any of them" : "it"}.`,
      ),
    );
  }
  parts.push(...troubleView(action), ...requests.map(requestView));
  if (requests.length === 0) parts.push(hint("It sends no request."));
  return parts;
}
