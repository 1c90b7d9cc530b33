// The audit log's filters. They are kept in the address, so that a search can be linked to.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { navigate } from "../app/router.ts";
import type { AuditQuery } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { Input, Select } from "../ui/field.tsx";

/** Not an event: it stands for all of them but observations. */
const CHANGES = "changes";

const FAMILIES = {
  "": "Everything",
  [CHANGES]: "All but reads",
  observation: "Reads",
  action: "Actions and approvals",
  rule: "Auto-approval rules",
  binding: "Connections",
  account: "Accounts",
  gadget: "Gadgets",
  share: "Sharing",
  observer: "Verification",
  blueprint: "Blueprints",
  agent: "Agents",
  request: "Agents’ requests",
  token: "Tokens",
  user: "Users",
  admin: "Admin settings",
};

const FIELDS = ["text", "event", "user", "gadget", "from", "to"] as const;
type Fields = Partial<Record<(typeof FIELDS)[number], string>>;

export function showAudit(fields: Fields): void {
  const given = Object.entries(fields).filter(([, value]) => value);
  navigate(`/admin?${new URLSearchParams([["tab", "audit"], ...given])}`);
}

export function fieldsOf(source: URLSearchParams | FormData): Fields {
  const all = FIELDS.map((name) => [name, String(source.get(name) ?? "").trim()]);
  return Object.fromEntries(all.filter(([, value]) => value));
}

/** The start of the day that is `later` days after `day`, in the user's time zone. */
function midnight(day: string | undefined, later: number): Date | undefined {
  const date = new Date(`${day}T00:00`);
  return Number.isNaN(date.setDate(date.getDate() + later)) || !day ? undefined : date;
}

export function filterOf({ event, from, to, ...rest }: Fields): AuditQuery {
  const kind = event === CHANGES ? { observations: false } : { event };
  return { ...rest, ...kind, since: midnight(from, 0), before: midnight(to, 1) };
}

export function FilterForm({ fields }: { fields: Fields }): VNode {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    for (const name of FIELDS) {
      (form.current?.elements.namedItem(name) as HTMLInputElement).value = fields[name] ?? "";
    }
  }, [fields]);
  function submit(submission: SubmitEvent): void {
    submission.preventDefault();
    showAudit(fieldsOf(new FormData(submission.currentTarget as HTMLFormElement)));
  }
  // An address may name a single event.
  const { event = "" } = fields;
  const kinds = Object.entries(event in FAMILIES ? FAMILIES : { ...FAMILIES, [event]: event });
  return (
    <form ref={form} class="sheet filters" aria-label="Filters" onSubmit={submit}>
      <Input label="Contains" name="text" type="search" maxLength={200} />
      <Select label="Event" name="event">
        {kinds.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Select>
      <Input label="User" name="user" />
      <Input label="Gadget’s id" name="gadget" />
      <Input label="From" name="from" type="date" />
      <Input label="To" name="to" type="date" />
      <Controls>
        <Button kind="primary">Search</Button>
        {Object.keys(fields).length > 0 && (
          <Button kind="quiet" onClick={() => showAudit({})}>
            Clear
          </Button>
        )}
      </Controls>
    </form>
  );
}
