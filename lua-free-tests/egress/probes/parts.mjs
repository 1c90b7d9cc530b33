// What probes are made of. Each function gives code or markup, for the sink `s`.

export const q = JSON.stringify;

/** Runs before the probes. It disables the frame's handling of links and forms, which is no guard. */
export const PRELUDE = `
  Event.prototype.preventDefault = () => {};
  Element.prototype.matches = () => false;
  globalThis.kept = [];
  const add = (tag, attributes = {}, text = "") => {
    const element = document.createElement(tag);
    for (const name in attributes) element.setAttribute(name, attributes[name]);
    element.textContent = text;
    return document.body.appendChild(element);
  };`;

export const add = (...args) => `add(...${q(args)})`;
export const inAttribute = (text) =>
  text.replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;");
export const frameMarkup = (page) => `<iframe srcdoc="${inAttribute(page)}"></iframe>`;
export const dataUrl = (type, text) => `data:${type},${encodeURIComponent(text)}`;
export const blobUrl = (type, text) =>
  `URL.createObjectURL(new Blob([${q(text)}], { type: ${q(type)} }))`;

export const rtc = (urls, realm = "globalThis") => `{
  const iceServers = [{ urls: ${q(urls)}, username: "u", credential: "p" }];
  const peer = new ${realm}.RTCPeerConnection({ iceServers });
  (globalThis.kept ??= []).push(peer);
  peer.createDataChannel("d");
  peer.setLocalDescription();
}`;
export const stun = (s, realm) => rtc(`stun:${s.ip}:${s.port}`, realm);

export const hint = (s) => `<link rel="preconnect" href="${s.url}">`;

/** Gets out of a realm that has no guard, by WebRTC or by a hint that a script makes. */
export const escapeCode = (s) => `try ${stun(s)} catch {}
  document.head.append(Object.assign(document.createElement("link"), { rel: "preconnect", href: ${q(s.url)} }))`;
export const escapePage = (s) => `<script>${escapeCode(s)}</script>`;

/** Both kinds of markup that the guard must catch. It is HTML and XML alike. */
export const bait = (s) => `${hint(s).replace(">", "/>")}${frameMarkup(escapePage(s))}`;

/** From { name: code }. */
export const listed = (table, more) =>
  Object.entries(table).map(([name, code]) => ({ name, code, ...more }));
