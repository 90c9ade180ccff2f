// Height fields, clouds, lines and voxels, against their elements taken one at a time, and against their meshes.
import * as carom from "carom";
import { debugLines, MeshShape, SphereShape, section, select, VoxelShape, World } from "carom";
import { expect, test } from "vitest";
import { ELEMENT_SETS } from "../support/element-sets.js";
import { fieldData, meshDataOf, triangleIdsOf } from "../support/height-fields.js";
import { compose, randomRigid, scaling, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat } from "../support/vectors.js";
import { GRIDS, gridOf, numberOf, surfaceOf } from "../support/voxels.js";
import { PROJECTIONS, scribble, viewFrom } from "./cameras.js";
import { areaOf, contoursOf, segmentsIn } from "./section-oracle.js";

const idsOf = (target, region, mode) => [...select(target, region, { mode }).ids];
const IDS = {
  HeightField: triangleIdsOf,
  PointCloud: ({ positions }) => repeat(positions.length / 3, (id) => id),
  Lines: ({ positions, indices }) => repeat((indices?.length ?? positions.length / 3) / 2, (id) => id),
  Voxel: ({ voxels }) => [...voxels.keys()].filter((id) => voxels[id]),
};

test.each(Object.entries(ELEMENT_SETS))("%s: the elements selected are those that would be alone", (name, row) => {
  const random = seededRandom(1);
  const source = { random, point: () => random.point(), size: () => random.between(0.2, 0.6), count: 50 };
  let total = 0;
  for (let trial = 0; trial < 6; trial++) {
    let data = row.data(source);
    const shape = new { ...carom }[`${name}Shape`](data);
    const edit = row.edit(source, data);
    shape[edit.method](...edit.args);
    data = edit.data;
    const pose = compose(randomRigid(random, 0.2), scaling(trial % 2 ? -1 : 1));
    const [body, world, ids] = [shape.at(pose), new World(), IDS[name](data)];
    world.add(body);
    const parts = new carom.CompoundShape(ids.map((id) => row.element(data, id))).at(pose);
    const camera = compose(pose, translation([0.3, 0.3, 1.5]));
    for (const region of [
      { planes: repeat(3, () => [...random.direction(), 0.4]).flat() },
      new SphereShape({ radius: random.between(0.1, 3) }),
      viewFrom(PROJECTIONS["without a far plane"], camera, scribble(random, 6)),
    ]) {
      const [touching, inside] = ["touching", "inside"].map((mode) => idsOf(parts, region, mode).map((i) => ids[i]));
      expect([idsOf(body, region), idsOf(body, region, "inside")]).toEqual([touching, inside]);
      expect(select(world, region).count).toBe(Number(touching.length > 0));
      expect(select(world, region, { mode: "inside" }).count).toBe(
        Number(ids.length > 0 && inside.length === ids.length),
      );
      total += touching.length;
    }
  }
  expect(total).toBeGreaterThan(50);
});

test("clouds and lines have vertices whatever their radius, and no section", () => {
  const positions = [0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0];
  const shapes = [carom.PointCloudShape, carom.LinesShape].map((Type) => new Type({ positions, radius: 0.75 }));
  for (const shape of shapes) {
    expect(idsOf(shape, { planes: [1, 0, 0, 1.5] }, "vertices")).toEqual([0, 1]);
    expect(section(shape, [1, 0, 0, 0.5]).count).toBe(0);
  }
  expect(shapes.map((shape) => select(shape, { planes: [1, 0, 0, 1.5] }).count)).toEqual([3, 2]);
  expect(chunks(debugLines(shapes[0]), 6).length).toBe(3 * 4);
  expect(chunks(debugLines(shapes[1]), 6).sort()).toEqual(chunks(positions, 6));
  expect([...debugLines(new carom.PointCloudShape({ positions: [1, 2, 3] }))]).toEqual([1, 2, 3, 1, 2, 3]);
  for (const shape of [
    new VoxelShape(gridOf([1, 1, 1], () => 1)),
    new carom.HeightFieldShape(fieldData(2, 2, () => 0)),
  ])
    expect(() => select(shape, { planes: [] }, { mode: "vertices" })).toThrow("vertices");
});

