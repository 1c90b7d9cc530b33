/** The text of the gatekeeper's own api.d.ts; see rules.mk. */
declare module "api-text" {
  const text: string;
  export default text;
}
