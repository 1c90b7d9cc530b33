// Which gatekeepers are offered, and how.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, type Gatekeeper } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Words } from "../ui/text.tsx";

type Mode = Gatekeeper["mode"];

const MODES: Record<Mode, { label: string; effect: string }> = {
  disabled: {
    label: "Disabled",
    effect:
      "Nobody is offered it, and its connections stop working at once. They and its accounts are kept, and work again if you bring it back.",
  },
  optional: {
    label: "Optional",
    effect: "Each user chooses whether to use it. No agent has it until its user connects it.",
  },
  enabled: {
    label: "Enabled",
    effect:
      "It is provided to everyone. If it has one fixed address, every agent has that without asking. A gadget still reaches only what it is connected to.",
  },
};

function askToSet({ name, title }: Gatekeeper, mode: Mode): void {
  ask({
    title: `Make ${title} ${mode}?`,
    content: <Hint>{MODES[mode].effect}</Hint>,
    confirm: `Make it ${mode}`,
    danger: mode === "disabled",
    async run() {
      await api()
        .getAdminApi()
        .updateConfig({ gatekeepers: { [name]: mode } });
      resync();
      return `${title} is now ${mode}.`;
    },
  });
}

function ModeSwitch({ gatekeeper }: { gatekeeper: Gatekeeper }): VNode {
  return (
    <div class="segments">
      {(Object.keys(MODES) as Mode[]).map((mode) => (
        <button
          key={mode}
          type="button"
          aria-label={`${MODES[mode].label}: ${gatekeeper.title}`}
          aria-pressed={mode === gatekeeper.mode}
          disabled={mode === "enabled" && gatekeeper.signIn === "required"}
          onClick={() => mode !== gatekeeper.mode && askToSet(gatekeeper, mode)}
        >
          {MODES[mode].label}
        </button>
      ))}
    </div>
  );
}

function Naming(): VNode {
  const data = useData(() => api().getAdminApi().getConfig(), [], ["config"]);
  const askToSet = (namedReaders: boolean): void =>
    ask({
      title: `${namedReaders ? "Allow" : "Forbid"} named readers?`,
      content: (
        <Hint>
          {namedReaders
            ? "Those whom users have named before count as readers again."
            : "Whoever sees a gadget only for having been named is shut out at once, until they pass with an account of their own."}
        </Hint>
      ),
      confirm: namedReaders ? "Allow" : "Forbid",
      danger: !namedReaders,
      async run() {
        await api().getAdminApi().updateConfig({ namedReaders });
        resync();
        return `Named readers are ${namedReaders ? "allowed" : "forbidden"}.`;
      },
    });
  return (
    <Section
      id="naming"
      title="Named readers"
      intro="Where a service cannot confirm that a collaborator may see what a gadget has read, the person whose account it is can name them as a reader. A key-value store has no service to ask, so its readers can always be named."
    >
      <Loaded data={data} subject="the setting">
        {({ namedReaders }) => (
          <Controls>
            <Badge>{namedReaders ? "Allowed" : "Forbidden"}</Badge>
            <Button subject="named readers" onClick={() => askToSet(!namedReaders)}>
              {namedReaders ? "Forbid" : "Allow"}
            </Button>
          </Controls>
        )}
      </Loaded>
    </Section>
  );
}

function Gatekeepers(): VNode {
  const data = useData(() => api().getAdminApi().listGatekeepers(), [], ["config"]);
  return (
    <Section
      id="modes"
      title="Services"
      intro="Users opt in to an optional service. An enabled one is provided to everyone, which is possible only if it needs no sign-in."
    >
      <Loaded data={data} subject="the services">
        {({ gatekeepers }) => (
          <>
            {gatekeepers.length === 0 && <Empty icon="plug" title="No gatekeepers are installed" />}
            <Cards>
              {gatekeepers.map((gatekeeper) => (
                <Card
                  key={gatekeeper.name}
                  lead={<Avatar tile name={gatekeeper.title} />}
                  actions={<ModeSwitch gatekeeper={gatekeeper} />}
                >
                  <Words class="title" text={gatekeeper.title} />
                  <Words class="hint" text={gatekeeper.description} />
                </Card>
              ))}
            </Cards>
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function Modes(): VNode {
  return (
    <div class="sections">
      <Gatekeepers />
      <Naming />
    </div>
  );
}
