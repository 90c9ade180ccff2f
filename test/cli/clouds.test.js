import { expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { stlOf, workspace } from "./command.js";

const { write, runAll } = workspace();

test("inspect measures a point cloud, and the commands that need triangles refuse it", () => {
  const scan = write("scan.pts", "2\n665187.125 5648349.5 241 7\n665180 5648350.75 244.5 9\n");
  const cube = write("cube.stl", stlOf(cubeMesh(0, 1)));
  const [text, json, ...refused] = runAll(
    ["inspect", scan],
    ["inspect", scan, cube, "--json"],
    ["clash", cube, scan],
    ["sweep", cube, scan, "--by", "1,0,0"],
  );
  expect([text.status, ...text.stdout.trim().split("\n")]).toEqual([
    0,
    "scan.pts: a cloud of 2 points",
    "Bounds: (665180, 5648349.5, 241) to (665187.125, 5648350.75, 244.5)",
    "Size: (7.125, 1.25, 3.5)",
  ]);
  expect(JSON.parse(json.stdout).files).toMatchObject([
    { points: 2, triangles: 0, solid: false, closed: false, parts: [], bounds: { min: [665180, 5648349.5, 241] } },
    { points: 0, triangles: 12, solid: true },
  ]);
  for (const result of refused) {
    expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/scan.pts is a cloud of 2 points/) });
  }
});
