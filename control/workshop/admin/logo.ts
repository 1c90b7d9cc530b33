// Makes a logo that the kernel takes out of a picture of any size.

import { complaint } from "../app/server.ts";

/** Three times what the navigation shows. Even noise of this size is within the kernel's limit. */
const [MAX_WIDTH, MAX_HEIGHT] = [240, 84];
const MAX_BYTES = 10 * 1024 * 1024;

/** Resolves to the data: URL of a PNG. */
export async function logoFrom(file: File): Promise<string> {
  if (file.size > MAX_BYTES) throw complaint("A logo’s file can be at most 10 MB.");
  const picture = await createImageBitmap(file).catch(() => {
    throw complaint("That file is not a PNG, JPEG or WebP image.");
  });
  const scale = Math.min(1, MAX_WIDTH / picture.width, MAX_HEIGHT / picture.height);
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(picture.width * scale));
  canvas.height = Math.max(1, Math.round(picture.height * scale));
  const context = canvas.getContext("2d");
  if (!context) throw complaint("This browser could not read the image.");
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  return canvas.toDataURL("image/png");
}
