// What one binding lets a gadget do.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { api, type Binding } from "../app/server.ts";
import { Loaded } from "../ui/states.tsx";
import { Exact, Words } from "../ui/text.tsx";

function Methods({ id, name }: { id: string; name: string }): VNode {
  const data = useData(() => api().openGadget(id).getBindingTypes(name), []);
  return (
    <Loaded data={data} subject="its methods">
      {(types) => (
        <pre>
          <Exact text={types.trim()} />
        </pre>
      )}
    </Loaded>
  );
}

interface Props {
  id: string;
  binding: Binding;
  /** The service, and whose account with it. */
  through: string;
  /** As in "you approve". */
  approver: string;
  /** The labels of the kinds of action that a rule approves. */
  automatic: string[];
}

export function Grant({ id, binding, through, approver, automatic }: Props): VNode {
  const [open, setOpen] = useState(false);
  const tools = binding.tools && Object.entries(binding.tools);
  const named = (wanted: string): string =>
    tools?.flatMap(([name, use]) => (use === wanted ? [name] : [])).join(", ") || "No tools";
  const extent =
    binding.kind === "prefix" ? "This address and all below it" : `This ${binding.kind}`;
  const writes = `Only those that ${approver}`;
  const facts = {
    "In code": <code>env.{binding.name}</code>,
    Through: <Words text={through} />,
    Reads: <Words text={tools ? named("read") : `${extent}, without asking`} />,
    Changes: <Words text={tools ? `${named("action")}. ${writes}` : writes} />,
    ...(automatic.length > 0 && {
      "By rule": <Words text={`Approved without asking: ${automatic.join("; ")}`} />,
    }),
  };
  return (
    <>
      <dl class="grant">
        {Object.entries(facts).map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <details class="methods" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Everything that the code can call</summary>
        {open && <Methods id={id} name={binding.name} />}
      </details>
    </>
  );
}
