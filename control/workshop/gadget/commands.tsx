// What can be done to a gadget as a whole, from Home and from its own page.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { href } from "../app/router.ts";
import { api, type GadgetInfo } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { Copyable } from "../ui/button.tsx";
import { ask, Dialog, openDialog } from "../ui/dialog.tsx";
import { download } from "../ui/download.ts";
import { Input, Select, TextArea } from "../ui/field.tsx";
import { MenuItem } from "../ui/menu.tsx";
import { Hint } from "../ui/text.tsx";

function askToRename({ id, title }: GadgetInfo): void {
  ask({
    title: "Rename the gadget",
    content: <Input label="Title" name="title" required autofocus defaultValue={title} />,
    confirm: "Rename",
    async run(field) {
      await api().openGadget(id).setTitle(field("title").trim());
      resync();
      return "The gadget was renamed.";
    },
  });
}

export function BlueprintLink({ id, close }: { id: string; close(): void }): VNode {
  return (
    <Dialog title="The blueprint’s link" onClose={close}>
      <Hint>Anyone who can sign in here can make a gadget of their own from it.</Hint>
      <Copyable subject="the link" text={location.origin + href(`/?blueprint=${id}`)} />
    </Dialog>
  );
}

function BlueprintChoice(): VNode | null {
  const { name } = useUser();
  const { value } = useData(async () => (await api().listBlueprints()).blueprints, []);
  const mine = value?.filter(({ owner }) => owner === name) ?? [];
  if (mine.length === 0) return null;
  return (
    <Select label="Publish as" name="blueprint">
      <option value="">A new blueprint</option>
      {mine.map(({ id, title }) => (
        <option key={id} value={id}>
          A new version of {title}
        </option>
      ))}
    </Select>
  );
}

function askToPublish(gadget: GadgetInfo): void {
  ask({
    title: "Publish a blueprint",
    content: (
      <>
        <Hint>
          Others can make their own gadget from a blueprint. It has all of the code, and none of the
          data or accounts.
        </Hint>
        <Input label="Title" name="title" required defaultValue={gadget.title} />
        <TextArea label="Description" name="description" rows={3} />
        <BlueprintChoice />
      </>
    ),
    confirm: "Publish",
    async run(field) {
      const { id } = await api()
        .openGadget(gadget.id)
        .publishBlueprint({
          blueprint: field("blueprint") || undefined,
          title: field("title").trim(),
          description: field("description").trim() || undefined,
        });
      resync();
      openDialog((close) => <BlueprintLink {...{ id, close }} />);
      return undefined;
    },
  });
}

export function askToRemove({ id, title, role }: GadgetInfo, onGone: () => void): void {
  const owned = role === "owner";
  ask({
    title: `${owned ? "Delete" : "Leave"} “${title}”?`,
    content: (
      <Hint>
        {owned
          ? "Its code, data and log are deleted, for everyone who uses it. This cannot be undone."
          : "You lose your access, and so does anyone who has theirs only from you."}
      </Hint>
    ),
    confirm: owned ? "Delete" : "Leave",
    danger: true,
    async run() {
      await (owned ? api().openGadget(id).delete() : api().leaveGadget(id));
      onGone();
      return owned ? "The gadget was deleted." : "You have left the gadget.";
    },
  });
}

/** The items of a <Menu>. */
export function GadgetCommands({ gadget, onGone }: { gadget: GadgetInfo; onGone(): void }): VNode {
  const { id, title, role } = gadget;
  const save = async (): Promise<void> =>
    download(`${title}.gadget`, await api().openGadget(id).exportArchive());
  return (
    <>
      {role !== "use" && (
        <>
          <MenuItem onSelect={() => askToRename(gadget)}>Rename</MenuItem>
          <MenuItem onSelect={() => askToPublish(gadget)}>Publish a blueprint</MenuItem>
          <MenuItem onSelect={save}>Download the code as .gadget</MenuItem>
        </>
      )}
      <MenuItem danger onSelect={() => askToRemove(gadget, onGone)}>
        {role === "owner" ? "Delete" : "Leave"}
      </MenuItem>
    </>
  );
}
