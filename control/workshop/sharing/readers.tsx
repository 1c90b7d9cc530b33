// Who may see what a gadget has read on the user's own accounts, where no service can say.

import type { VNode } from "preact";
import { type Data, useData, usePolling } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { api, type GadgetSource, type Shares } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { ask, Dialog, openDialog } from "../ui/dialog.tsx";
import { Input, TextArea } from "../ui/field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Loaded } from "../ui/states.tsx";
import { Exact, Hint, Note, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

/** Nothing tells a page that somebody else has reconnected an account. */
const POLL_MS = 10_000;

export function useSources(id: string): Data<GadgetSource[]> {
  const data = useData(
    () => api().openGadget(id).listSources(),
    [id],
    [...ofGadget(id, "troubles", "bindings"), "accounts", "config"],
  );
  usePolling(data, data.value?.some(({ accountTrouble }) => accountTrouble) ? POLL_MS : 0);
  return data;
}

export const isOwn = (source: GadgetSource): boolean => source.readers !== undefined;

/** It starts from the list as it is now, which another tab may have changed. */
async function change(id: string, source: string, edit: (names: string[]) => string[]) {
  const sources = await api().openGadget(id).listSources();
  const names = sources.find((each) => each.id === source)?.readers ?? [];
  await api().openGadget(id).setReaders(source, edit(names));
  resync();
}

/** With no `name`, it asks for one. */
export function askToName(id: string, source: GadgetSource, name?: string): void {
  ask({
    title: name ? `Name ${name} as a reader?` : "Name a reader",
    content: (
      <>
        {!name && (
          <Input label="Name" name="name" required autofocus placeholder="As they sign in" />
        )}
        <Hint>
          They can then see all that is read from <Exact text={source.url ?? ""} /> on your account,
          past and future, in every gadget that is shared with them.
          {source.admits === "verified" && " The service is not asked whether they may."} This is
          logged.
        </Hint>
      </>
    ),
    confirm: "Name as a reader",
    async run(field) {
      const reader = name ?? field("name").trim();
      await change(id, source.id, (names) => [...names, reader]);
      return `${reader} is now a reader.`;
    },
  });
}

/** Those of `people` whom the source is known to keep out, or to block reads for. */
function keptOut(source: GadgetSource, people: string[]): string[] {
  const { admits, user, readers, shutOut = [], blocking = [] } = source;
  const known = admits === "named" && readers ? people : [...shutOut, ...blocking];
  return people.filter((name) => name !== user && known.includes(name) && !readers?.includes(name));
}

/** Says at the moment of sharing what else it takes for these people to get in. */
export function ReaderOffers(props: {
  id: string;
  shares: Shares;
  sources: GadgetSource[];
}): VNode {
  const { id, shares, sources } = props;
  const people = shares.people.map(({ user }) => user);
  const open = shares.links.length > 0 || shares.grants.some(({ group }) => group !== undefined);
  const others = new Set(
    sources.filter((each) => each.admits === "named" && !isOwn(each)).map(({ user }) => user),
  );
  return (
    <>
      {sources.filter(isOwn).map((source) => {
        const names = keptOut(source, people);
        return (
          names.length > 0 && (
            <Note key={source.id} kind="problem">
              <Words text={names.join(", ")} /> cannot see what is read from{" "}
              <Exact text={source.url ?? ""} />
              {source.admits === "named"
                ? ", and cannot open the gadget until you name them as a reader."
                : ", as far as the service could tell."}
              {source.nameable && (
                <Controls>
                  {names.map((name) => (
                    <Button key={name} onClick={() => askToName(id, source, name)}>
                      <Words text={`Name ${name} as a reader`} />
                    </Button>
                  ))}
                </Controls>
              )}
            </Note>
          )
        );
      })}
      {open && sources.some(({ admits }) => admits === "named") && (
        <Note kind="problem">
          A group or a link is not enough to open this gadget: each person must also be named as a
          reader. Those who have tried are listed here.
        </Note>
      )}
      {others.size > 0 && (
        <Hint>
          It also uses data of <Words text={[...others].join(", ")} />, who must name each person as
          a reader.
        </Hint>
      )}
    </>
  );
}

function ruleOf({ admits, nameable }: GadgetSource): string {
  if (admits === "nobody") return "Nobody but you can see this.";
  if (admits === "named") return "Only you and those whom you name can see this.";
  return nameable
    ? "Whoever can read it with their own account can see this, and so can those whom you name."
    : "Only those who can read it with their own account can see this. An admin has forbidden naming others.";
}

function SourceCard({ id, source }: { id: string; source: GadgetSource }): VNode {
  const { url = "", readers = [], nameable } = source;
  async function drop(name: string): Promise<void> {
    await change(id, source.id, (names) => names.filter((each) => each !== name));
    toast(`${name} is no longer a reader.`);
  }
  const add = nameable && (
    <Button subject={url} onClick={() => askToName(id, source)}>
      Name a reader
    </Button>
  );
  return (
    <Card actions={add}>
      <p class="title">
        <Exact text={url} />
      </p>
      <Hint>{ruleOf(source)}</Hint>
      {readers.map((name) => (
        <div key={name} class="toolbar">
          <Words class="about" text={name} />
          <Button kind="quiet" subject={`${name} from ${url}`} onClick={() => drop(name)}>
            Remove
          </Button>
        </div>
      ))}
    </Card>
  );
}

export function Readers({ id, sources }: { id: string; sources: GadgetSource[] }): VNode {
  return (
    <>
      <Hint>
        The gadget reads these on your accounts. Naming a reader gives nobody the gadget itself.
      </Hint>
      <Cards>
        {sources.filter(isOwn).map((source) => (
          <SourceCard key={source.id} {...{ id, source }} />
        ))}
      </Cards>
    </>
  );
}

function ReadersDialog({ id, close }: { id: string; close(): void }): VNode {
  return (
    <Dialog wide title="Who may see what it reads" onClose={close}>
      <Loaded data={useSources(id)} subject="what the gadget reads">
        {(sources) => <Readers {...{ id, sources }} />}
      </Loaded>
    </Dialog>
  );
}

/** For someone who cannot share the gadget, and still has the say over their own accounts. */
export function openReaders(id: string): void {
  openDialog((close) => <ReadersDialog {...{ id, close }} />);
}

function askToEdit(url: string, readers: string[]): void {
  ask({
    title: "Its readers",
    content: (
      <>
        <Hint>
          They can see all that is read from <Exact text={url} /> on your account, in every gadget
          that is shared with them. This is logged.
        </Hint>
        <TextArea
          label="Names, one to a line"
          name="names"
          rows={5}
          defaultValue={readers.join("\n")}
        />
      </>
    ),
    confirm: "Save",
    async run(field) {
      await api().setReaders(url, field("names").match(/\S.*/g) ?? []);
      return "The readers are saved.";
    },
  });
}

/** For a gadget that the user can no longer open, and that still has what it read for them. */
export function askForReaders(): void {
  ask({
    title: "Name readers",
    content: (
      <Input
        label="Address"
        name="url"
        required
        autofocus
        help="The one that you connected to the gadget, such as kv://notes."
      />
    ),
    confirm: "Continue",
    async run(field) {
      askToEdit(field("url").trim(), await api().listReaders(field("url")));
      return undefined;
    },
  });
}
