// The audit log, newest first.

import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { usePaged, usePolling } from "../app/data.ts";
import { useRoute } from "../app/router.ts";
import { type AuditEntry, api } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Exact, Words } from "../ui/text.tsx";
import { ExportMenu } from "./export.tsx";
import { FilterForm, fieldsOf, filterOf, showAudit } from "./filter.tsx";

/** A search may have to read the whole log, so it is repeated less often. */
const [POLL_MS, SEARCH_POLL_MS] = [5000, 30_000];

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** An event that is not here is shown by its name. */
const EVENTS: Record<string, string> = {
  observation: "Read",
  "account.connect": "Account connected",
  "account.disconnect": "Account disconnected",
  "account.forget": "Disconnected account forgotten",
  "account.reconnect": "Account reconnected",
  "account.restore": "Account’s connections brought back",
  "action.applied": "Action applied",
  "action.approve": "Action approved",
  "action.discard": "Action discarded",
  "action.failed": "Action failed",
  "action.reject": "Action rejected",
  "action.retry": "Action retried",
  "action.revert": "Revert asked for",
  "action.reverted": "Action reverted",
  "action.submit": "Action proposed",
  "action.unknown": "Outcome unknown",
  "admin.update": "Settings changed",
  "agent.clear": "Agent’s reads cleared",
  "agent.create": "Agent created",
  "agent.delete": "Agent deleted",
  "agent.introduce": "Agent given a gadget",
  "agent.withdraw": "Agent lost a gadget",
  "backup.create": "Backup made",
  "backup.restore": "Backup restored",
  "binding.add": "Connection added",
  "binding.remove": "Connection removed",
  "blueprint.delete": "Blueprint deleted",
  "blueprint.feature": "Blueprint featured",
  "blueprint.publish": "Blueprint published",
  "blueprint.unfeature": "Blueprint unfeatured",
  "gadget.create": "Gadget created",
  "gadget.delete": "Gadget deleted",
  "gadget.rename": "Gadget renamed",
  "gadget.stop": "Gadget stopped",
  "gadget.pause": "Gadget paused",
  "gadget.resume": "Gadget resumed",
  "gadget.transfer": "Gadget transferred",
  "gadget.update": "Code changed",
  "key.rotate": "Key rotated",
  "observer.add": "Access verified",
  "observer.choose": "Account chosen",
  read: "Request to a service",
  "source.move": "Store moved to a new owner",
  "observer.defer": "Shut out until verified",
  "observer.refuse": "Verification refused",
  "observer.remove": "Verification ended",
  "request.deny": "Request denied",
  "request.grant": "Request granted",
  "request.make": "Access requested",
  "rule.set": "Rule changed",
  "share.add": "Shared",
  "share.enter": "Joined by group",
  "share.prohibit": "Sharing prohibited",
  "share.redeem": "Joined by link",
  "share.remove": "Share removed",
  "share.review": "Access reviewed",
  "source.carry": "Read passed on",
  "token.create": "Token created",
  "token.revoke": "Token revoked",
  "user.groups": "Groups changed",
  "user.restore": "User restored",
  "user.suspend": "User suspended",
};

function actor({ user, agent, operator }: AuditEntry): string {
  if (!user) return operator ? "operator" : "Automatic";
  if (agent) return `${user}’s agent ${agent}`;
  return operator && user !== "operator" ? `operator, as ${user}` : user;
}

function subject(entry: AuditEntry): string {
  const { title, target, group, url, label, gatekeeper } = entry;
  const changed = "changes" in entry ? Object.keys(entry.changes as object).join(", ") : "";
  return title ?? target ?? group ?? url ?? label ?? gatekeeper ?? changed;
}

function Members({ entry }: { entry: AuditEntry }): VNode {
  const { user, gadget } = entry;
  return (
    <div class="stack">
      <dl class="facts">
        {Object.entries({ ...entry, time: entry.time.toISOString() }).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Exact text={typeof value === "string" ? value : JSON.stringify(value)} />
            </dd>
          </div>
        ))}
      </dl>
      <Controls>
        {user && <Button onClick={() => showAudit({ user })}>All by this user</Button>}
        {gadget && <Button onClick={() => showAudit({ gadget })}>All for this gadget</Button>}
      </Controls>
    </div>
  );
}

function Entry({ entry }: { entry: AuditEntry }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <li class="entry">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span class="title">{EVENTS[entry.event] ?? entry.event}</span>
          <Words class="subject" text={subject(entry)} />
          <Words class="hint" text={actor(entry)} />
          <time class="hint" dateTime={entry.time.toISOString()}>
            {WHEN.format(entry.time)}
          </time>
        </summary>
        {open && <Members entry={entry} />}
      </details>
    </li>
  );
}

export function AuditLog(): VNode {
  const { query } = useRoute();
  const fields = useMemo(() => fieldsOf(query), [query]);
  const filter = filterOf(fields);
  const filtered = Object.keys(fields).length > 0;
  const list = usePaged(
    async (cursor) => {
      const page = await api()
        .getAdminApi()
        .listAudit({ ...filter, cursor, newestFirst: true });
      return { items: page.entries, cursor: page.cursor };
    },
    [fields],
  );
  const pause = filtered ? SEARCH_POLL_MS : POLL_MS;
  usePolling(list, list.page === 1 ? pause : 0);
  const empty = filtered ? (
    <Empty icon="search" title="No entry matches" text="Try fewer filters, or other dates." />
  ) : (
    <Empty icon="history" title="Nothing has been logged yet" />
  );
  return (
    <Section
      id="audit"
      title="Audit log"
      intro="Every change, decision and outside read, newest first. Nobody can edit it."
      actions={<ExportMenu filter={filter} />}
    >
      <FilterForm fields={fields} />
      <PagedList list={list} subject="the audit log" empty={empty}>
        {(entries) => (
          <Cards>
            {entries.map((entry) => (
              <Entry key={entry.id} entry={entry} />
            ))}
          </Cards>
        )}
      </PagedList>
    </Section>
  );
}
