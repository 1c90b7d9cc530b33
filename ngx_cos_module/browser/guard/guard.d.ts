/** The built guard, as text. */
declare module "cos:guard" {
  const script: string;
  export default script;
}
