// How much of their room the user takes, and with what.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { href } from "../app/router.ts";
import { api, type StorageUse } from "../app/server.ts";
import { BYTES, scaled } from "../ui/amount.ts";
import { Hint, Note, Words } from "../ui/text.tsx";

const NEARLY_FULL = 0.85;

function Largest({ used, data, largest }: StorageUse): VNode {
  return (
    <>
      <Hint>
        {scaled(data, BYTES)} is your gadgets’ data. {scaled(used - data, BYTES)} is their code,
        versions, logs and actions, and your blueprints, agents and kv:// namespaces.
      </Hint>
      <ol aria-label="Your largest gadgets">
        {largest.map((gadget) => (
          <li key={gadget.id}>
            <a href={href(`/g/${gadget.id}`)}>
              <Words text={gadget.title} />
            </a>
            : {scaled(gadget.size, BYTES)}, with {scaled(gadget.data, BYTES)} of data
          </li>
        ))}
      </ol>
    </>
  );
}

function Warning({ used, limit, free }: StorageUse): VNode | null {
  if (free > limit * (1 - NEARLY_FULL)) return null;
  const isCrowded = used + free < limit * 0.99;
  return (
    <Note kind="problem">
      You have {free ? "little" : "no"} room left
      {isCrowded && ", because the server’s storage is nearly full"}. Delete data, gadgets or
      blueprints, or ask whoever runs this server to raise{" "}
      {isCrowded ? "Redis’s maxmemory" : "COS_USER_STORAGE"}.
    </Note>
  );
}

export function StorageSummary(): VNode {
  const [open, setOpen] = useState(false);
  const { value, reload } = useData(() => api().getStorage(), [], ["gadgets", "blueprints"]);
  function toggled(now: boolean): void {
    setOpen(now);
    if (now) void reload();
  }
  const amount = value && `${scaled(value.used, BYTES)} of ${scaled(value.limit, BYTES)} used`;
  return (
    <>
      {value && <Warning {...value} />}
      <details class="storage" onToggle={(event) => toggled(event.currentTarget.open)}>
        <summary>Storage{amount && `: ${amount}`}</summary>
        {open && value && <Largest {...value} />}
      </details>
    </>
  );
}
