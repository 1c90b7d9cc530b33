// A builder's tools, beside the gadget. The address's fragment says which one is open.

import type { VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { navigate, route, useRoute } from "../app/router.ts";
import type { GadgetInfo } from "../app/server.ts";
import { useStore } from "../app/store.ts";
import { Code } from "../code/code.tsx";
import { drafts } from "../code/drafts.ts";
import { Versions } from "../code/versions.tsx";
import { IconButton } from "../ui/button.tsx";
import { Empty } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Connections } from "./connections.tsx";
import { Console } from "./console.tsx";

const TOOLS = { code: Code, versions: Versions, console: Console, connections: Connections };
type Tool = keyof typeof TOOLS;

export function useTool(): Tool | undefined {
  const { fragment } = useRoute();
  return Object.hasOwn(TOOLS, fragment) ? (fragment as Tool) : undefined;
}

export function showTool(tool: Tool | undefined): void {
  navigate(route.value.path + (tool ? `#${tool}` : ""), { replace: true });
}

function Content({ tool, gadget }: { tool: Tool; gadget: GadgetInfo }): VNode {
  const [crash] = useErrorBoundary(reportError);
  const View = TOOLS[tool];
  return crash ? <Empty icon="alert" title="This could not be drawn" /> : <View gadget={gadget} />;
}

function close(): void {
  showTool(undefined);
  document.getElementById("build")?.focus();
}

export function SidePanel({ gadget }: { gadget: GadgetInfo }): VNode | null {
  const tool = useTool();
  const unsaved = useStore(drafts).size > 0;
  if (!tool) return null;

  const tabs = {
    code: <>Code{unsaved && <span class="dot" role="img" aria-label="not saved" />}</>,
    versions: "Versions",
    console: "Console",
    connections: "Connections",
  };
  return (
    <aside id="tools" aria-label="Build">
      <Tabs label="Tools" tabs={tabs} current={tool} onSelect={showTool}>
        <Content key={tool} tool={tool} gadget={gadget} />
      </Tabs>
      <IconButton icon="close" label="Close the tools" onClick={close} />
    </aside>
  );
}
