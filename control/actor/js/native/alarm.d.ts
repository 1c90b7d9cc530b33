/** The alarm's field (docs/values.md); empty if there is none. */
export function readAlarm(): string;
export function writeAlarm(text: string): void;

/** Answers cosd's wake-up, once this turn's writes have been committed. */
export function alarmEnded(): void;