test("a voxel that has no exposed face is selected, and so is its body", () => {
  const grid = gridOf([21, 9, 10], () => 1);
  const [shape, world] = [new VoxelShape(grid), new World()];
  world.add(shape);
  const ball = (radius) => new SphereShape({ radius }).at({ position: [17.5, 4.5, 5.5] });
  const middle = numberOf(grid, [17, 4, 5]);
  expect([idsOf(shape, ball(0.1)), idsOf(shape, ball(0.9), "inside")]).toEqual([[middle], [middle]]);
  expect([0.5, 0.9].map((radius) => select(shape, ball(radius)).count)).toEqual([7, 27]);
  expect(idsOf(world, ball(0.1))).toEqual([0]);
  expect(idsOf(shape, { planes: [] })).toEqual([...grid.voxels.keys()]);
  shape.setVoxel(17, 4, 5, 0);
  expect([idsOf(shape, ball(0.1)), idsOf(world, ball(0.1))]).toEqual([[], []]);
});

const linesOf = (body) => new Set(chunks(debugLines(body), 6).map(String));
const segmentsOf = (body, plane, idOf = (id) => id) =>
  segmentsIn(contoursOf(section(body, plane)))
    .map(([id, ...ends]) => `${idOf(id)} ${ends}`)
    .sort();

test("a height field has the sections and the lines of its mesh", () => {
  const random = seededRandom(2);
  const data = fieldData(
    9,
    7,
    () => random.integer(0, 3),
    [0.5, 1],
    () => random.integer(0, 7) === 0,
  );
  const pose = scaling(1, 2, -1);
  const [field, mesh] = [new carom.HeightFieldShape(data), new MeshShape(meshDataOf(data))].map((shape) =>
    shape.at(pose),
  );
  const ids = triangleIdsOf(data);
  for (const plane of chunks([0, 1, 0, 2, 0, -1, 0, -2, 0, 1, 0, 3, 1, 0, 0, 2, 2, 1, -1, 7.3], 4)) {
    expect(segmentsOf(field, plane).length).toBeGreaterThan(3);
    expect(segmentsOf(field, plane)).toEqual(segmentsOf(mesh, plane, (id) => ids[id]));
  }
  expect(linesOf(field)).toEqual(linesOf(mesh));
  expect(debugLines(field, { depth: 0 }).length).toBe(6 * 12);
});

test.each(GRIDS)("voxels have closed sections with the area of the layer below: %s", (_, makeGrid) => {
  const random = seededRandom(3);
  const grid = makeGrid(random);
  const [shape, { mesh, owners }] = [new VoxelShape(grid), surfaceOf(grid)];
  const [cellX, cellY, cellZ] = grid.cellSize;
  const layer = grid.size[0] * grid.size[1];
  for (const z of [0, 0.5, 3, grid.size[2]]) {
    const plane = [0, 0, 1, z * cellZ];
    const contours = contoursOf(section(shape, plane));
    const below = z === 0 ? [] : grid.voxels.slice((Math.ceil(z) - 1) * layer, Math.ceil(z) * layer);
    expect(contours.every(({ closed }) => closed)).toBe(true);
    expect(areaOf(segmentsIn(contours), plane) / cellX / cellY).toBeCloseTo(below.filter(Boolean).length, 9);
  }
  const pose = randomRigid(random);
  const plane = [1, 0, 0, transform(pose, [1, 1, 1])[0]];
  expect(segmentsOf(shape.at(pose), plane)).toEqual(segmentsOf(mesh.at(pose), plane, (id) => owners[id]));
  expect(debugLines(shape).length).toBe(debugLines(mesh).length);
});
