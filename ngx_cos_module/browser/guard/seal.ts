/** It goes on holding when the element is gone. */
export function addPragma(name: string, content: string): void {
  const meta = Object.assign(document.createElement("meta"), { httpEquiv: name, content });
  document.head.append(meta);
  meta.remove();
}

/** No further script can start in this document, or in any frame made from it. */
export function seal(): void {
  addPragma("Content-Security-Policy", "script-src 'none'");
}
