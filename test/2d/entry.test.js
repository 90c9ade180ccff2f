import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as carom3d from "carom";
import * as carom2d from "carom/2d";
import { expect, test } from "vitest";
import { ROOT, runModule } from "../support/node-process.js";

test("the two entry points have one error class, and refuse each other's shapes and worlds", () => {
  expect(carom2d.CaromError).toBe(carom3d.CaromError);
  const square = new carom2d.BoxShape({ halfExtents: [1, 1] });
  const cube = new carom3d.BoxShape({ halfExtents: [1, 1, 1] });
  for (const [carom, own, foreign, message] of [
    [carom2d, square, [cube, cube.at({}), new carom3d.World()], "carom/2d"],
    [carom3d, cube, [square, square.at({}), new carom2d.World()], "three dimensions"],
  ]) {
    const refusal = expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(message) });
    for (const other of foreign) {
      expect(() => carom.intersects(own, other)).toThrow(refusal);
      expect(() => carom.timeOfImpact(other, own)).toThrow(refusal);
      expect(() => new carom.World().add(other)).toThrow(refusal);
    }
    expect(carom.intersects(own, own)).toBe(true);
  }
});

test("each entry point takes its own module file, and not the other's", async () => {
  const bytesOf = (name) => readFileSync(join(ROOT, "dist", name));
  await expect(carom2d.init({ module: bytesOf("carom.wasm") })).rejects.toThrow("the carom-2d.wasm of this version");
  await expect(carom3d.init({ module: bytesOf("carom-2d.wasm") })).rejects.toThrow("the carom.wasm of this version");
  const source = `
    import { memoryUsage } from "carom";
    import { circlesOverlap, init } from "carom/2d";
    await init({ module: new URL(import.meta.resolve("carom/carom-2d.wasm")) });
    console.log(circlesOverlap([0, 0, 1], [2, 0, 1]), memoryUsage().reservedBytes);`;
  expect(runModule(source)).toBe("true 0");
});

test("of the files that they load, the two entry points share only the errors", () => {
  const filesOf = (entry) => {
    const paths = new Set([join(ROOT, "dist", entry)]);
    for (const path of paths) {
      for (const [, next] of readFileSync(path, "utf8").matchAll(/from "(\.[^"]*)"/g))
        paths.add(join(path, "..", next));
    }
    return [...paths].map((path) => readFileSync(path, "utf8"));
  };
  const [files2d, files3d] = ["2d.js", "index.js"].map(filesOf);
  const common = files2d.filter((text) => files3d.includes(text)).join("");
  expect(common).toContain("CaromError");
  expect(common).not.toContain("WebAssembly");
  for (const files of [files2d, files3d]) expect(files.join("").match(/\bUNPACKER\d* =/g)).toHaveLength(1);
});
