// Modules and the basic globals.
export const cases = {
  "core/modules": {
    top: `import { twice } from "./lib/math.js";`,
    modules: {
      "lib/math.js": `import { two } from "../two.js"; export const twice = (n) => n * two;`,
      "two.js": "export const two = 2;",
    },
    body: "test() { return twice(21); }",
  },
  "core/no-network": {
    body: `async test() { try { await fetch("http://127.0.0.1:9/"); } catch (error) { return error instanceof Error; } }`,
  },
  "core/globals": {
    body: `async test() {
      const order = [];
      clearTimeout(setTimeout(() => order.push("never"), 1));
      queueMicrotask(() => order.push("micro"));
      await new Promise((done) => setTimeout(done, 10));
      return [order, /^[0-9a-f-]{36}$/.test(crypto.randomUUID()), structuredClone({ at: new Date(1) }), atob(btoa("a\\xff")),
        new TextDecoder().decode(new TextEncoder().encode("ž😀")), crypto.getRandomValues(new Uint8Array(4)).length];
    }`,
  },
};
