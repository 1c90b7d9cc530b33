// A gadget's public-key cryptography against Node's, in both directions.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { after, test } from "node:test";
import { buildSync } from "esbuild";
import * as jose from "jose";
import { root, startCos } from "../support/cos.mjs";
import { serverOf } from "../support/gadgets.mjs";

const cos = await startCos();
after(() => cos.stop());

const [bundle] = buildSync({
  stdin: { contents: 'export * from "jose";', resolveDir: root },
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;

// Each job runs on either side, so it takes and gives only what can be sent.
const jobs = {
  async generate(how, usages, formats) {
    const { publicKey, privateKey } = await crypto.subtle.generateKey(how, true, usages);
    const pack = async (key, format) => {
      const data = await crypto.subtle.exportKey(format, key);
      return [format, format === "jwk" ? data : new Uint8Array(data), how, false, key.usages];
    };
    return [await pack(publicKey, formats[0]), await pack(privateKey, formats[1])];
  },

  async use(method, how, key, ...inputs) {
    const load = (packed) => crypto.subtle.importKey(...packed);
    const peer = how.public && { public: await load(how.public) };
    const result = await crypto.subtle[method]({ ...how, ...peer }, await load(key), ...inputs);
    return method === "verify" ? result : new Uint8Array(result);
  },

  async joseKeys(alg, options) {
    const pair = await jose.generateKeyPair(alg, { ...options, extractable: true });
    return [await jose.exportJWK(pair.publicKey), await jose.exportPKCS8(pair.privateKey)];
  },

  async issue(alg, pem, claims) {
    const key = await jose.importPKCS8(pem, alg);
    return new jose.SignJWT(claims).setProtectedHeader({ alg }).sign(key);
  },

  async check(jwk, token) {
    return (await jose.jwtVerify(token, jose.createLocalJWKSet({ keys: [jwk] }))).payload;
  },

  async seal(alg, jwk, claims) {
    const key = await jose.importJWK(jwk, alg);
    return new jose.EncryptJWT(claims).setProtectedHeader({ alg, enc: "A256GCM" }).encrypt(key);
  },

  async open(alg, pem, token) {
    return (await jose.jwtDecrypt(token, await jose.importPKCS8(pem, alg))).payload;
  },

  async exportedOfUnextractable(how) {
    const { publicKey, privateKey } = await crypto.subtle.generateKey(how, false, ["sign"]);
    const tries = [publicKey, privateKey].flatMap((key) =>
      ["jwk", "pkcs8"].map((format) => crypto.subtle.exportKey(format, key)),
    );
    return (await Promise.allSettled(tries)).map(({ value, reason }) => value ?? reason.name);
  },
};

const gadget = cos.connect(
  await cos.push("keys", {
    "jose.js": bundle.text,
    "server.js": serverOf(Object.values(jobs).join("\n"), 'import * as jose from "./jose.js";'),
  }),
);

const DIRECTIONS = [
  [gadget, jobs],
  [jobs, gadget],
];
const TEXT = new TextEncoder().encode("seat 7");
const rsa = (name, hash) => ({
  name,
  hash,
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
});
const onCurves = (name) =>
  ["P-256", "P-384", "P-521"].map((namedCurve) => ({ name, namedCurve, hash: "SHA-384" }));
const bytesOf = async (result) => [...(await result)];

/** Runs `work` with each side as the keys' maker, in each format. */
function testBothWays(what, how, usages, work) {
  const raw = how.modulusLength ? [] : [["raw", "jwk"]];
  test(`${[how.name, how.namedCurve].join(" ").trim()} ${what}`, async () => {
    for (const [maker, other] of DIRECTIONS) {
      for (const formats of [["spki", "pkcs8"], ["jwk", "jwk"], ...raw]) {
        await work(await maker.generate(how, usages, formats), maker, other, formats);
      }
    }
  });
}

for (const how of [
  rsa("RSASSA-PKCS1-v1_5", "SHA-256"),
  { ...rsa("RSA-PSS", "SHA-512"), saltLength: 20 },
  ...onCurves("ECDSA"),
  { name: "Ed25519" },
]) {
  testBothWays("signs and verifies", how, ["sign", "verify"], async ([open, closed]) => {
    for (const [signer, checker] of DIRECTIONS) {
      const signature = await signer.use("sign", how, closed, TEXT);
      assert.equal(await checker.use("verify", how, open, signature, TEXT), true);
      assert.equal(await checker.use("verify", how, open, signature, TEXT.slice(1)), false);
    }
  });
}

const oaep = { ...rsa("RSA-OAEP", "SHA-384"), label: TEXT.slice(2) };
testBothWays("encrypts and decrypts", oaep, ["encrypt", "decrypt"], async ([open, closed]) => {
  for (const [sender, reader] of DIRECTIONS) {
    const sealed = await sender.use("encrypt", oaep, open, TEXT);
    assert.deepEqual(await bytesOf(reader.use("decrypt", oaep, closed, sealed)), [...TEXT]);
  }
});

for (const how of [...onCurves("ECDH"), { name: "X25519" }]) {
  const usages = ["deriveBits"];
  testBothWays("agrees on a secret", how, usages, async (mine, maker, other, formats) => {
    const theirs = await other.generate(how, usages, formats);
    const secret = (side, [, closed], [open]) =>
      bytesOf(side.use("deriveBits", { ...how, public: open }, closed, null));
    assert.deepEqual(await secret(maker, theirs, mine), await secret(other, mine, theirs));
  });
}

test("ECDSA keeps the leading zeros of its numbers", async () => {
  const how = onCurves("ECDSA").at(-1); // half of P-521's numbers start with a zero byte
  const [open, closed] = await jobs.generate(how, ["sign", "verify"], ["raw", "jwk"]);
  for (const [signer, checker] of DIRECTIONS) {
    for (const wanted of [0, 66]) {
      let signature;
      do signature = await signer.use("sign", how, closed, TEXT);
      while (signature[wanted] || signature[wanted + 1] > 127);
      assert.equal(await checker.use("verify", how, open, signature, TEXT), true);
    }
  }
});

test("jose signs and encrypts tokens", async () => {
  const claims = { sub: "alice" };
  for (const [one, other] of DIRECTIONS) {
    for (const alg of ["RS256", "PS384", "ES256", "ES512", "EdDSA", "Ed25519"]) {
      const [jwk, pem] = await one.joseKeys(alg);
      assert.deepEqual(await other.check(jwk, await one.issue(alg, pem, claims)), claims);
    }
    for (const [alg, crv] of [["RSA-OAEP-256"], ["ECDH-ES", "X25519"], ["ECDH-ES+A256KW"]]) {
      const [jwk, pem] = await one.joseKeys(alg, { crv });
      assert.deepEqual(await one.open(alg, pem, await other.seal(alg, jwk, claims)), claims);
    }
  }
});

test("the public half of a pair gives nothing private away", async () => {
  for (const how of [rsa("RSA-PSS", "SHA-256"), onCurves("ECDSA")[0], { name: "Ed25519" }]) {
    const [jwk, ...refusals] = await gadget.exportedOfUnextractable(how);
    assert.deepEqual(refusals, Array(3).fill("InvalidAccessError"));
    assert.ok(jwk.n ?? jwk.x);
    assert.doesNotMatch(Object.keys(jwk).join(" "), /\b(d|p|q|dp|dq|qi)\b/);
  }
});

test("a key that cannot work is refused with the cause", async () => {
  const sign = async (format, data, how) =>
    gadget.use("sign", how, [format, data, how, false, ["sign"]], TEXT);
  const make = () => generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey;
  const [key, how] = [make(), rsa("RSASSA-PKCS1-v1_5", "SHA-256")];
  const [jwk, other] = [key, make()].map((each) => each.export({ format: "jwk" }));
  for (const field of ["n", "d", "p", "q", "dp", "dq", "qi"]) {
    await assert.rejects(
      sign("jwk", { ...jwk, [field]: other[field] }, how),
      /not those of an RSA/,
    );
  }
  const pkcs8 = (format) => new Uint8Array(Buffer.from(key.export({ type: "pkcs8", format })));
  await assert.rejects(sign("pkcs8", pkcs8("pem"), how), /PEM text/);
  await assert.rejects(sign("pkcs8", pkcs8("der"), { name: "Ed25519" }), /valid Ed25519 key/);
  const md5 = { ...onCurves("ECDSA")[0], hash: "MD5" };
  const [, [, ec]] = await jobs.generate(md5, ["sign"], ["raw", "jwk"]);
  await assert.rejects(sign("jwk", ec, md5), /MD5 is not supported for ECDSA/);
});
