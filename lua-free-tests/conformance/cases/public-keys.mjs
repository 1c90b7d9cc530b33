import { generateKeyPairSync } from "node:crypto";
import { attempt, bytes, each, hex, inside, product, utf8 } from "../inside.mjs";

function makePair(type, options) {
  const { publicKey, privateKey } = generateKeyPairSync(type, options);
  const der = (key, type) => key.export({ type, format: "der" }).toString("hex");
  const jwk = publicKey.export({ format: "jwk" });
  const point = [jwk.x, jwk.y].map((part = "") => Buffer.from(part, "base64url").toString("hex"));
  return {
    raw: (jwk.y ? "04" : "") + point.join(""),
    spki: der(publicKey, "spki"),
    pkcs8: der(privateKey, "pkcs8"),
    public: jwk,
    private: privateKey.export({ format: "jwk" }),
  };
}

const KEYS = {
  RSA: makePair("rsa", { modulusLength: 1024 }),
  "RSA other": makePair("rsa", { modulusLength: 1024 }),
  "RSA 17": makePair("rsa", { modulusLength: 1032, publicExponent: 17 }),
  "RSA 5": makePair("rsa", { modulusLength: 512, publicExponent: 5 }),
  "RSA odd": makePair("rsa", { modulusLength: 1026 }),
  "P-256": makePair("ec", { namedCurve: "P-256" }),
  "P-256 other": makePair("ec", { namedCurve: "P-256" }),
  "P-384": makePair("ec", { namedCurve: "P-384" }),
  "P-521": makePair("ec", { namedCurve: "P-521" }),
  Ed25519: makePair("ed25519"),
  X25519: makePair("x25519"),
  "X25519 other": makePair("x25519"),
};

/** Each algorithm's usual key, and the usages of its public and its private half. */
const ALGORITHMS = {
  "RSASSA-PKCS1-v1_5": ["RSA", ["verify"], ["sign"]],
  "RSA-PSS": ["RSA", ["verify"], ["sign"]],
  "RSA-OAEP": ["RSA", ["encrypt", "wrapKey"], ["decrypt", "unwrapKey"]],
  ECDSA: ["P-256", ["verify"], ["sign"]],
  ECDH: ["P-256", [], ["deriveKey", "deriveBits"]],
  Ed25519: ["Ed25519", ["verify"], ["sign"]],
  X25519: ["X25519", [], ["deriveKey", "deriveBits"]],
};
const NAMES = Object.keys(ALGORITHMS);
const FORMS = ["raw", "spki", "pkcs8", "public", "private"];

/** Imports one form of a key. `change` alters its bytes or JWK, and `more` its algorithm. */
function load(name, form, options = {}) {
  const [usual, ...halves] = ALGORITHMS[name];
  const { key = usual, change = (data) => data, extractable = true, more } = options;
  const data = KEYS[key][form];
  const isJwk = typeof data === "object";
  return crypto.subtle.importKey(
    isJwk ? "jwk" : form,
    change(isJwk ? data : Uint8Array.fromHex(data)),
    {
      name,
      hash: "SHA-256",
      namedCurve: key.startsWith("P-") ? key.slice(0, 5) : "P-256",
      ...more,
    },
    extractable,
    options.usages ?? halves[Number(form === "pkcs8" || form === "private")],
  );
}

async function exported(format, key) {
  const data = await crypto.subtle.exportKey(format, key);
  return format === "jwk" ? JSON.stringify(data) : hex(data);
}

const shown = (key) => JSON.stringify(key);
const shared = { KEYS, ALGORITHMS, NAMES, FORMS, load, exported, shown };
const probes = (functions) => inside(functions, shared);

