// Well-formed inputs for each target to start from.
import { archiveOf } from "../support/archive.mjs";
import { fields, frame, items, u16, u32 } from "../support/frames.mjs";
import { FIXTURES } from "../support/values.mjs";

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

function clientFrame(first, text) {
  const payload = Buffer.from(text);
  const size = payload.length < 126 ? [0x80 | payload.length] : [0xfe, ...u16(payload.length)];
  return join([first, ...size, 0, 0, 0, 0], payload);
}

const VALUES = [
  '{"a":[[1,-2.5e3,0.25,"\\u00e9\\ud83d\\ude00",true,null,["undefined"],["nan"],["-inf"]]]}',
  '[[["date",1000],["bigint","-12"],["bytes","AQIDBA","Uint16Array"],["url","https://a.test/"]]]',
  '["error","TypeError","m","at x",{"cause":["error","AggregateError","n",null,{"errors":[[1]]}]}]',
  '["request","https://a.test/",{"method":"POST","headers":[["a","b"]],"body":["bytes","AQ"]}]',
  '["response","text",{"status":201,"statusText":"Made","headers":[["a","b"]]}]',
  '["headers",[["a","b"]]]',
  '["map",[["a",["set",[[1,[[]]]]]]]]',
  '["error","Error","m",null,{"a":["set",[[]]],"b":["error","Error","n",null,{"c":["map",[[]]]}]}]',
];
const call = (method, args = "", on = 0) => `["push",["pipeline",${on},["${method}"],[${args}]]]`;
const CONVERSATIONS = [
  ...VALUES.map((value) => [call("echo", value), '["pull",1]', '["release",1,1]']),
  [call("make"), call("echo", '["pipeline",1]', 1), '["pull",2]', '["release",1,1]'],
  [call("call", '["export",-1]'), '["pull",1]', '["resolve",1,["import",0]]', '["release",-1,1]'],
  [call("echo", '["promise",-1]'), '["pull",1]', '["reject",-1,["error","Error","m"]]'],
  [
    call("echo", "1,2"),
    '["push",["remap",1,[],[["import",0]],[["pipeline",-1,["echo"],[["pipeline",0]]],["pipeline",1,[0]]]]]',
    '["pull",2]',
  ],
  ['["pipe"]', '["stream",["pipeline",0,["echo"],[1]]]', '["abort",["error","Error","m"]]'],
];

const hello = frame("HELLO", 0, fields({ min: 1, max: 1 }));
const open = (channel, more) => frame("OPEN", channel, fields({ path: "/api", ...more }));
const messages = (channel, prefix = "") =>
  join(...CONVERSATIONS[0].map((text) => frame("MESSAGE", channel, prefix, text)));
const resuming = (protocol) => ({ upgrade: "", "header:sec-websocket-protocol": protocol });
const LINKS = [
  join(hello, open(1, { upgrade: "" }), messages(1), frame("CREDIT", 1, u32(9)), frame("PING")),
  join(hello, open(1, { body: "" }), frame("PART", 1, call("make")), frame("MESSAGE", 1, "\n")),
  join(hello, open(2, { path: "/login", body: "" }), frame("MESSAGE", 2, "secret")),
  join(
    hello,
    open(1, resuming("cos-resume.v1")),
    messages(1, "m"),
    ...["?", "a0", "p["].map((text) => frame("MESSAGE", 1, text)),
    open(2, resuming("cos-resume.v1, cos-session.0123456789abcdef0123456789abcdef.1.0")),
    frame("CLOSE", 1, u16(4408), "bye"),
  ),
];

const OWN = 2 ** 30;
const write = (field, value) => frame("WRITE", 0, items(field, value), u32(0));
const github = { type: "gatekeeper", gatekeeperName: "github", typeUrlPattern: "https://a/:b" };
const keySet = (key) => JSON.stringify({ keys: [{ kid: "k", use: "sig", ...key }] });
const tokenOf = (alg, size) =>
  `{"alg":"${alg}","kid":"k"}\n{"iss":"issuer","aud":["audience"],"exp":2e3,"nbf":1}\n${"s".repeat(size)}`;
const P256 = {
  x: "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY",
  y: "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU",
};

export const SEEDS = {
  actor_frames: [
    join([0], write("ka", "v"), write("a", "12345678"), frame("COMMIT"), messages(1)),
    join([0], frame("CLEAR"), frame("ALARM"), frame("COMMIT"), frame("GET", 0, items("ka", "p1"))),
    join([0], frame("LOG", 0, items("log", "x")), frame("LIST", 0, items("k", ""), u32(9), u32(0))),
    join([0], frame("OPEN", OWN, fields({ name: "BOUND" })), messages(OWN), messages(1)),
    join([0], frame("PART", 1, "["), frame("CREDIT", 1, u32(1)), frame("CLOSE", 1, u16(1000))),
    join([1], frame("FATAL", 0, "last words")),
  ],
  actor_values: VALUES,
  archive: [
    archiveOf({ files: { "client.js": "1" } }),
    archiveOf({
      files: { "server.js": "é" },
      metadata: JSON.stringify({ title: "t", bindings: { A: github, B: { type: "aiModel" } } }),
    }),
  ],
  capnweb: CONVERSATIONS.map((lines) => lines.join("\n")),
  jwt: [
    `${keySet({ kty: "EC", crv: "P-256", ...P256 })}\n${tokenOf("ES256", 64)}`,
    `${keySet({ kty: "RSA", e: "AQAB", n: `${"_".repeat(341)}w` })}\n${tokenOf("RS256", 256)}`,
  ],
  link: LINKS,
  mcp: [
    `2026-07-28\ntools/call\n=?base64?w6k=?=\n${JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: {
        name: "é",
        _meta: {
          "io.modelcontextprotocol/protocolVersion": "2026-07-28",
          "io.modelcontextprotocol/clientCapabilities": {},
        },
      },
    })}`,
    ...[
      '[{"jsonrpc":"2.0","id":"a","method":"initialize"},{"jsonrpc":"2.0","result":{}}]',
      '{"client_name":" é","redirect_uris":["https://a.test/?a","desk:/back","http://[::1]:1"]}',
      "grant_type=refresh_token&state=a+%C3%A9&empty=&state",
      "http://localhost:4000/back?a",
      "mcp.RGVzaw.0123456789abcdef0123456789abcdef",
    ].map((body) => `\n\n\n${body}`),
  ],
  module_frames: LINKS,
  stored_values: FIXTURES.map(([, bytes]) => bytes),
  url: ["https://A.test:443/a/%2e.b/{}?q=%20é#f", "http://[::1]:80/", "http://10.0.0.1:8080/a%2Fb"],
  websocket: [
    join(clientFrame(0x01, "é"), clientFrame(0x89, "ping"), clientFrame(0x80, "😀".repeat(40))),
    join(clientFrame(0x81, "a"), clientFrame(0x8a, ""), clientFrame(0x88, join(u16(1000), "bye"))),
  ],
};
