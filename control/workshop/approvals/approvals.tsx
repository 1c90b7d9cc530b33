// /approvals: what waits for this user in all gadgets and agents, what they decided, their rules,
// and the connections that they have lent. No gadget runs on this page, and it cannot be framed.

import type { VNode } from "preact";
import { useTab } from "../app/router.ts";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { History } from "./history.tsx";
import { Inbox } from "./inbox.tsx";
import { Lent } from "./lent.tsx";
import { Rules } from "./rules.tsx";

const TABS = { waiting: "Waiting", history: "History", rules: "Rules", connections: "Connections" };
const VIEWS = { waiting: Inbox, history: History, rules: Rules, connections: Lent };

export function Approvals(): VNode {
  const [tab, setTab] = useTab(TABS);
  const View = VIEWS[tab];
  return (
    <Page
      title="Approvals"
      intro="Gadgets and agents change nothing through your accounts until you approve it."
    >
      <Tabs label="Approvals" tabs={TABS} current={tab} onSelect={setTab}>
        <View />
      </Tabs>
    </Page>
  );
}
