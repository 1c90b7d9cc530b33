// The bar above a running gadget. It is always there, and the gadget's frame never reaches it.

import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ShellParts } from "../../../ngx_cos_module/browser/common/surround.ts";
import { useData } from "../app/data.ts";
import { listen, ofGadget, present } from "../app/live.ts";
import { href, moveTo } from "../app/router.ts";
import { api, type GadgetInfo } from "../app/server.ts";
import { useUser } from "../app/session.ts";
import { useStore } from "../app/store.ts";
import { openSharing } from "../sharing/dialog.tsx";
import { isOwn, openReaders, useSources } from "../sharing/readers.tsx";
import { Icon } from "../ui/icon.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Avatar, Words } from "../ui/text.tsx";
import { GadgetCommands } from "./commands.tsx";
import { ExportMenu } from "./export.tsx";
import { showTool, useTool } from "./panel.tsx";
import { Troubles } from "./troubles.tsx";

const FACES = 3;

function Presence({ id }: { id: string }): VNode | null {
  const { name } = useUser();
  const users = useStore(present)[id];
  useLayoutEffect(() => listen(ofGadget(id, "presence"), () => {}), [id]);
  if (!users?.length) return null;
  const faces = (
    <span class="faces">
      {users.slice(0, FACES).map((user) => (
        <Avatar key={user} name={user} />
      ))}
      {users.length > FACES && <span class="avatar">+{users.length - FACES}</span>}
    </span>
  );
  return (
    <Menu label={`Who is here: ${users.length}`} icon="people" face={faces}>
      {users.map((user) => (
        <MenuItem key={user}>
          <Avatar name={user} />
          <Words text={user} />
          {user === name && <small>You</small>}
        </MenuItem>
      ))}
    </Menu>
  );
}

/** Deciding takes another page, where no gadget is. It gets a tab, so that this one keeps its place. */
function Waiting({ id }: { id: string }): VNode {
  const count = useData(
    () => api().openGadget(id).countPendingActions(),
    [],
    [...ofGadget(id, "actions"), "actions"],
  ).value;
  return (
    <span id="waiting" aria-live="polite">
      {!!count && (
        <a class="button problem" href={href(`/approvals#g-${id}`)} target="_blank" rel="noopener">
          <Icon name="inbox" />
          <span>
            {count}
            <span class="label">{count === 1 ? " action waits" : " actions wait"} for you</span>
          </span>
        </a>
      )}
    </span>
  );
}

function BuilderButtons({ gadget }: { gadget: GadgetInfo }): VNode {
  const open = useTool() !== undefined;
  return (
    <>
      <button
        type="button"
        id="build"
        class="button quiet"
        aria-expanded={open}
        onClick={() => showTool(open ? undefined : "code")}
      >
        <Icon name="code" />
        <span class="label">Build</span>
      </button>
      <button type="button" class="button primary" onClick={() => openSharing(gadget)}>
        <Icon name="people" />
        <span class="label">Share</span>
      </button>
    </>
  );
}

export function Bar(props: { gadget: GadgetInfo } & Pick<ShellParts, "exportPage">): VNode {
  const { gadget } = props;
  const builds = gadget.role !== "use";
  const sources = useSources(gadget.id).value ?? [];
  const holds = sources.some(isOwn);
  return (
    <div class="gadget-bar">
      <a class="button quiet square" href={href("/")} title="Your gadgets">
        <Icon name="grid" />
        <span class="unseen">Your gadgets</span>
      </a>
      <h1>
        <Words text={gadget.title} />
      </h1>
      {gadget.role !== "owner" && <Words class="hint owner" text={`by ${gadget.owner}`} />}
      <span class="gap" />
      <Troubles {...{ gadget, sources }} />
      {(builds || holds) && <Waiting id={gadget.id} />}
      <Presence id={gadget.id} />
      <ExportMenu {...props} />
      {builds && <BuilderButtons gadget={gadget} />}
      {!builds && holds && (
        <button type="button" class="button quiet" onClick={() => openReaders(gadget.id)}>
          <Icon name="people" />
          <span class="label">Share</span>
        </button>
      )}
      <Menu label="More" icon="more">
        <GadgetCommands gadget={gadget} onGone={() => moveTo("/")} />
      </Menu>
    </div>
  );
}
