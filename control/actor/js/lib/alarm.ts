/**
 * The alarm is a field like any other, so it commits and rolls back with the other writes. cosd
 * only wakes the actor when the field is due; attempts are counted here.
 */

import { describe } from "lib:errors";
import { alarmEnded, readAlarm, writeAlarm } from "native:alarm";
import { log } from "native:events";

const RETRIES = 6;
const FIRST_RETRY_MS = 2000;

interface Alarm {
  /** When to run the handler next. */
  due: number;
  /** What the gadget asked for. */
  time: number;
  /** Attempts begun so far. */
  attempts: number;
}

interface Target {
  alarm?: (info: { retryCount: number; isRetry: boolean; scheduledTime: number }) => unknown;
}

/** Absent while the gadget's constructor runs. */
let target: Target | undefined;

/** While the handler runs, the field as it stood when it began. */
let claim: string | undefined;

/** Every record is the same size, so that a retry is never refused by the quota. */
function write({ due, time, attempts }: Alarm): string {
  const text = `${`${due}`.padStart(16, "0")} ${`${time}`.padStart(16, "0")} ${attempts}`;
  writeAlarm(text);
  return text;
}

function parse(text: string): Alarm {
  const [due, time, attempts] = text.split(" ").map(Number);
  return { due, time, attempts };
}

export function setAlarmTarget(gadget: object | undefined): void {
  target = gadget;
}

export function getAlarm(): number | null {
  const text = readAlarm();
  return text && text !== claim ? parse(text).time : null;
}

export function setAlarm(asked: number): void {
  if (Number.isNaN(asked)) {
    throw new TypeError("The value cannot be converted because it is not a valid Date.");
  }
  if (asked <= 0) throw new TypeError("setAlarm() cannot be called with an alarm time <= 0");
  if (target && typeof target.alarm !== "function") {
    throw new TypeError(
      "Your Durable Object class must have an alarm() handler in order to call setAlarm()",
    );
  }
  const time = Math.max(asked, Date.now());
  write({ due: time, time, attempts: 0 });
}

export function deleteAlarm(): void {
  writeAlarm("");
}

function postpone(time: number, attempts: number): string {
  return write({ due: Date.now() + FIRST_RETRY_MS * 2 ** (attempts - 1), time, attempts });
}

function giveUp(): void {
  log("error", `alarm() failed ${RETRIES + 1} times, and will not be tried again.`);
  deleteAlarm();
}

async function attempt({ time, attempts }: Alarm): Promise<void> {
  try {
    await target?.alarm?.({ retryCount: attempts, isRetry: attempts > 0, scheduledTime: time });
    if (readAlarm() === claim) deleteAlarm();
  } catch (error) {
    log("error", `alarm() failed: ${describe(error)}`);
    if (readAlarm() !== claim) return;
    if (attempts === RETRIES) giveUp();
    else postpone(time, attempts + 1);
  } finally {
    claim = undefined;
    alarmEnded();
  }
}

/**
 * Records an attempt if the alarm is due, and returns what to do once that is committed. A handler
 * that ends the actor is thus retried with back-off, like one that throws.
 */
export function claimAlarm(): () => void {
  const text = readAlarm();
  const alarm = parse(text);
  if (!text || alarm.due > Date.now()) return alarmEnded;
  if (alarm.attempts > RETRIES) {
    giveUp();
    return alarmEnded;
  }
  claim = postpone(alarm.time, alarm.attempts + 1);
  return () => attempt(alarm);
}
