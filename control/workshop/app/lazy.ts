// The scripts that are loaded on demand.

import { base } from "./server.ts";

interface Scripts {
  editor: typeof import("../lazy/editor.ts");
  markdown: typeof import("../lazy/markdown.ts");
}

const failures = new Map<string, number>();

export async function loadScript<Name extends keyof Scripts>(name: Name): Promise<Scripts[Name]> {
  // A browser remembers that an address failed, so each new attempt needs another.
  const attempt = failures.get(name) ?? 0;
  const url = `${base}/assets/workshop-${name}.js${attempt ? `?${attempt}` : ""}`;
  try {
    return await import(url);
  } catch (error) {
    failures.set(name, attempt + 1);
    throw error;
  }
}
