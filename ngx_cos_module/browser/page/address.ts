// A page's folder, and the marker in it: FOLDER/_cos-TICKET/. ngx_http_cos_sandbox_marker.c is the
// other side of this.

const MARKER = /\/_cos-(?:[\da-f]{32})?\//i;
const DOTS = /[/\\]\.\.(?:[/\\;]|$)/;

/** Byte by byte, as nginx does, so that it cannot fail. */
const decode = (path: string): string =>
  path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

export function unmarked(address: URL | string): URL {
  const url = new URL(address);
  if (url.origin === new URL(document.baseURI).origin) {
    url.pathname = url.pathname.replace(MARKER, "/");
  }
  return url;
}

/** What follows `folder` in the path, if the address is in that folder however a server reads it. */
export function pathBelow(folder: string, url: URL): string | undefined {
  const path = decode(url.pathname);
  if (!folder || url.protocol !== location.protocol || url.host !== location.host) return undefined;
  if (url.username || url.password || DOTS.test(path) || MARKER.test(path)) return undefined;
  const segments = url.pathname.split("/");
  const rest = segments.splice(folder.split("/").length - 1);
  const inside = rest.length > 0 && decode(`${segments.join("/")}/`) === decode(folder);
  return inside ? rest.join("/") : undefined;
}

/** This document's address, below the marker if it has a folder. */
export function markedAddress(folder: string, ticket: string): string {
  const { href, origin, search, hash } = location;
  const rest = pathBelow(folder, new URL(href));
  return rest === undefined ? href : `${origin}${folder}_cos-${ticket}/${rest}${search}${hash}`;
}
