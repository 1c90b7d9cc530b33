// A server has no list of readers to ask, so an observer makes each read too, and must get the same.
import type { Context, Fetch, Verifier, Wording } from "ngx_cos:gatekeeper";
import { authorizeForEach } from "../shared/observers.ts";
import { type Call, toBase64 } from "./request.ts";

type Read = Pick<Call, "method" | "url" | "headers">;

const READS_AT_ONCE = 4;

/** The others often differ between two answers to one person. */
const COMPARED_HEADERS = ["content-type", "content-length", "link", "location"];

interface Answer {
  /** Equal for equal answers, and for equal failures. */
  print: string;
  succeeded: boolean;
  /** Gives the response, or throws what the fetch threw. */
  take(): Response;
}

async function ask(fetch: Fetch, { method, url, headers }: Read): Promise<Answer> {
  try {
    const response = await fetch(url, { method, headers });
    const digest = await crypto.subtle.digest("SHA-256", await response.clone().bytes());
    const head = COMPARED_HEADERS.map((name) => response.headers.get(name));
    return {
      print: JSON.stringify([response.status, head, toBase64(new Uint8Array(digest))]),
      succeeded: response.status < 400,
      take: () => response,
    };
  } catch (error) {
    const take = (): never => {
      throw error;
    };
    return { print: String(error), succeeded: false, take };
  }
}

/** For what tells nothing that depends on the binding's account. */
export function authorizeForAll(ctx: Context, wording: Wording): Promise<void> {
  return authorizeForEach(ctx, wording, async () => true);
}

export async function observedFetch(ctx: Context, wording: Wording, read: Read): Promise<Response> {
  const { method, url, headers } = read;
  if (ctx.anonymous) {
    await authorizeForAll(ctx, wording);
    return ctx.fetch(url, { method, headers });
  }
  const own = await ask(ctx.fetch, read);
  const track = [JSON.stringify({ method, url, headers, succeeded: own.succeeded })];
  await authorizeForEach(
    ctx,
    { ...wording, track },
    async (verifier) => (await ask(verifier.fetch, read)).print === own.print,
  );
  return own.take();
}

/** That both now fail, as when a page has gone or a token has expired, is no proof. */
export async function compareTracked(ctx: Context, verifier: Verifier): Promise<void> {
  const left = await ctx.listTracked();
  async function work(): Promise<void> {
    for (let text = left.pop(); text; text = left.pop()) {
      const read: Read & { succeeded: boolean } = JSON.parse(text);
      const [own, theirs] = await Promise.all([ask(ctx.fetch, read), ask(verifier.fetch, read)]);
      if (own.print !== theirs.print) throw new Error(`They get another answer from ${read.url}.`);
      if (read.succeeded && !theirs.succeeded) throw new Error(`${read.url} cannot be read now.`);
    }
  }
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
}
