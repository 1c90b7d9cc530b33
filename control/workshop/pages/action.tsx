// What the user is shown of one action. Its title and description are the gatekeeper's account of
// it; the requests are what cosd will let out.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Action, DeclaredRequest } from "../app/server.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Badge, Exact, Hint, Note, plural, Time, Words } from "../ui/text.tsx";

/** A longer body is folded away, and is laid out only when it is asked for. */
const SHORT_BODY = 2000;

function hexadecimal(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

function Body({ body }: { body: string | Uint8Array }): VNode {
  const isText = typeof body === "string";
  const { length } = isText ? new TextEncoder().encode(body) : body;
  const [open, setOpen] = useState(length <= SHORT_BODY);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        Body, {plural(length, "byte")}
        {!isText && ", in hexadecimal"}
      </summary>
      {open && (
        <pre>
          <Exact text={isText ? body : hexadecimal(body)} />
        </pre>
      )}
    </details>
  );
}

function Request({ method, url, body }: DeclaredRequest): VNode {
  return (
    <div class="request">
      <Exact text={`${method} ${url}`} />
      {url.includes("{}") && <Hint>{"The gatekeeper fills in {} when it sends this."}</Hint>}
      {body === undefined && <Hint>Its body, if any, is not fixed in advance.</Hint>}
      {body !== undefined && body.length > 0 && <Body body={body} />}
    </div>
  );
}

function Trouble({ state, reverting, error }: Action): VNode {
  return (
    <Note kind="problem">
      {state === "unknown"
        ? `${reverting ? "Undoing this" : "This"} may have happened already. If you retry, it may happen twice. `
        : "This failed, and holds up the connection’s later actions. "}
      {error && <Words text={error} />}
    </Note>
  );
}

/** All that is shown of `action` below its title. */
export function ActionDetails({ action }: { action: Action }): VNode {
  const { id, state, binding, created, description, dependsOn = [] } = action;
  const requests = (action.reverting ? action.revertRequests : action.requests) ?? [];
  return (
    <>
      <Hint>
        {state === "pending" ? (
          <Badge>Pending</Badge>
        ) : (
          <Badge kind="problem">{state === "failed" ? "Failed" : "Outcome unknown"}</Badge>
        )}{" "}
        #{id} · <code>env.{binding}</code> · <Time date={created} />
      </Hint>
      {description && <Markdown text={description} />}
      {dependsOn.length > 0 && (
        <Hint>
          Builds on {dependsOn.map((other) => `#${other}`).join(", ")}, and is rejected along with{" "}
          {dependsOn.length > 1 ? "any of them" : "it"}.
        </Hint>
      )}
      {state !== "pending" && <Trouble {...action} />}
      {requests.map((request, index) => (
        <Request key={index} {...request} />
      ))}
      {requests.length === 0 && <Hint>It sends no request.</Hint>}
    </>
  );
}
