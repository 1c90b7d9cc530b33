// A gadget that counts its alarms, in a way that a test can read without waking it.

export const RINGER = {
  "client.js": "document.body.textContent = 'Ringing';",
  "server.js": `import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
    export class Gadget extends DurableObject {
      #kv = this.ctx.storage.kv;
      #rang = Promise.withResolvers();
      count() { return this.#kv.get("count") ?? 0; }
      async rung() { if (!this.count()) await this.#rang.promise; }
      once() { return this.ctx.storage.setAlarm(Date.now()); }
      loop(bytes) { this.#kv.put("bytes", bytes); return this.once(); }
      hang() { this.#kv.put("hangs", true); return this.once(); }
      note(text) { return this.env.NOTES.put("note", text); }
      async alarm({ isRetry }) {
        console.log("rang");
        this.#kv.put("count", this.count() + 1);
        this.#rang.resolve();
        if (this.#kv.get("hangs") && !isRetry) await new Promise((end) => setTimeout(end, 600_000));
        if (this.#kv.get("bytes") === undefined) return;
        this.#kv.put("state", new Uint8Array(this.#kv.get("bytes")).fill(this.count()));
        await this.once();
      }
    }
    export class ExportHandler extends WorkerEntrypoint {
      getExportFormats() {
        return [{ id: "txt", label: "Text", mode: "server", contentType: "text/plain", fileExtension: ".txt" }];
      }
      export() { return new Blob(["text"]).stream(); }
    }`,
};

/** How many handlers have begun. `cos` has a ctl(). */
export const ringsOf = async (cos, id) => (await cos.ctl("logs", id)).split("rang").length - 1;
