// /frame/export makes a file of a gadget's snapshot, or prints it. No gadget's code runs here, which
// is why this frame may open the print dialog.

import { type ExportJob, type ExportResult, portFromParent } from "../common/messages.ts";
import { seal } from "../guard/seal.ts";
import { pictureOfPage } from "./picture.ts";
import { sanitize } from "./sanitize.ts";

async function perform({ html, title, contentType }: ExportJob): Promise<Blob | null> {
  const page = sanitize(html, title);
  if (contentType === "text/html") return new Blob(["<!doctype html>\n", page.outerHTML]);

  document.documentElement.replaceWith(page);
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  await document.fonts.ready;
  if (contentType !== "application/pdf") return pictureOfPage(contentType);

  document.documentElement.style.printColorAdjust = "exact";
  // It may not return until the user has finished, so the shell gets its answer first.
  setTimeout(() => print());
  return null;
}

seal();
void portFromParent().then((shell) => {
  const tell = (result: ExportResult): void => shell.postMessage(result);
  shell.onmessage = ({ data }: MessageEvent<ExportJob>) =>
    perform(data).then(
      (file) => tell({ file }),
      (error: Error) => tell({ error: error.message }),
    );
});
