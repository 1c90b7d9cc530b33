// Run at build time; see rules.mk.
import { ACCOUNT_TEAMS, IDENTITY, type Kind, readsOf, WRITES } from "./documents.ts";

const endpoint = { method: "POST", url: "{api}/graphql" };

const resource = (kind: Kind) => ({
  kind,
  url: `{site}/{workspace}/${kind}/{key}/{...}`,
  reads: [{ ...endpoint, graphql: Object.values(readsOf(kind)), variables: { root: "{key}" } }],
  writes: [{ ...endpoint, graphql: Object.values(WRITES) }],
});

const manifest = {
  api: 1,
  title: "Linear",
  description: "One team's issues, or just one issue.",
  signIn: "required",
  service: { site: "https://linear.app", api: "https://api.linear.app", selfHostedApi: ["{site}"] },
  token: { header: "Authorization" },
  oauth: {
    authorizeUrl: "{site}/oauth/authorize",
    tokenUrl: "{api}/oauth/token",
    revokeUrl: "{api}/oauth/revoke",
    scopes: ["read", "write"],
    scopeSeparator: ",",
  },
  identity: { url: endpoint.url, graphql: IDENTITY, field: "data.viewer.url" },
  accountReads: [{ ...endpoint, graphql: [ACCOUNT_TEAMS] }],
  resources: [resource("team"), resource("issue")],
  actionKinds: [
    { tag: "comment", label: "Post comments" },
    { tag: "label", label: "Add and remove labels" },
  ],
  observers: "account",
};

console.log(JSON.stringify(manifest, null, 2));
