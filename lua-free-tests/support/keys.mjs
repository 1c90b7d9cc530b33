// A test's Redis as plain data, read and written without cosd. Each byte is one character.
import { once } from "node:events";
import { connect } from "node:net";

const socketOf = (redis) => redis.url.slice("unix:".length);
const encode = (words) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`;

async function ask(redis, commands) {
  const socket = connect(socketOf(redis)).setEncoding("latin1");
  let text = "";
  socket.on("data", (more) => (text += more));
  socket.write([...commands, ["QUIT"]].map(encode).join(""), "latin1");
  await once(socket, "close");
  let at = 0;
  const take = () => {
    const end = text.indexOf("\r\n", at);
    const [kind, head] = [text[at], text.slice(at + 1, end)];
    at = end + 2;
    if (kind === "-") throw new Error(head);
    if (kind === "*") return Array.from({ length: Number(head) }, take);
    if (kind !== "$" || head === "-1") return head;
    at += Number(head) + 2;
    return text.slice(end + 2, at - 2);
  };
  return commands.map(take);
}

const pairs = (list) => list.flatMap((item, i) => (i % 2 ? [] : [[item, list[i + 1]]]));
const TYPES = {
  string: [["GET"], (value) => ["SET", value]],
  list: [["LRANGE", "0", "-1"], (items) => ["RPUSH", ...items]],
  set: [["SMEMBERS"], (items) => ["SADD", ...items.sort()]],
  hash: [["HGETALL"], (items) => ["HSET", ...pairs(items).sort().flat()]],
  zset: [
    ["ZRANGE", "0", "-1", "WITHSCORES"],
    (items) => ["ZADD", ...pairs(items).flatMap((pair) => pair.reverse())],
  ],
};

/** Resolves to the commands that would make the keys again, but for those about running nodes. */
export async function readKeys(redis) {
  const [all] = await ask(redis, [["KEYS", "*"]]);
  const keys = all.filter((key) => !/^cos:(node|census|recalls)/.test(key)).sort();
  const types = await ask(
    redis,
    keys.map((key) => ["TYPE", key]),
  );
  const withKey = ([command, ...rest], i) => [command, keys[i], ...rest];
  const values = await ask(
    redis,
    types.map((type, i) => withKey(TYPES[type][0], i)),
  );
  return values.map((value, i) => withKey(TYPES[types[i]][1](value), i));
}

export const writeKeys = ask;
