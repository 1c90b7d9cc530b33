const MAX_PIXELS = 25_000_000;

/** All of this frame's page, as a PNG or a JPEG. A browser draws HTML in an SVG as it does a page. */
export async function pictureOfPage(contentType: string): Promise<Blob> {
  const { scrollWidth: width, scrollHeight: height } = document.documentElement;
  const tooLarge = new Error(`The page is too large for a picture: ${width} by ${height} pixels.`);
  if (width * height > MAX_PIXELS) throw tooLarge;

  const page = new XMLSerializer().serializeToString(document.documentElement);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">` +
      `<foreignObject width="100%" height="100%">${page}</foreignObject></svg>`,
  )}`;
  await image.decode();

  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw tooLarge;
  // On a page, the body's background fills the window. In an SVG it would end with the body.
  for (const colour of ["#fff", getComputedStyle(document.body).backgroundColor]) {
    context.fillStyle = colour;
    context.fillRect(0, 0, width, height);
  }
  context.drawImage(image, 0, 0);
  return new Promise((resolve, reject) =>
    canvas.toBlob((file) => (file ? resolve(file) : reject(tooLarge)), contentType),
  );
}
