// /admin: the Admin Panel.

import type { FunctionComponent, VNode } from "preact";
import { useTab } from "../app/router.ts";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { AuditLog } from "./audit.tsx";
import { Featured } from "./featured.tsx";
import { General } from "./general.tsx";
import { Modes } from "./modes.tsx";
import { Running } from "./running.tsx";
import { Users } from "./users.tsx";

const TABS = {
  general: "General",
  services: "Services",
  blueprints: "Blueprints",
  users: "Users",
  running: "Running",
  audit: "Audit log",
};

const VIEWS: Record<keyof typeof TABS, FunctionComponent> = {
  general: General,
  services: Modes,
  blueprints: Featured,
  users: Users,
  running: Running,
  audit: AuditLog,
};

export function Admin(): VNode {
  const [tab, setTab] = useTab(TABS);
  const View = VIEWS[tab];
  return (
    <Page title="Admin Panel" intro="What you change here applies to everyone, and is logged.">
      <Tabs label="Administration" tabs={TABS} current={tab} onSelect={setTab}>
        <View />
      </Tabs>
    </Page>
  );
}
