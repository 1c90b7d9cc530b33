// What the user is shown of one action. Its title and description are the gatekeeper's account of
// it; the requests are what cosd will let out.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Action, Cause, Decider, DeclaredRequest } from "../app/server.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Badge, Exact, Hint, Note, plural, Words } from "../ui/text.tsx";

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

export function Requests({ requests = [] }: { requests?: DeclaredRequest[] }): VNode {
  if (requests.length === 0) return <Hint>No request leaves this server.</Hint>;
  return (
    <>
      {requests.map((request, index) => (
        <Request key={index} {...request} />
      ))}
    </>
  );
}

interface Standing {
  label: string;
  kind: "plain" | "good" | "problem";
  /** Introduces its requests. */
  lead: string;
  warning?: string;
}

/** A description is written once, before anything has happened. This says where things are now. */
function standingOf({ state, approved, sending, reverting, error }: Action): Standing {
  switch (state) {
    case "pending":
      if (sending) return { label: "Being sent", kind: "plain", lead: "It is sending:" };
      return approved
        ? { label: "Approved", kind: "good", lead: "In its turn it sends:" }
        : { label: "Pending", kind: "plain", lead: "Not sent yet. If you approve, it sends:" };
    case "failed":
      return {
        label: "Failed",
        kind: "problem",
        lead: "It tried to send:",
        warning: "This failed, and holds up the connection’s later actions.",
      };
    case "unknown":
      return {
        label: reverting ? "Revert’s outcome unknown" : "Outcome unknown",
        kind: "problem",
        lead: reverting ? "To undo it, it tried to send:" : "It tried to send:",
        warning: `${reverting ? "Undoing this" : "This"} may have happened already. If you retry, it may happen twice.`,
      };
    case "applied":
      return {
        label: reverting ? "Being reverted" : "Applied",
        kind: "good",
        lead: reverting ? "To undo it, it sends:" : "It sent:",
        warning: error && "An attempt to undo this failed, or was given up.",
      };
    case "reverted":
      return { label: "Reverted", kind: "plain", lead: "Before it was undone, it sent:" };
    case "rejected":
      return {
        label: error ? "Discarded" : "Rejected",
        kind: "plain",
        lead: error ? "It tried to send:" : "It will not be sent. It asked to send:",
        warning: error && "This was given up after an attempt, which may have had an effect.",
      };
  }
}

export function StateBadge({ action }: { action: Action }): VNode {
  const { label, kind } = standingOf(action);
  return <Badge kind={kind}>{label}</Badge>;
}

function nameOf(cause: Cause): string {
  if ("alarm" in cause) return "the gadget’s alarm";
  return cause.agent === undefined ? cause.user : `${cause.user}’s agent “${cause.agent}”`;
}

function decision(verb: string, decider?: Decider): string[] {
  if (!decider) return [];
  const { user, rule, operator } = decider;
  if (rule !== undefined) return [`${verb} by ${user}’s rule “${rule}”.`];
  return [`${verb} by ${operator ? `the operator, as ${user}` : user}.`];
}

/** Who or what caused `action`, and who has decided about it. What is not known is left out. */
export function People({ action }: { action: Action }): VNode | null {
  const causes = action.causedBy?.map(nameOf) ?? [];
  const sentences = [
    ...(causes.length > 0 ? [`Caused by ${causes.join(" or ")}.`] : []),
    ...decision("Approved", action.approvedBy),
    ...decision("Retried", action.retriedBy),
    ...decision(action.error ? "Discarded" : "Rejected", action.rejectedBy),
    ...decision(action.reverting ? "Revert asked for" : "Reverted", action.revertedBy),
  ];
  if (sentences.length === 0) return null;
  return <Hint>{sentences.map((text, index) => [index > 0 && " ", <Words text={text} />])}</Hint>;
}

/** What has gone wrong with `action`, if anything. */
export function Trouble({ action }: { action: Action }): VNode | null {
  const { warning } = standingOf(action);
  if (!warning) return null;
  return (
    <>
      <Note kind="problem">{warning}</Note>
      {action.error && <Words class="hint" text={action.error} />}
    </>
  );
}

export function ActionContent({ action }: { action: Action }): VNode {
  const { description, hidden, reverting, requests, revertRequests } = action;
  if (hidden) return <Hint>Open the gadget to verify your access, and this is shown.</Hint>;
  return (
    <>
      {description && (
        <div class="quoted">
          <Markdown text={description} />
        </div>
      )}
      <Hint>{standingOf(action).lead}</Hint>
      <Requests requests={reverting ? revertRequests : requests} />
    </>
  );
}
