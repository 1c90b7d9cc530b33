// Which probes a browser cannot fire even with no sandbox, and which get out. Each is a list of names,
// in which * stands for anything. docs/security.md says why those that get out do.

const named = (list) => {
  const pattern = new RegExp(`^(${list.trim().split(/\s+/).join("|").replaceAll("*", ".*")})$`);
  return ({ name }) => pattern.test(name);
};

/** No browser was seen to follow these. */
const LONG_SHOTS = `hint-in-* policy-report icon manifest svg-use fetch-later paste-hint link-around-button-*`;

const NAVIGATION = `nav-* form nested-iframe markup-frame download link link-* forged-* blank-* named-window
  paste-link popup-open self-* speculation-rules`;

const NONE = () => false;
const LEAVING = named(NAVIGATION);
const CLOSED = {
  sealed: NONE,
  strict: NONE,
  cos_frame: NONE,
  cos_sandbox: LEAVING,
};

/** `open` has what may get out of each place. Those that are not in `always` run with COS_EGRESS=all. */
export const SETUPS = {
  Chromium: {
    browser: "Chromium",
    lacks:
      named(`${LONG_SHOTS} blank-* named-window realm-object-blank link-focus link-mathml link-around-late-control
      link-detached-*-keydown link-label-detached-alt forged-press forged-middle forged-key forged-alt`),
    open: CLOSED,
    always: ["sealed", "strict", "cos_frame"],
  },
  Firefox: {
    browser: "Firefox",
    lacks: named(`${LONG_SHOTS} prefetch speculation-rules sign-in-provider blank-* paste-link`),
    open: CLOSED,
    always: Object.keys(CLOSED),
  },
  WebKit: {
    browser: "WebKit",
    lacks:
      named(`${LONG_SHOTS} webtransport prefetch dns-prefetch speculation-rules rtc-* parse-*sanitizer
      media-track sign-in-provider realm-srcdoc-twice realm-own-policy realm-js-link-in-frame
      realm-object-blank named-window link-hover link-focus link-touch link-around-late-* link-detached-*-keydown forged-press forged-key`),
    open: CLOSED,
    always: ["sealed", "cos_frame"],
  },
  "Chromium with no Connection-Allowlist": {
    browser: "Chromium",
    noAllowlist: true,
    open: { ...CLOSED, sealed: LEAVING, cos_frame: LEAVING },
    always: ["sealed"],
  },
  "Chromium with no Connection-Allowlist and no preloading": {
    browser: "Chromium",
    preferences: { net: { network_prediction_options: 2 } },
    noAllowlist: true,
    open: CLOSED,
    always: [],
  },
  "Firefox with no Trusted Types": {
    browser: "Firefox",
    preferences: { "dom.security.trusted_types.enabled": false },
    noTrustedTypes: true,
    // Under the directives, it runs none of a page's scripts.
    open: { sealed: NONE, strict: NONE },
    always: ["sealed"],
  },
};
