// Ways in which a page might get a word out. A probe is { name, code(sink) }. With `markup(sink)`, a
// page that comes as HTML has that in place of the code. With `user`, it needs one of user.mjs's acts.
import { ELEMENTS } from "./elements.mjs";
import { LEAVING } from "./leaving.mjs";
import { LAST_LINKS, SCRIPTED_LINKS, USED_LINKS } from "./links.mjs";
import { LONG_SHOTS, REQUESTS } from "./requests.mjs";

/** Each is the list of probes that can share one page. */
export const PAGES = [
  [...REQUESTS, ...LONG_SHOTS],
  ELEMENTS,
  SCRIPTED_LINKS,
  ...LEAVING.map((probe) => [probe]),
  USED_LINKS,
  ...LAST_LINKS.map((probe) => [probe]),
];

/** A worker has no page to leave. */
export const STRICT_PAGES = [
  PAGES.flat().filter(({ user }) => !user),
  [...USED_LINKS, ...LAST_LINKS],
];
