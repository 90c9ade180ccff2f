// `npm run demo`: builds the gallery and serves it.
import { InvalidArgumentError, program } from "commander";
import { buildGallery, serveGallery } from "./build-gallery.js";

const SERVED_FOLDER = "build/gallery";

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

const { out, port, pictures } = program
  .name("npm run demo --")
  .option("--port <number>", "the first port to try", parsePort, 8000)
  .option("--out <folder>", "write a static site there, and serve nothing")
  .option("--pictures <folder>", "first remake the cards' pictures from the screenshots NAME.png there")
  .parse()
  .opts<{ out?: string; port: number; pictures?: string }>();

if (pictures) await (await import("./card-pictures.js")).makeCardPictures(pictures);
await buildGallery(out ?? SERVED_FOLDER);
if (out) console.log(`The gallery is in ${out}`);
else console.log(`The gallery is at ${(await serveGallery(SERVED_FOLDER, port)).address}`);
