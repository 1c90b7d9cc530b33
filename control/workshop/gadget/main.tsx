// The script that the shell loads on /g/ID: a bar above the gadget, and a builder's panel beside it.

import { createPortal, render, type VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ShellParts } from "../../../ngx_cos_module/browser/common/surround.ts";
import { useData } from "../app/data.ts";
import { ofGadget, resync } from "../app/live.ts";
import { api } from "../app/server.ts";
import { followSession, session } from "../app/session.ts";
import { useStore } from "../app/store.ts";
import { Dialogs } from "../ui/dialog.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Bar } from "./bar.tsx";
import { holdKeyboard } from "./keyboard.ts";
import { SidePanel } from "./panel.tsx";

function Surround({ parts }: { parts: ShellParts }): VNode | null {
  const { id, bar } = parts;
  const { user } = useStore(session);
  const gadget = useData(
    () => api().openGadget(id).getMetadata(),
    [],
    ofGadget(id, "metadata"),
  ).value;
  useLayoutEffect(() => {
    if (gadget) document.title = gadget.title;
  }, [gadget?.title]);
  if (!gadget || !user) return null;
  return (
    <>
      {createPortal(<Bar gadget={gadget} exportPage={parts.exportPage} />, bar)}
      {gadget.role !== "use" && <SidePanel gadget={gadget} />}
      <Dialogs key={gadget.role} />
      <Toasts />
    </>
  );
}

let mounted = false;

export function mount(parts: ShellParts): () => void {
  if (mounted) {
    resync();
  } else {
    followSession();
    holdKeyboard(parts.stage);
  }
  mounted = true;
  render(<Surround parts={parts} />, parts.side);
  return () => render(null, parts.side);
}
