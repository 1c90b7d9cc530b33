import { attempt, bytes, each, hex, inside, product, streamOf, utf8 } from "../inside.mjs";

export const cases = {
  "web/random": inside({
    refusals: () => {
      const views = [
        new Float32Array(1),
        new DataView(new ArrayBuffer(1)),
        new Uint8Array(65537),
        [],
        new BigInt64Array(8192),
      ];
      return each([...views.keys()], (at) => crypto.getRandomValues(views[at]) === views[at]);
    },
    onlyTheView: () => {
      const all = new Uint8Array(48);
      crypto.getRandomValues(all.subarray(16, 32));
      return [0, 16, 32].map((at) => all.subarray(at, at + 16).some(Boolean));
    },
    uuids: () => {
      const ids = Array.from({ length: 200 }, () => crypto.randomUUID());
      return [
        new Set(ids).size,
        ids.every((id) => /^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/.test(id)),
      ];
    },
  }),

  "web/subtle-digests": inside({
    digest: () =>
      each(
        product(["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512", "MD5", "SHA-2"], ["", "é"]),
        async ([hash, text]) => hex(await crypto.subtle.digest(hash, utf8(text))),
      ),
    notBytes: () => attempt(() => crypto.subtle.digest("SHA-1", "a")),
    stream: async () => {
      const sink = new crypto.DigestStream("SHA-256");
      await streamOf(utf8("a"), "bé").pipeTo(sink);
      return [hex(await sink.digest), sink.bytesWritten];
    },
    hmac: () =>
      each(
        product(["SHA-1", "SHA-256", "SHA-512"], [0, 1, 200], ["", "text"]),
        async ([hash, size, text]) => {
          const { subtle } = crypto;
          const key = await subtle.importKey(
            "raw",
            new Uint8Array(size).fill(7),
            { name: "HMAC", hash },
            false,
            ["verify", "sign"],
          );
          const mac = await subtle.sign("HMAC", key, utf8(text));
          const checks = [mac, mac.slice(1), new Uint8Array(mac.byteLength)].map((given) =>
            subtle.verify("hmac", key, given, utf8(text)),
          );
          return [hex(mac), await Promise.all(checks), JSON.stringify(key)];
        },
      ),
    equal: () =>
      each([[1, 2], [1, 3], [1]], (row) =>
        crypto.subtle.timingSafeEqual(bytes(1, 2), bytes(...row)),
      ),
  }),

  "web/subtle-ciphers": inside({
    aes: () =>
      each(
        product(
          [16, 32],
          [0, 40],
          [
            ["GCM", 12],
            ["GCM", 60, { tagLength: 96, additionalData: "x" }],
            ["GCM", 0],
            ["GCM", 12, { tagLength: 8 }],
            ["CBC", 16],
            ["CBC", 12],
            ["CTR", 16, { length: 64 }],
            ["CTR", 16, { length: 2 }],
            ["CTR", 16, { length: 128 }],
            ["CTR", 16, { length: 1 }],
            ["CTR", 16, { length: 0 }],
          ],
        ),
        async ([keySize, size, [mode, ivSize, more]]) => {
          const iv = new Uint8Array(ivSize).fill(255);
          const how = { name: `AES-${mode}`, iv, counter: iv, ...more };
          how.additionalData &&= utf8(how.additionalData);
          const key = await crypto.subtle.importKey(
            "raw",
            new Uint8Array(keySize).fill(1),
            how.name,
            false,
            ["encrypt", "decrypt"],
          );
          const sealed = new Uint8Array(
            await crypto.subtle.encrypt(how, key, new Uint8Array(size).fill(2)),
          );
          const open = (data) =>
            attempt(async () => hex(await crypto.subtle.decrypt(how, key, data)));
          return [
            hex(sealed),
            await open(sealed),
            await open(sealed.map((byte) => byte ^ 1)),
            await open(sealed.slice(0, 3)),
          ];
        },
      ),
    derive: () =>
      each(
        product(
          [["PBKDF2", 1000], ["PBKDF2", 0], ["HKDF"]],
          ["", "secret"],
          ["", "salt"],
          [256, 1024, 7, null, 70_000 * 8],
        ).filter(([[name], , , bits]) => name === "HKDF" || !(bits > 1024)),
        async ([[name, iterations], secret, salt, bits]) => {
          const key = await crypto.subtle.importKey("raw", utf8(secret), name, false, [
            "deriveBits",
          ]);
          const how = { name, hash: "SHA-256", iterations, salt: utf8(salt), info: utf8(salt) };
          return hex(await crypto.subtle.deriveBits(how, key, bits));
        },
      ),
    deriveKey: () =>
      each(
        [
          { name: "AES-GCM", length: 192 },
          { name: "HMAC", hash: "SHA-384" },
        ],
        async (derived) => {
          const { subtle } = crypto;
          const base = await subtle.importKey("raw", utf8("secret"), "PBKDF2", false, [
            "deriveKey",
          ]);
          const how = { name: "PBKDF2", hash: "SHA-1", iterations: 2, salt: bytes(1) };
          const key = await subtle.deriveKey(how, base, derived, true, [
            derived.hash ? "sign" : "encrypt",
          ]);
          return [JSON.stringify(key), JSON.stringify(await subtle.exportKey("jwk", key))];
        },
      ),
    wrap: () =>
      each(["raw", "jwk"], async (format) => {
        const { subtle } = crypto;
        const how = { name: "AES-GCM", length: 256, iv: new Uint8Array(12) };
        const wrapper = await subtle.generateKey(how, false, ["wrapKey", "unwrapKey"]);
        const key = await subtle.importKey("raw", new Uint8Array(16).fill(251), "AES-CBC", true, [
          "encrypt",
        ]);
        const wrapped = await subtle.wrapKey(format, key, wrapper, how);
        const again = await subtle.unwrapKey(format, wrapped, wrapper, how, "AES-CBC", true, [
          "encrypt",
        ]);
        return hex(await subtle.exportKey("raw", again));
      }),
    jwk: () =>
      each(
        [
          {},
          { alg: "A128GCM", use: "enc", key_ops: ["encrypt"], ext: true },
          { kty: "RSA" },
          { k: "AA" },
          { alg: "A256GCM" },
          { use: "sig" },
          { key_ops: ["decrypt"] },
          { ext: false },
        ],
        async (fields) => {
          const jwk = { kty: "oct", k: "-_v7-_v7-_v7-_v7-_v7-w", ...fields };
          const key = await crypto.subtle.importKey("jwk", jwk, "AES-GCM", true, ["encrypt"]);
          return hex(await crypto.subtle.exportKey("raw", key));
        },
      ),
    misuse: async () => {
      const { subtle } = crypto;
      const how = { name: "AES-GCM", length: 128, iv: new Uint8Array(12) };
      const key = await subtle.generateKey(how, false, ["encrypt"]);
      const misuses = {
        export: () => subtle.exportKey("raw", key),
        usage: () => subtle.decrypt(how, key, new Uint8Array(16)),
        algorithm: () => subtle.encrypt({ ...how, name: "AES-CBC" }, key, bytes()),
        notAKey: () => subtle.encrypt(how, { ...key }, bytes()),
        badUsage: () => subtle.generateKey(how, false, ["sign"]),
        noUsage: () => subtle.generateKey(how, false, []),
        length: () => subtle.generateKey({ ...how, length: 100 }, false, ["encrypt"]),
        keySize: () => subtle.importKey("raw", bytes(1), how, false, ["encrypt"]),
        format: () => subtle.importKey("spki", new Uint8Array(16), how, false, ["encrypt"]),
        extractable: () => subtle.importKey("raw", bytes(1), "PBKDF2", true, ["deriveBits"]),
        unknown: () => subtle.generateKey("ROT13", false, ["encrypt"]),
      };
      return each(Object.keys(misuses), async (name) => typeof (await misuses[name]()));
    },
  }),
};
