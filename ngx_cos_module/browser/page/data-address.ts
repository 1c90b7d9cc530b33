// The address of the frame that a page is drawn in under cos_frame. It is a `data:` URL, because in a
// document with an http one, browsers connect to a link that is pointed at or touched. It ends with the
// page's own address, so that `location` has the query and the fragment.

export const GREETING = "cos-page-ready";

/** It greets the wrapper, and runs the script that comes back. No text can end the last element. */
const STARTER = encodeURIComponent(
  `<script>onload=()=>parent.postMessage('${GREETING}','*');` +
    "onmessage=e=>e.source==parent&&Function(e.data.script)()</script><plaintext hidden>",
);

/** The charset is that of the page's scripts and styles, where they name none. */
export const dataAddress = (address: string): string =>
  `data:text/html;charset=${document.characterSet},${STARTER}${address}`;

/** The page's own address, if this is a frame's. */
export function innerAddress(address: string): string | undefined {
  const start = address.startsWith("data:") ? address.indexOf(STARTER) : -1;
  return start < 0 ? undefined : address.slice(start + STARTER.length);
}
