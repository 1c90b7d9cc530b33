// A `srcdoc` frame is a fresh realm, with all that the guard took from this one. So each starts with
// the guard's own script.

const SOURCE = (document.currentScript as HTMLScriptElement).text;

/** In two parts, because this script is itself inlined. */
const OPEN_COMMENT = "<".concat("!--");

/**
 * The page can keep that script from running, with `sandbox` or a policy of its own. The frame then
 * runs no script and takes no click, since only a guard that is in place skips those tags.
 */
export const FRAME_PREFIX =
  `<script data-nested>${SOURCE}${"<".concat("/script>")}` +
  `<meta http-equiv=Content-Security-Policy content="script-src 'none'">` +
  "<meta http-equiv=x-dns-prefetch-control content=off><html inert>" +
  `${OPEN_COMMENT} -->`;

export function releaseNestedFrame(): void {
  document.write(OPEN_COMMENT);
}
