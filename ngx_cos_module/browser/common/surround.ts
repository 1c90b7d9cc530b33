// What the shell, which is part of the module, gives to the Workshop's script for a gadget's page,
// which cosd serves. The two are upgraded separately, so members can only be added.

import type { ExportFormat } from "./records.ts";

export interface ShellParts {
  id: string;
  /** Empty places above the gadget and beside it. */
  bar: HTMLElement;
  side: HTMLElement;
  /** What holds the gadget's frame. */
  stage: HTMLElement;
  /** Makes a format whose mode is "browser". Gives null for a PDF, which the print dialog makes. */
  exportPage(format: ExportFormat): Promise<Blob | null>;
}

export interface SurroundScript {
  /** Returns the function that takes it all off the screen again. */
  mount(parts: ShellParts): () => void;
}
