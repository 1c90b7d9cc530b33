import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { startCos, until } from "../support/cos.mjs";
import { storageGadget } from "../support/storage.mjs";

const cos = await startCos({ env: { COS_IDLE_TIMEOUT: "300ms" } });
after(() => cos.stop());

const HOUR = 3_600_000;

// Each run is logged, which a test can see without waking the gadget, and which no rollback undoes.
const HANDLER = `async alarm(info) {
  const s = this.ctx.storage;
  console.log(JSON.stringify({ ...info, at: Date.now(), inside: await s.getAlarm() }));
  await (0, eval)(s.kv.get("handler"))?.call(this, s, info);
}`;

/** A gadget whose alarm() calls `handler(storage, info)`. */
async function alarmGadget(handler) {
  const gadget = await storageGadget(cos, HANDLER);
  if (handler) await gadget.run((s, code) => s.kv.put("handler", code), `(${handler})`);
  gadget.log = () => cos.ctl("logs", gadget.id);
  const runs = async () => ((await gadget.log()).match(/\{"retryCount.*\}/g) ?? []).map(JSON.parse);
  /** Resolves to the runs so far, once there are `count`. */
  gadget.runs = async (count) => {
    await until(async () => (await runs()).length >= count, `${count} runs`);
    return runs();
  };
  gadget.setIn = (ms) =>
    gadget.run((s, delay) => s.setAlarm(Date.now() + delay).then(() => s.getAlarm()), ms);
  gadget.get = () => gadget.run((s) => s.getAlarm());
  gadget.hint = async () => cos.redis("ZSCORE", await cos.redis("KEYS", "*alarms"), gadget.id);
  gadget.ended = () => until(async () => !(await gadget.hint()), "the alarm to end");
  return gadget;
}

describe("in one stack", { concurrency: true }, () => {
  test("it runs once, no earlier than its time, and is then gone", async () => {
    const gadget = await alarmGadget();
    await gadget.setIn(HOUR);
    const time = await gadget.setIn(200);
    const [{ at, ...run }] = await gadget.runs(1);
    assert.deepEqual(run, { retryCount: 0, isRetry: false, scheduledTime: time, inside: null });
    assert.ok(at >= time);
    await gadget.ended();
    assert.equal(await gadget.get(), null);
    assert.equal((await gadget.runs(1)).length, 1);
  });

  test("it can be read, moved and deleted, and follows transactions", async () => {
    const gadget = await alarmGadget();
    const far = Date.now() + HOUR;
    const seen = await gadget.run(async (s, time) => {
      const times = [await s.getAlarm()];
      const look = async () => times.push(await s.getAlarm());
      await s.setAlarm(new Date(time)).then(look);
      await s.transaction(async (txn) => {
        await txn.setAlarm(time + 1).then(look);
        await txn.deleteAlarm().then(look);
        txn.rollback();
      });
      await s.deleteAll().then(look);
      await s.setAlarm(1);
      times.push((await s.getAlarm()) > time - 3_600_000);
      await s.setAlarm(time + 2);
      return times;
    }, far);
    assert.deepEqual(seen, [null, far, far + 1, null, far, true]);
    await until(async () => Number(await gadget.hint()) === far + 2);
    await gadget.run((s) => s.deleteAlarm());
    await gadget.ended();
    assert.deepEqual(await gadget.runs(0), []);
  });

  test("a gadget without a handler cannot set one, and no client can call the handler", async () => {
    const plain = await storageGadget(cos);
    await assert.rejects(
      plain.run((s) => s.setAlarm(Date.now())),
      /must have an alarm\(\) handler/,
    );
    const gadget = await alarmGadget();
    await assert.rejects(async () => await gadget.stub.alarm({}));
    assert.deepEqual(await gadget.runs(0), []);
  });

  test("the handler can set the next one, which waits for it to end", async () => {
    const gadget = await alarmGadget(async function (s) {
      if (this.inside) throw new Error("two at once");
      this.inside = true;
      s.kv.put("count", (s.kv.get("count") ?? 0) + 1);
      if (s.kv.get("count") < 5) await s.setAlarm(Date.now());
      await pause(20);
      this.inside = false;
    });
    await gadget.setIn(0);
    assert.ok((await gadget.runs(5)).every((run) => !run.isRetry));
    await gadget.ended();
    assert.doesNotMatch(await gadget.log(), /two at once/);
  });

  const failures = {
    throws: (_, { retryCount }) => {
      if (retryCount < 2) throw new Error("not yet");
    },
    "ends the actor": function (_, { retryCount }) {
      if (retryCount < 2) this.ctx.abort("not yet");
    },
  };
  for (const [what, handler] of Object.entries(failures)) {
    test(`a handler that ${what} is retried with back-off`, async () => {
      const gadget = await alarmGadget(`(0, ${handler})`);
      // At once, it could end the actor before this call has been answered.
      const time = await gadget.setIn(500);
      const runs = await gadget.runs(3);
      assert.deepEqual(
        runs.map((run) => [run.retryCount, run.isRetry, run.scheduledTime]),
        [0, 1, 2].map((count) => [count, count > 0, time]),
      );
      assert.ok(runs[1].at >= time + 2000 && runs[2].at >= time + 6000);
      await gadget.ended();
      assert.match(await gadget.log(), /not yet/);
    });
  }

  test("after its last retry it is dropped", async () => {
    const gadget = await alarmGadget(() => Promise.reject(new Error("never")));
    await gadget.setIn(HOUR);
    await gadget.disconnect();
    await until(async () => !(await gadget.isRunning()), "the idle actor to stop");
    await gadget.writeFields([["a", Buffer.from("0000000000000001 0000000000000001 6")]]);
    await cos.redis("ZADD", await cos.redis("KEYS", "*alarms"), "1", gadget.id);
    assert.equal((await gadget.runs(1))[0].retryCount, 6);
    await gadget.ended();
    assert.match(await gadget.log(), /failed 7 times/);
  });

  test("it wakes a stopped gadget, which is not stopped while the handler runs", async () => {
    const gadget = await alarmGadget((s) => pause(1200).then(() => s.put("done", true)));
    await gadget.setIn(2500);
    await gadget.disconnect();
    await until(async () => !(await gadget.isRunning()), "the idle actor to stop");
    await gadget.ended();
    assert.equal((await gadget.runs(1)).length, 1);
    await until(async () => !(await gadget.isRunning()), "the actor to stop again");
    assert.equal(await gadget.run((s) => s.get("done")), true);
  });

  test("while the code cannot start, the alarm waits, with back-off", async () => {
    const gadget = await alarmGadget();
    const handle = cos.api().authenticate().openGadget(gadget.id);
    const files = await handle.getFiles();
    await gadget.setIn(HOUR);
    await handle.setFiles(
      { "server.js": "throw new Error('broken at ' + Date.now());" },
      { force: true },
    );
    await gadget.writeFields([["a", Buffer.from("0000000000000001 0000000000000001 0")]]);
    await cos.redis("ZADD", await cos.redis("KEYS", "*alarms"), "1", gadget.id);
    const failures = async () => (await gadget.log()).match(/(?<=broken at )\d+/g) ?? [];
    await until(async () => (await failures()).length >= 2, "two failed starts");
    const [first, second] = await failures();
    assert.ok(second - first >= 2000);
    await handle.setFiles(files);
    assert.equal((await gadget.runs(1))[0].retryCount, 0);
  });

  test("the index is only a hint", async () => {
    const [early, deleted] = [await alarmGadget(), await alarmGadget()];
    const time = await early.setIn(HOUR);
    await deleted.setIn(HOUR);
    await cos.api().authenticate().openGadget(deleted.id).delete();
    await cos.redis("ZADD", await cos.redis("KEYS", "*alarms"), "1", early.id, "1", deleted.id);
    await until(async () => Number(await early.hint()) === time, "the hint to be corrected");
    await deleted.ended();
    assert.deepEqual(await early.runs(0), []);
  });
});

test("it survives a crash of everything, before and during its run", async () => {
  const waiting = await alarmGadget();
  const running = await alarmGadget((_, { isRetry }) => isRetry || pause(3_600_000));
  await running.setIn(0);
  await running.runs(1);
  await running.get(); // a reply proves that the record of the attempt is durable
  const time = await waiting.setIn(1500);
  await cos.restart();
  assert.equal((await waiting.runs(1))[0].scheduledTime, time);
  assert.equal((await running.runs(2))[1].retryCount, 1);
});

test("an alarm that cannot be indexed is not acknowledged", async (t) => {
  const gadget = await alarmGadget();
  await gadget.setIn(HOUR);
  const index = await cos.redis("KEYS", "*alarms");
  await cos.redis("SET", index, "of the wrong type");
  t.after(() => cos.redis("DEL", index));
  await assert.rejects(gadget.setIn(HOUR / 2));
});
