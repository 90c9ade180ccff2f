import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decode } from "../../bindings/runtime/wasm-text.ts";
import { encode } from "../../scripts/encode-wasm.ts";
import { ROOT } from "../support/node-process.js";
import { seededRandom } from "../support/random.js";

test("the text form of a module gives back its bytes, however the instruction parser reads them", () => {
  const random = seededRandom(1);
  const noise = Uint8Array.from({ length: 3000 }, () => random.integer(0, 255));
  // The last byte looks like `local.get`, but no index follows.
  const lastLooksLocal = Uint8Array.of(1, 1, 1, 0x20);
  for (const bytes of [readFileSync(join(ROOT, "dist/carom-2d.wasm")), noise, lastLooksLocal]) {
    expect(Buffer.compare(decode(encode(bytes)), bytes)).toBe(0);
  }
});
