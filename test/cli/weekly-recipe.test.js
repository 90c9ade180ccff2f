import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IfcWriter, wallFile } from "../ifc/ifc-writer.js";
import { ROOT } from "../support/node-process.js";
import { COMMAND, workspace } from "./command.js";

const { folder, read, write } = workspace();
const [, script] = /^```sh\n(.*?)^```/ms.exec(readFileSync(join(ROOT, "docs/recipes.md"), "utf8"));

/** Two ducts and a bolt, each of which is in the wall if its height is below 3. Returns the script's status. */
function runWeek(heights) {
  const ifc = new IfcWriter();
  ["IFCDUCTSEGMENT", "IFCDUCTSEGMENT", "IFCMECHANICALFASTENER"].forEach((type, i) => {
    ifc.element(type, `part ${i}`, [ifc.box([0.5, 2, 0.5], [i, -1, heights[i]])]);
  });
  write("ducts.ifc", ifc.text);
  const npx = `npx() { shift; "${process.execPath}" "${COMMAND}" "$@"; }`;
  return spawnSync("sh", ["-c", `${npx}\n${script}`], { cwd: folder }).status;
}

test("the recipe for a weekly clash run fails only in the week in which a clash is new", () => {
  write("frame.ifc", wallFile().text);
  const counts = () => JSON.parse(read("last-week.json")).baseline;
  expect([runWeek([1, 5, 1]), counts()]).toEqual([0, { new: 0, still: 1, resolved: 0, untested: 0 }]);
  expect([runWeek([5, 1, 1]), counts()]).toEqual([1, { new: 1, still: 0, resolved: 1, untested: 0 }]);
  expect(read("issues.bcf")).toMatch(/^PK/);
  expect(read("report.html")).toContain("part 1");

  write("frame.ifc", "damaged");
  expect([runWeek([5, 1, 1]), counts()]).toEqual([2, { new: 1, still: 0, resolved: 1, untested: 0 }]);
});
