// Times the first call to a stopped gadget, from connecting to the reply, when it stores 10 kB
// and when it stores 100 MB. Each call reads one entry or one row.
//
// usage: node lua-free-tests/bench/first-call.mjs
import { startCos, until } from "../support/cos.mjs";
import { LARGE, storageGadget } from "../support/storage.mjs";

const ROUNDS = 41;

const cos = await startCos({ sanitized: false });
try {
  for (const [kind, { add, one }] of Object.entries(LARGE)) {
    const [small, large] = [await storageGadget(cos), await storageGadget(cos)];
    await small.run(add, 5000, 1);
    for (let from = 0; from < 10_000; from += 500) await large.run(add, from, 500);
    const times = new Map([small, large].map((gadget) => [gadget, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [gadget, list] of times) {
        await gadget.restart();
        await until(async () => !(await gadget.isRunning()));
        const began = performance.now();
        await gadget.run(one);
        list.push(performance.now() - began);
      }
    }
    const median = (gadget) =>
      times
        .get(gadget)
        .sort((a, b) => a - b)
        [ROUNDS >> 1].toFixed(1);
    console.log(`${kind}: ${median(small)} ms with one stored, ${median(large)} ms with 100 MB`);
  }
} finally {
  await cos.stop();
}
