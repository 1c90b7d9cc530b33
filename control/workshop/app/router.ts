// The address bar. Links are plain <a href={href(path)}>; a click on one that leads to another page
// of the Workshop is followed without a page load.

import { base } from "./server.ts";
import { Store, useStore } from "./store.ts";

export interface Route {
  /** Below the mount point, as in "/approvals". */
  path: string;
  query: URLSearchParams;
  /** Without its "#". */
  fragment: string;
}

const current = (): Route => ({
  path: location.pathname.slice(base.length),
  query: new URLSearchParams(location.search),
  fragment: location.hash.slice(1),
});

export const route = new Store(current());
export const useRoute = (): Route => useStore(route);

for (const type of ["popstate", "hashchange"]) {
  addEventListener(type, () => (route.value = current()));
}

/** The address of a path below the mount point. */
export const href = (path: string): string => base + path;

/** Goes to another page of the Workshop, or changes this one's query or fragment. */
export function navigate(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", location.origin + base + path);
  route.value = current();
}

/** The one of `tabs` that the address's `tab` names, or else the first; and how to choose another. */
export function useTab<Id extends string>(tabs: Record<Id, unknown>): [Id, (id: Id) => void] {
  const { path, query } = useRoute();
  const ids = Object.keys(tabs) as [Id];
  const choose = (id: Id): void =>
    navigate(id === ids[0] ? path : `${path}?tab=${id}`, { replace: true });
  return [ids.find((id) => id === query.get("tab")) ?? ids[0], choose];
}

/** Loads a path below the mount point, and takes this page out of the history. */
export function moveTo(path: string): void {
  location.replace(location.origin + base + path);
}

/** Returns the address's fragment, and takes it out of the history. */
export function takeFragment(): string {
  const fragment = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  return fragment;
}

/** `isPage` tells which paths this script can show. */
export function followLinks(isPage: (path: string) => boolean): void {
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    const modified = event.button || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!link || link.target || link.download || modified || event.altKey) return;
    if (event.defaultPrevented || link.origin !== location.origin) return;
    const path = link.pathname.slice(base.length);
    if (!link.pathname.startsWith(`${base}/`) || !isPage(path)) return;
    event.preventDefault();
    navigate(path + link.search + link.hash, { replace: link.href === location.href });
  });
}
