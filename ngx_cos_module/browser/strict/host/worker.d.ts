/** The built worker, as text. */
declare module "cos:worker" {
  const script: string;
  export default script;
}
