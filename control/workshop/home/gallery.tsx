// The blueprints on offer, and making a gadget of one.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { href, navigate, useRoute } from "../app/router.ts";
import { api, type Blueprint } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { BlueprintLink } from "../gadget/commands.tsx";
import { gatekeeperOf, serviceName, useServices } from "../services/services.ts";
import { Button, Controls, LinkButton } from "../ui/button.tsx";
import { ask, openDialog } from "../ui/dialog.tsx";
import { download } from "../ui/download.ts";
import { Input } from "../ui/field.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Avatar, Badge, Hint, Note, plural, Words } from "../ui/text.tsx";
import { toastError } from "../ui/toast.tsx";

const FIRST_SHOWN = 4;

async function create({ id }: Blueprint, bindings: Record<string, string>): Promise<undefined> {
  location.assign(href(`/g/${await api().openBlueprint(id).createGadget({ bindings })}`));
}

function Requirement({ name, need }: { name: string; need: Blueprint["bindings"][string] }): VNode {
  const services = useServices().value;
  const gatekeeper = services && gatekeeperOf(services, need);
  const service = services ? serviceName(services, need) : need.gatekeeper;
  const pattern = gatekeeper?.resources.find(({ kind }) => kind === need.kind)?.url;
  const unconnected =
    gatekeeper?.signIn === "required" &&
    !services?.accounts.some((account) => account.gatekeeper === need.gatekeeper);
  return (
    <>
      <Input
        label={`Address of the ${service} ${need.kind ?? "resource"} (${name})`}
        name={name}
        required
        inputMode="url"
        placeholder={pattern?.replace("{site}", gatekeeper?.site ?? "").replace(/:\w+}/g, "}")}
        help={need.description && <Words text={need.description} />}
      />
      {services && !gatekeeper && <Note kind="problem">{service} is not offered here.</Note>}
      {unconnected && (
        <Note kind="problem">
          You need a {service} account first.
          <Controls>
            <LinkButton newTab href={href("/connectors")}>
              Connect an account
            </LinkButton>
          </Controls>
        </Note>
      )}
    </>
  );
}

function askToCreate(blueprint: Blueprint): void {
  const needs = Object.entries(blueprint.bindings);
  ask({
    title: `Create “${blueprint.title}”`,
    content: (
      <>
        {blueprint.description && <Markdown text={blueprint.description} />}
        <Hint>
          {origin(blueprint)}. You get a private copy.
          {needs.length > 0 &&
            " It can read what you name here. What it writes needs your approval."}
        </Hint>
        {needs.map(([name, need]) => (
          <Requirement key={name} {...{ name, need }} />
        ))}
      </>
    ),
    confirm: "Create",
    run: (field) =>
      create(blueprint, Object.fromEntries(needs.map(([name]) => [name, field(name).trim()]))),
  });
}

function askToDelete({ id, title }: Blueprint, onGone: () => void): void {
  ask({
    title: `Delete the blueprint “${title}”?`,
    content: <Hint>Its link stops working. Gadgets that were made from it are not touched.</Hint>,
    confirm: "Delete",
    danger: true,
    async run() {
      await api().openBlueprint(id).delete();
      onGone();
      return "The blueprint was deleted.";
    },
  });
}

function origin({ featured, owner }: Blueprint): VNode {
  const by = owner === null ? "Ready-made" : `By ${owner}`;
  return <Words text={featured ? `Featured · ${by}` : by} />;
}

function BlueprintCard({ blueprint, onGone }: { blueprint: Blueprint; onGone(): void }): VNode {
  const { id, title, description, owner, bindings } = blueprint;
  const needs = Object.keys(bindings).length;
  const mine = owner === useUser().name;
  const save = async (): Promise<void> =>
    download(`${title}.gadget`, await api().openBlueprint(id).exportArchive());
  return (
    <li class="blueprint">
      <div class="card">
        <Avatar tile name={title} />
        <div class="about">
          <Words class="title" text={title} />
          <Hint>{origin(blueprint)}</Hint>
        </div>
      </div>
      {description && <Markdown text={description} />}
      {needs > 0 && <Badge>Needs {plural(needs, "connection")}</Badge>}
      <Controls>
        <Button
          subject={title}
          onClick={() => (needs ? askToCreate(blueprint) : create(blueprint, {}))}
        >
          Create
        </Button>
        <Menu label={`More: blueprint ${title}`} icon="more">
          <MenuItem onSelect={() => openDialog((close) => <BlueprintLink {...{ id, close }} />)}>
            Get its link
          </MenuItem>
          <MenuItem onSelect={save}>Download as .gadget</MenuItem>
          {mine && (
            <MenuItem danger onSelect={() => askToDelete(blueprint, onGone)}>
              Delete
            </MenuItem>
          )}
        </Menu>
      </Controls>
    </li>
  );
}

export function Gallery(): VNode | null {
  const data = useData(async () => (await api().listBlueprints()).blueprints, [], ["blueprints"]);
  const [all, setAll] = useState(false);
  const linked = useRoute().query.get("blueprint");
  useEffect(() => {
    if (!linked) return;
    navigate("/", { replace: true });
    api().openBlueprint(linked).getMetadata().then(askToCreate, toastError);
  }, [linked]);

  const count = data.value?.length ?? 0;
  if (count === 0 && !data.error) return null;
  const toggle = count > FIRST_SHOWN && (
    <Button kind="quiet" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${count}`}
    </Button>
  );
  return (
    <Section id="blueprints" title="Start from a blueprint" actions={toggle}>
      <Loaded data={data} subject="the blueprints">
        {(blueprints) => (
          <ul class="gallery">
            {blueprints.slice(0, all ? count : FIRST_SHOWN).map((blueprint) => (
              <BlueprintCard key={blueprint.id} blueprint={blueprint} onGone={data.reload} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
