import { readFileSync } from "node:fs";

const read = (name) => JSON.parse(readFileSync(new URL(`../../build/${name}.json`, import.meta.url), "utf8"));

/** For each module, the numbers under which it exports its kernels. */
const [KERNELS_3D, KERNELS_2D] = ["kernels", "kernels-2d"].map(read);

/** The numbers for a module, known by the count of its exports. The unpacker has no kernels. */
export function kernelNumbersOf(exports) {
  const count = Object.keys(exports).length;
  return [KERNELS_3D, KERNELS_2D].find((numbers) => new Set(Object.values(numbers)).size === count) ?? {};
}
