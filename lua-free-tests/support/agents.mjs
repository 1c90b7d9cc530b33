// Agents for the tests, each with a token and an API session of its own.
import assert from "node:assert/strict";

let count = 0;

/** A new agent of `user`, a person(). `control` is the user's AgentApi for it. */
export async function agentOf(cos, user, name = `bot${++count}`) {
  const { id } = await user.api.createAgent(name);
  const control = await user.api.openAgent(id);
  const token = await control.createToken();
  const headers = { Authorization: `Bearer ${token.token}` };
  const session = cos.session(`ws://127.0.0.1:${cos.port}${cos.base}/api`, headers);
  const api = session.stub.authenticate();
  const context = api.getAgentContext();
  const self = {
    id,
    name,
    control,
    token,
    headers,
    session,
    api,
    context,
    /** executeCode() of a function with this body, which starts on line 2. */
    execute: (body) =>
      context.executeCode(`export default async function (self, env, ctx) {\n${body}\n}`),
    /** The same, which must succeed. Resolves to what it returned. */
    async run(body) {
      const { result, error } = await self.execute(body);
      assert.equal(error, undefined);
      return result === undefined ? undefined : JSON.parse(result);
    },
    /** The same, which must throw. Resolves to the message. */
    async failure(body) {
      const { result, error } = await self.execute(body);
      assert.ok(error, `it returned ${result}`);
      return error.message;
    },
    /** Has it ask for a resource, and its user grant that. */
    async give(name, url, more) {
      const request = await context.requestIntroduction({ reason: "Work", name, url, ...more });
      return await control.grantRequest(request.id);
    },
    /** Resolves to a session with a gadget that has `hanging()`, once that has answered. */
    async join(gadget) {
      const joined = cos.session(gadget, headers);
      await joined.stub.hanging();
      return joined;
    },
    sources: async () => (await control.listSources()).sources.map(({ url }) => url).sort(),
  };
  return self;
}
