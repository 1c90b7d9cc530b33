// The formats in which a gadget can be saved.

import type { VNode } from "preact";
import type { ShellParts } from "../../../ngx_cos_module/browser/common/surround.ts";
import { useData } from "../app/data.ts";
import { href } from "../app/router.ts";
import { api, complaint, type ExportFormat, explain, type GadgetInfo } from "../app/server.ts";
import { download } from "../ui/download.ts";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

type Props = { gadget: GadgetInfo } & Pick<ShellParts, "exportPage">;

async function fetchExport(id: string, format: ExportFormat): Promise<Blob> {
  const response = await fetch(href(`/g/${id}/export/${encodeURIComponent(format.id)}`), {
    redirect: "manual",
  });
  if (response.ok) {
    return response.blob().catch(() => {
      throw complaint("The export broke off. The gadget’s log may say why.");
    });
  }
  // Anything else is a page from a proxy in front of us.
  const ours = response.headers.get("content-type")?.startsWith("text/plain");
  const cause = ours ? (await response.text()).trim() : `The status was ${response.status}.`;
  throw complaint(`The export failed. ${cause}`);
}

async function save({ gadget, exportPage }: Props, format: ExportFormat): Promise<void> {
  toast("Exporting…");
  const file = await (format.mode === "browser"
    ? exportPage(format)
    : fetchExport(gadget.id, format));
  if (file) download(gadget.title + format.fileExtension, file);
  toast(file ? "The export is ready." : "In the print dialog, choose Save as PDF.");
}

function Formats(props: Props): VNode {
  const { value, error } = useData(() => api().openGadget(props.gadget.id).getExportFormats(), []);
  if (!value) return <MenuItem>{error ? explain(error) : "Loading…"}</MenuItem>;
  if (value.length === 0) return <MenuItem>This gadget offers no export.</MenuItem>;
  return (
    <>
      {value.map((format) => (
        <MenuItem key={format.id} onSelect={() => save(props, format)}>
          <Words text={format.label} />
          <small>
            <Words text={format.fileExtension} />
          </small>
        </MenuItem>
      ))}
    </>
  );
}

export function ExportMenu(props: Props): VNode {
  return (
    <Menu label="Export" icon="download" labelled>
      <Formats {...props} />
    </Menu>
  );
}