export const cases = {
  "web/subtle-pair-formats": probes({
    roundTrip: () =>
      each(product(NAMES, FORMS), async ([name, form]) => {
        const key = await load(name, form);
        return [shown(key), await each(["raw", "spki", "pkcs8", "jwk"], (f) => exported(f, key))];
      }),
    sizes: () =>
      each(product(Object.keys(KEYS), ["spki", "private"]), async ([key, form]) => {
        const name = { R: "RSA-PSS", P: "ECDSA" }[key[0]] ?? key.split(" ")[0];
        const loaded = await load(name, form, { key });
        return [shown(loaded), await exported("jwk", loaded)];
      }),
    hashes: () =>
      each(
        product(NAMES.slice(0, 3), ["SHA-1", "sha-512", "SHA-2", undefined]),
        async ([n, hash]) => exported("jwk", await load(n, "spki", { more: { hash } })),
      ),
    infinity: () => attempt(() => load("ECDH", "raw", { change: () => bytes(0) }).then(shown)),
    compressed: async () => {
      const change = (point) => bytes(2 + (point.at(-1) & 1), ...point.subarray(1, 33));
      const key = await load("ECDSA", "raw", { change });
      return each(["raw", "spki", "jwk"], (format) => exported(format, key));
    },
    oldName: () =>
      each(["raw", "public", "private"], async (form) => {
        const more = { name: "NODE-ED25519", namedCurve: "NODE-ED25519" };
        const key = await load("Ed25519", form, { more });
        return [shown(key), await exported("jwk", key)];
      }),
    unclonable: async () => {
      const key = await load("ECDSA", "pkcs8");
      return attempt(() => typeof structuredClone(key));
    },
    unextractable: () =>
      each(product(NAMES, ["spki", "pkcs8"]), async ([name, form]) =>
        exported(form, await load(name, form, { extractable: false })),
      ),
  }),

  "web/subtle-pair-refusals": probes({
    usages: () =>
      each(
        product(NAMES, FORMS, [[], ["sign"], ["verify"], ["encrypt"], ["deriveBits"], ["fly"]]),
        async ([name, form, usages]) => (await load(name, form, { usages })).usages,
      ),
    damaged: () => {
      const changes = {
        empty: () => bytes(),
        short: (data) => data.slice(0, -1),
        long: (data) => bytes(...data, 0),
        text: (data) => hex(data),
      };
      return each(
        product(NAMES, FORMS.slice(0, 3), Object.keys(changes)),
        async ([name, form, how]) => (await load(name, form, { change: changes[how] })).type,
      );
    },
    offCurve: () =>
      each(FORMS.slice(0, 3), async (form) => {
        const change = (data) => data.with(-1, data.at(-1) ^ 1);
        return (await load("ECDH", form, { change })).type;
      }),
    otherKind: () =>
      each(
        product(NAMES, ["RSA", "P-384", "Ed25519", "X25519"], FORMS.slice(1)).filter(
          // workerd takes any key in DER for one on Curve25519.
          ([name, , form]) => !name.endsWith("25519") || !FORMS.slice(1, 3).includes(form),
        ),
        async ([name, key, form]) =>
          (await load(name, form, { key, more: { namedCurve: "P-256" } })).type,
      ),
    curves: () =>
      each(["p-256", "P-224", undefined], async (namedCurve) =>
        shown(await load("ECDSA", "spki", { more: { namedCurve } })),
      ),
    jwkClaims: () =>
      each(
        product(
          NAMES,
          ["public", "private"],
          [
            ...["RS256", "RS384", "PS256", "ES256", "ES384", "EdDSA", "no"].map((alg) => ({ alg })),
            ...["sig", "enc"].map((use) => ({ use })),
            ...[[], ["sign"], ["verify", "verify"], "sign"].map((key_ops) => ({ key_ops })),
            { ext: false },
            { kty: "oct" },
            { crv: "P-384" },
            { oth: [] },
          ],
        ),
        async ([name, form, fields]) =>
          (await load(name, form, { change: (jwk) => ({ ...jwk, ...fields }) })).type,
      ),
    jwkNumbers: () =>
      each(
        [
          ...product(["RSA-PSS"], ["kty", "n", "e", "d", "p", "dq", "qi"], ["absent"]),
          ...product(["RSA-PSS"], ["n", "e"], ["empty", "zero"]),
          ...product(
            ["ECDH", "X25519"],
            ["crv", "x", "y", "d"],
            ["absent", "other", "empty", "zero"],
          ),
        ],
        async ([name, field, how]) => {
          const other = KEYS[`${ALGORITHMS[name][0]} other`].private[field];
          const change = (jwk) => ({ ...jwk, [field]: { other, empty: "", zero: "AA" }[how] });
          return exported("jwk", await load(name, "private", { change }));
        },
      ),
    noPrimes: async () => {
      const change = ({ kty, n, e, d }) => ({ kty, n, e, d });
      const key = await load(NAMES[0], "private", { change });
      return attempt(async () => hex(await crypto.subtle.sign(NAMES[0], key, bytes(1))));
    },
  }),

  "web/subtle-pair-generation": probes({
    usages: () =>
      each(
        product(NAMES, ["both", "public", "private", "none", "wrong"]),
        async ([name, which]) => {
          const [, open, closed] = ALGORITHMS[name];
          const usages = { both: [...closed, ...open], public: open, private: closed, none: [] };
          const how = { name, hash: "SHA-1", namedCurve: "P-384", modulusLength: 512 };
          how.publicExponent = bytes(1, 0, 1);
          return shown(await crypto.subtle.generateKey(how, false, usages[which] ?? ["fly"]));
        },
      ),
    rsa: () =>
      each(
        [
          ...product([0, 128, 520, 640, 32768, -1, undefined], [[1, 0, 1]]),
          ...product([512], [[3], [0, 0, 3], [17], [4], [1], [], [1, 0, 0, 0, 3]]),
        ],
        async ([modulusLength, exponent]) => {
          const how = { name: "RSA-PSS", hash: "SHA-1", modulusLength };
          how.publicExponent = bytes(...exponent);
          const { publicKey } = await crypto.subtle.generateKey(how, true, ["sign"]);
          const { n, e } = await crypto.subtle.exportKey("jwk", publicKey);
          return [publicKey.algorithm.modulusLength, n.length, e];
        },
      ),
  }),

  "web/subtle-pair-uses": probes({
    signatures: () =>
      each(
        [
          ...product([NAMES[0], "Ed25519"], [{}, { hash: "SHA-1" }]),
          ...product(
            ["RSA-PSS"],
            [0, 32, 94, 95, -1, undefined].map((saltLength) => ({ saltLength })),
          ),
          ...product(
            ["ECDSA"],
            ["SHA-1", "SHA-512", "SHA-2", undefined].map((hash) => ({ hash })),
            ["P-256", "P-521"],
          ),
        ],
        async ([name, more, key]) => {
          const [how, text] = [{ name, ...more }, utf8("text")];
          const signer = await load(name, "pkcs8", { key });
          const checker = await load(name, "public", { key });
          const signature = new Uint8Array(await crypto.subtle.sign(how, signer, text));
          const check = (given, data = text, by = checker, as = how) =>
            attempt(() => crypto.subtle.verify(as, by, given, data));
          return [
            name === "ECDSA" || more.saltLength ? signature.length : hex(signature),
            await check(signature),
            await check(signature, bytes()),
            await check(signature.with(3, signature[3] ^ 1)),
            await check(signature.map(() => 0)),
            await check(signature.slice(1)),
            await check(bytes(...signature, 0)),
            await check(bytes(...[...signature].toSpliced(signature.length / 2, 0, 0))),
            await check(bytes()),
            await check(signature, text, signer),
            await check(signature, text, checker, { ...how, saltLength: 1 }),
            await attempt(() => crypto.subtle.sign(how, checker, text)),
          ];
        },
      ),
    oaep: () =>
      each(
        product(["SHA-1", "SHA-256", "SHA-512"], [0, 62, 63], [undefined, "", "label"]),
        async ([hash, size, text]) => {
          const how = { name: "RSA-OAEP", label: text === undefined ? text : utf8(text) };
          const half = (form) => load(how.name, form, { more: { hash } });
          const sealed = await crypto.subtle.encrypt(how, await half("spki"), new Uint8Array(size));
          const open = (as, data) =>
            attempt(async () => hex(await crypto.subtle.decrypt(as, await half("pkcs8"), data)));
          return [
            await open(how, sealed),
            await open("RSA-OAEP", sealed),
            await open(how, sealed.slice(1)),
            await open(how, bytes()),
          ];
        },
      ),
    withoutLeadingZero: () =>
      each(["RSA-PSS", "RSA-OAEP"], async (name) => {
        const [{ subtle }, how] = [crypto, { name, saltLength: 8 }];
        const [open, closed] = [await load(name, "spki"), await load(name, "pkcs8")];
        const signs = name === "RSA-PSS";
        const make = () =>
          signs ? subtle.sign(how, closed, bytes(1)) : subtle.encrypt(how, open, bytes(1));
        let made;
        do made = new Uint8Array(await make());
        while (made[0]);
        if (signs) return subtle.verify(how, open, made.slice(1), bytes(1));
        return hex(await subtle.decrypt(how, closed, made.slice(1)));
      }),
    bits: () =>
      each(
        product(["ECDH", "X25519"], [undefined, null, 0, 1, 13, 128, 256, 257, -8]),
        async ([name, length]) => {
          const peer = await load(name, "raw", { key: `${ALGORITHMS[name][0]} other` });
          const own = await load(name, "pkcs8");
          return hex(await crypto.subtle.deriveBits({ name, public: peer }, own, length));
        },
      ),
    peers: () => {
      const peers = {
        none: () => undefined,
        private: (name) => load(name, "pkcs8"),
        otherCurve: () => load("ECDH", "spki", { key: "P-384" }),
        signing: (name) => load(name === "ECDH" ? "ECDSA" : "Ed25519", "spki"),
        smallOrder: () => load("X25519", "raw", { change: () => new Uint8Array(32) }),
      };
      return each(product(["ECDH", "X25519"], Object.keys(peers)), async ([name, peer]) => {
        const how = { name, public: await peers[peer](name) };
        return hex(await crypto.subtle.deriveBits(how, await load(name, "pkcs8"), 128));
      });
    },
    derivedKeys: () =>
      each(
        product(
          ["P-256", "P-521", "X25519"],
          [
            [{ name: "AES-KW", length: 192 }, "wrapKey"],
            [{ name: "HMAC", hash: "SHA-256" }, "sign"],
            [{ name: "HKDF" }, "deriveBits"],
            [{ name: "Ed25519" }, "sign"],
          ],
        ),
        async ([key, [derived, usage]]) => {
          const { subtle } = crypto;
          const name = key === "X25519" ? key : "ECDH";
          const how = { name, public: await load(name, "spki", { key }) };
          const own = await load(name, "private", { key });
          const made = await subtle.deriveKey(how, own, derived, usage !== "deriveBits", [usage]);
          if (made.extractable) return exported("jwk", made);
          const stretch = { ...derived, hash: "SHA-1", salt: bytes(), info: bytes() };
          return hex(await subtle.deriveBits(stretch, made, 64));
        },
      ),
    keyWrap: () =>
      each(product([16, 24, 32], [8, 16, 20, 64]), async ([wrapperSize, size]) => {
        const { subtle } = crypto;
        const [mac, usages] = [{ name: "HMAC", hash: "SHA-1" }, ["wrapKey", "unwrapKey"]];
        const secret = new Uint8Array(wrapperSize).fill(1);
        const wrapper = await subtle.importKey("raw", secret, "AES-KW", true, usages);
        const key = await subtle.importKey("raw", new Uint8Array(size), mac, true, ["sign"]);
        const wrapped = new Uint8Array(await subtle.wrapKey("raw", key, wrapper, "AES-KW"));
        const open = (data) =>
          attempt(async () =>
            exported(
              "raw",
              await subtle.unwrapKey("raw", data, wrapper, "AES-KW", mac, true, ["sign"]),
            ),
          );
        return [
          await exported("jwk", wrapper),
          hex(wrapped),
          await open(wrapped),
          await open(wrapped.with(0, wrapped[0] ^ 1)),
          await open(wrapped.slice(0, 16)),
          await open(bytes()),
          await attempt(() => subtle.encrypt("AES-KW", wrapper, secret)),
        ];
      }),
    wrappedPairs: () =>
      each(product(["pkcs8", "jwk"], ["RSA-OAEP", "AES-GCM", "AES-KW"]), async ([format, name]) => {
        const { subtle } = crypto;
        const how = { name, iv: new Uint8Array(12) };
        const half = (form) =>
          name === "RSA-OAEP"
            ? load(name, form)
            : subtle.importKey("raw", new Uint8Array(16), name, false, ["wrapKey", "unwrapKey"]);
        const key = await load("Ed25519", "pkcs8");
        const wrapped = await subtle.wrapKey(format, key, await half("spki"), how);
        const opener = await half("pkcs8");
        const again = await subtle.unwrapKey(format, wrapped, opener, how, "Ed25519", true, [
          "sign",
        ]);
        return exported("jwk", again);
      }),
  }),
};
