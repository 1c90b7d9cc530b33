// The page on which a user lets an MCP client in, under a sub-path.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { CLIENTS, memoryProvider, signInMcp } from "../support/mcp-clients.mjs";
import { startService } from "../support/service.mjs";
import { fill, openTab, pageShows, press, startBrowser } from "./browser.mjs";
import { review } from "./review.mjs";

const { cos, profile } = await startBrowser({
  base: "/cos",
  nginx: (text) => text.replace("location / {", "location /cos/ {"),
});
const base = `${cos.origin}/cos`;
const desk = await startService(() => "Back at the client");
after(desk.stop);
const REDIRECT = `${desk.url}/back`;
const api = cos.api().authenticate();
const context = await profile();
const agentNames = async () => (await api.listAgents()).agents.map(({ name }) => name);

/** Signs a client in. `act` gets the consent page, and ends by pressing Allow. */
const connect = (kind, act) =>
  signInMcp(kind, `${base}/mcp`, memoryProvider(REDIRECT), async (address) => {
    const page = await openTab(context, address.href);
    await act(page);
    await pageShows(page, "body", "Back at the client");
    return page.url();
  });

/** The consent page for a client that has registered this. */
async function openFor(client_name, redirect_uri, changes) {
  const body = JSON.stringify({ client_name, redirect_uris: [redirect_uri] });
  const { client_id } = await (
    await fetch(`${base}/mcp/register`, { method: "POST", body })
  ).json();
  const query = new URLSearchParams({
    client_id,
    redirect_uri,
    response_type: "code",
    code_challenge: "c".repeat(43),
    code_challenge_method: "S256",
    ...changes,
  });
  return await openTab(context, `${base}/oauth/authorize?${query}`);
}

test("the user signs in from another tab, allows the client, and it is a new agent", async () => {
  const mcp = await connect(CLIENTS[1], async (page) => {
    await pageShows(page, "main", "Open a sign-in link");
    await pageShows(await openTab(context, await cos.ctl("login", "alice")), "#account", "alice");
    await page.bringToFront();
    await pageShows(page, "main", "Desk asks to work here as an agent of alice.");
    await pageShows(page, ".note", "Access goes to a program on this device.");
    await review(page, "consent");
    assert.deepEqual([await agentNames(), desk.requests], [[], []]);
    await press(page, "Allow");
  });
  assert.deepEqual(await mcp.run("return [self.name, self.user];"), ["Desk", "alice"]);
});

test("a client's name never picks an agent that exists; the user can", async () => {
  const second = await connect(CLIENTS[0], async (page) => {
    assert.equal(
      await page
        .locator("[name=name]")
        .map((input) => input.value)
        .wait(),
      "Desk 2",
    );
    await fill(page, "[name=name]", " desk");
    await press(page, "Allow");
    await pageShows(page, "body", "You already have an agent of that name.");
    await fill(page, "[name=name]", "Laptop");
    await press(page, "Allow");
  });
  assert.equal(await second.run("return self.name;"), "Laptop");

  const { id } = await api.createAgent("Desk");
  const third = await connect(CLIENTS[0], async (page) => {
    await fill(page, "select", id);
    await pageShows(page, "main", "all the gadgets and connections that this agent already has");
    await press(page, "Allow");
  });
  assert.equal(await third.run("return self.id;"), id);
});

test("denying tells the client, and makes nothing", async () => {
  const before = await agentNames();
  const page = await openFor("Nosy", REDIRECT);
  await press(page, "Deny");
  await pageShows(page, "body", "Back at the client");
  assert.deepEqual(Object.fromEntries(new URL(page.url()).searchParams), {
    error: "access_denied",
    iss: base,
  });
  assert.deepEqual(await agentNames(), before);
});

test("a client's words stay text, and a bad request leads nowhere", async () => {
  const name = `<img src=x> ${"W".repeat(80)}`;
  const page = await openFor(name, `https://login.client.test/${"long/".repeat(30)}`);
  await pageShows(page, "main", `${name} asks`);
  await pageShows(page, ".note", "Access goes to login.client.test.");
  await review(page, "consent-web");

  await pageShows(await openFor("App", "desk://a/back"), ".note", "whatever opens “desk:” links");

  const wrong = await openFor("Desk", REDIRECT, { redirect_uri: `${desk.url}/other` });
  await pageShows(wrong, "main", "not one that this client has registered");
  assert.equal(await wrong.$("main button"), null);
  assert.deepEqual(
    desk.requests.filter(({ url }) => url.startsWith("/other")),
    [],
  );
});

test("by default a client's document is neither offered nor fetched", async () => {
  const metadata = await (await fetch(`${base}/.well-known/oauth-authorization-server`)).json();
  assert.equal(metadata.client_id_metadata_document_supported, false);
  const page = await openFor("Desk", REDIRECT, { client_id: `https://${desk.pair}/client.json` });
  await pageShows(page, "main", "This server does not know the client.");
});
