// Agents' requests for a resource or a gadget.

import type { VNode } from "preact";
import { RoleField } from "../agents/fields.tsx";
import { resync } from "../app/live.ts";
import { api, type RequestChoice, type SharedRole } from "../app/server.ts";
import { ResourceFields, resourceOf } from "../services/resource.tsx";
import { Button, Controls } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { TextArea } from "../ui/field.tsx";
import { GadgetField } from "../ui/gadget-field.tsx";
import { Cards } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Badge, Exact, Hint, Time, Words } from "../ui/text.tsx";
import type { Request } from "./waiting.ts";

function GadgetName({ request }: { request: Request }): VNode {
  const { gadget, gadgetTitle } = request;
  if (!gadget) return <>a gadget of your choice</>;
  if (gadgetTitle === undefined) return <>a gadget that you cannot open</>;
  return (
    <>
      the gadget “<Words text={gadgetTitle} />”
    </>
  );
}

/** Built from what the kernel will act on. Only the reason is in the agent's own words. */
function Summary({ request }: { request: Request }): VNode {
  const { agent, kind, gadget, role } = request;
  const target = <GadgetName request={request} />;
  return (
    <p class="title">
      Your agent “<Words text={agent.name} />” asks{" "}
      {kind === "gadget" && [role === "use" ? "to use " : "to use and change ", target]}
      {kind === "resource" && (gadget ? ["to connect ", target] : "for a connection")}
    </p>
  );
}

function GrantFields({ request }: { request: Request }): VNode {
  const { kind, url, gatekeeper, gadget, gadgetTitle, role } = request;
  if (kind === "gadget") {
    return (
      <>
        {gadgetTitle === undefined && <GadgetField />}
        <RoleField role={role} />
      </>
    );
  }
  return (
    <>
      <ResourceFields url={url} gatekeeper={gatekeeper} />
      <Hint>
        {gadget ? "The gadget, and the agent through it," : "The agent"} can then read all of this
        resource. What it writes needs your approval.
      </Hint>
    </>
  );
}

function askToGrant(request: Request): void {
  const { id, agent, kind } = request;
  ask({
    title: "Grant this request?",
    content: (
      <>
        <Summary request={request} />
        <GrantFields request={request} />
      </>
    ),
    confirm: "Grant",
    async run(field) {
      const choice: RequestChoice =
        kind === "resource"
          ? resourceOf(field)
          : { gadget: field("gadget") || undefined, role: field("role") as SharedRole };
      await api().openAgent(agent.id).grantRequest(id, choice);
      resync();
      return "The request is granted.";
    },
  });
}

function askToDeny(request: Request): void {
  ask({
    title: "Deny this request?",
    content: (
      <>
        <Summary request={request} />
        <TextArea label="Tell it why (optional)" name="message" rows={2} maxLength={2000} />
      </>
    ),
    confirm: "Deny",
    async run(field) {
      await api()
        .openAgent(request.agent.id)
        .denyRequest(request.id, { message: field("message") });
      resync();
      return "The request is denied.";
    },
  });
}

function RequestCard({ request }: { request: Request }): VNode {
  const { id, agent, url, name, reason, created } = request;
  const subject = `request ${id} of ${agent.name}`;
  return (
    <li class="card action">
      <Summary request={request} />
      <Hint>
        <Badge>Not granted yet</Badge> <Time date={created} />
        {name && [" · as ", <code>env.{name}</code>]}
      </Hint>
      {url && (
        <div class="request">
          <Exact text={url} />
        </div>
      )}
      <div class="quoted">
        <Hint>The reason that it gives:</Hint>
        <div class="markdown reason">
          <Words text={reason} />
        </div>
      </div>
      <Controls>
        <Button subject={subject} onClick={() => askToGrant(request)}>
          Grant…
        </Button>
        <Button subject={subject} onClick={() => askToDeny(request)}>
          Deny…
        </Button>
      </Controls>
    </li>
  );
}

export function RequestList({ requests }: { requests: Request[] }): VNode {
  return (
    <Section id="requests" title="Requests for access">
      <Cards>
        {requests.map((request) => (
          <RequestCard key={`${request.agent.id}:${request.id}`} request={request} />
        ))}
      </Cards>
    </Section>
  );
}
