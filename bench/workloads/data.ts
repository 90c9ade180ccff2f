import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where a file or folder of the public data sets is, or nothing if it is absent. */
export function findData(name: string): string | undefined {
  const root = process.env.CAROM_DATA ?? fileURLToPath(new URL("../../../shared/data", import.meta.url));
  const path = join(root, name);
  return existsSync(path) ? path : undefined;
}
