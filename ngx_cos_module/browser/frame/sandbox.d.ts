/** The built srcdoc page, as text. */
declare module "cos:sandbox" {
  const page: string;
  export default page;
}
