/** The built framed.ts, as text. */
declare module "cos:framed" {
  const script: string;
  export default script;
}

/** The wrapper's built style sheet, as text. */
declare module "cos:style" {
  const style: string;
  export default style;
}
