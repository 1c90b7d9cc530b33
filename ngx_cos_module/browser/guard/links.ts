export function guardLinks(): () => void {
  return () => {};
}
