// Links that let in whoever has them.

import type { VNode } from "preact";
import { resync } from "../app/live.ts";
import { api, type SharedRole, type Shares } from "../app/server.ts";
import { Button, Copyable } from "../ui/button.tsx";
import { ask, Dialog, openDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/field.tsx";
import { Hint, plural, Time, Words } from "../ui/text.tsx";

const DAY_MS = 86_400_000;

export function RoleField(): VNode {
  return (
    <Select label="Role" name="role">
      <option value="use">Can use</option>
      <option value="build">Can build</option>
    </Select>
  );
}

function showLink(url: string): void {
  openDialog((close) => (
    <Dialog title="Your link" onClose={close}>
      <Hint>Copy it now. It is not kept, so it cannot be shown again.</Hint>
      <Copyable subject="the link" text={url} />
      <div class="controls">
        <Button onClick={close}>Done</Button>
      </div>
    </Dialog>
  ));
}

export function askForLink(id: string): void {
  ask({
    title: "Make a link",
    content: (
      <>
        <Hint>
          Anyone who has it and can sign in here gets access, and keeps it until you remove them or
          the link.
        </Hint>
        <div class="row">
          <RoleField />
          <Select label="Expires" name="days">
            <option value="7">In 7 days</option>
            <option value="1">In 1 day</option>
            <option value="30">In 30 days</option>
            <option value="">Never</option>
          </Select>
          <Input label="Most people" name="uses" type="number" min={1} placeholder="No limit" />
        </div>
      </>
    ),
    confirm: "Make the link",
    async run(field) {
      const [days, uses] = [Number(field("days")), Number(field("uses"))];
      const { url } = await api()
        .openGadget(id)
        .createShareLink({
          role: field("role") as SharedRole,
          expires: days ? new Date(Date.now() + days * DAY_MS) : undefined,
          uses: uses || undefined,
        });
      resync();
      showLink(url);
      return undefined;
    },
  });
}

export function LinkDetail({ link }: { link: Shares["links"][number] }): VNode {
  const { by, used, uses, expires } = link;
  return (
    <>
      Made by <Words text={by} /> ·{" "}
      {uses === null ? plural(used, "use") : `${used} of ${plural(uses, "use")}`}
      {expires && (
        <>
          {expires > new Date() ? " · expires " : " · expired "}
          <Time date={expires} />
        </>
      )}
    </>
  );
}
