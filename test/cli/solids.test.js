import { CylinderGeometry } from "three";
import { expect, test } from "vitest";
import { blockMesh } from "../clash/parts.js";
import { boxMesh, gridMesh, joined, mapVertices, soupOf, trianglesOf } from "../support/meshes.js";
import { lerp } from "../support/vectors.js";
import { objOf, workspace } from "./command.js";

const { write, runAll } = workspace();

const { attributes, index } = new CylinderGeometry(1, 1, 2);
const cylinder = { positions: attributes.position.array, indices: index.array };

/** Every third triangle is cut in two, which leaves T-junctions on the edges of its neighbours. */
function withTJunctions(mesh) {
  const cut = ([a, b, c]) => [
    [a, lerp(a, b, 0.25), c],
    [lerp(a, b, 0.25), b, c],
  ];
  return soupOf(trianglesOf(mesh).flatMap((triangle, i) => (i % 3 === 0 ? cut(triangle) : [triangle])));
}

test("parts with seams and T-junctions are solids, and slide in a tight sleeve", () => {
  const slab = withTJunctions(boxMesh([0, 0, 0], [2, 2, 2]));
  // It lies against each face of the slab but the two across x, and the wall at x = 5 stops it.
  const sleeve = withTJunctions(
    blockMesh(
      [
        [-1, 5, 6],
        [-1, 0, 2, 3],
        [-1, 0, 2, 3],
      ],
      (i, j, k) => i === 1 || j !== 1 || k !== 1,
    ),
  );
  const standing = mapVertices(cylinder, ([x, y, z]) => [x + 1, y + 1, z + 1]);
  const [fixed, ...moving] = Object.entries({ sleeve, standing, slab }).map(([name, part]) =>
    write(`${name}.obj`, objOf({ part })),
  );
  const [text, json, ...sweeps] = runAll(
    ["inspect", moving[0]],
    ["inspect", moving[0], moving[1], "--json"],
    ...moving.map((file) => ["sweep", file, fixed, "--by", "10,0,0", "--json"]),
  );
  expect(text).toMatchObject({ status: 0, stdout: expect.stringMatching(/ yes .*\n\nNo flaws.\n$/) });
  expect(JSON.parse(json.stdout).files).toMatchObject(Array(2).fill({ solid: true, closed: false }));
  for (const { stdout } of sweeps)
    expect(JSON.parse(stdout)).toMatchObject({ outcome: "blocked", distance: expect.closeTo(3, 3) });
});

test("the command goes by solids, not by closed meshes", () => {
  const cylinders = write(
    "cylinders.obj",
    objOf({ low: cylinder, high: mapVertices(cylinder, ([x, y, z]) => [x, y + 1, z]) }),
  );
  const sheets = write("sheets.obj", objOf({ sheet: gridMesh(2), copy: gridMesh(2) }));
  const bolt = write("bolt.obj", objOf({ bolt: boxMesh([0.4, 0.4, 0.6], [0.5, 0.5, 0.9]) }));
  const column = write(
    "column.obj",
    objOf({ column: joined(boxMesh([0, 0, 0], [1, 1, 1]), boxMesh([0.2, 0.2, 0.5], [0.8, 0.8, 4])) }),
  );
  const [pushed, copied, swept] = runAll(
    ["clash", cylinders],
    ["clash", sheets],
    ["sweep", bolt, column, "--by", "0.01,0,0", "--json"],
  );
  expect(pushed.status).toBe(1);
  expect(pushed.stdout).toMatch(/^crossing +[\d.]+ +low +high/m);
  expect(pushed.stdout).not.toContain("*");
  expect(copied.stdout).toMatch(/^same\* .*\n\* One of the two is no solid/m);
  expect(JSON.parse(swept.stdout).outcome).toBe("overlapping");
});
