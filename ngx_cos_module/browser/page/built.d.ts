/** The built page for the wrapper's frame, as text. */
declare module "cos:page" {
  const page: string;
  export default page;
}

/** The wrapper's built style sheet, as text. */
declare module "cos:style" {
  const style: string;
  export default style;
}
