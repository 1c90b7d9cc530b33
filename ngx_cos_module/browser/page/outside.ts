// Opens a link that the user has agreed to. A wrapper that holds a page can connect only to its own
// origin, and so it opens one that holds none, and tells it where to go.

export function openOutside(url: URL): void {
  const tab = open(`${location.origin}${location.pathname}?cos-link=out`, "_blank");
  addEventListener("message", function answer({ source }) {
    if (!tab || source !== tab) return;
    removeEventListener("message", answer);
    tab.postMessage(url.href, "*");
  });
}

/** Whoever opened this tab could send it anywhere without us, so this is no open redirect. */
export function goWhereTold(opener: Window, onStay: () => void): void {
  addEventListener("message", ({ source, data }) => {
    if (source !== opener || !/^(https?|mailto):/.test(data)) return;
    if (/^mailto:/.test(data)) onStay();
    location.replace(data);
  });
  opener.postMessage(null, "*");
}
