import { BoxShape, CapsuleShape, CompoundShape, ConeShape, CylinderShape, clash, intersects, MeshShape } from "carom";
import { describe, expect, test } from "vitest";
import { SETTINGS } from "../narrowphase/solids.js";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import {
  baked,
  boxMesh,
  fan,
  gridMesh,
  mapFaces,
  mapVertices,
  meshOf,
  sphereMesh,
  trianglesOf,
} from "../support/meshes.js";
import { compose, randomRigid, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, chunks, repeat, subtract, times } from "../support/vectors.js";
import { provenOverlap, solidOf } from "./overlap-oracle.js";
import { blockMesh, cellsOfCube, keyOf, relationOf, revolvedMesh, tubeMesh } from "./parts.js";

const tolerance = 0.025;
const moved = (mesh, shift) => mapVertices(mesh, (point) => add(point, shift));
const turned = (mesh, angle) => {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return mapVertices(mesh, ([x, y, z]) => [cos * x + sin * z, y, cos * z - sin * x]);
};
const lying = (mesh) => mapVertices(mesh, ([x, y, z]) => [y, -x, z]);

/** An H section along x, with flanges of 0.011 and a web of 0.007. */
const beam = (stations = [-2, 2]) =>
  blockMesh([stations, [0, 0.011, 0.199, 0.21], [-0.11, -0.0035, 0.0035, 0.11]], (_, j, k) => j !== 1 || k === 1);
const BEAM = beam();
const PLATE = boxMesh([-1, 0, -1], [1, 0.001, 1]);
const TUBE = tubeMesh(0.098, 0.1, 1, 12);
const ODD_TUBE = tubeMesh(0.057, 0.06, 1, 7);
const section = (isFilled) =>
  blockMesh(
    [
      [-1, 1],
      [0, 0.005, 0.1],
      [0, 0.005, 0.095, 0.1],
    ],
    isFilled,
  );
const CHANNEL = section((_, j, k) => j === 0 || k !== 1);
const ANGLE = section((_, j, k) => j === 0 || k === 0);
const FUNNEL = revolvedMesh(chunks([0.1, 0, 0.101, 0, 0.401, 1, 0.4, 1], 2), 12);
/** A plate of 0.004 with a rectangular hole, whose half sides are given. */
const pierced = (x, z) =>
  blockMesh(
    [
      [-1, -x, x, 1],
      [0, 0.004],
      [-1, -z, z, 1],
    ],
    (i, _, k) => i !== 1 || k !== 1,
  );
const stem = (bottom) => boxMesh([0, bottom, -0.5], [0.004, 1, 0.5]);
const wire = (x, half) => boxMesh([x - half, -1, -half], [x + half, 1, half]);
/** A sheet that is drawn out along z from a line through the given x, y, x, y and so on. */
function folded(...numbers) {
  const points = chunks(numbers, 2);
  const vertices = points.flatMap(([x, y]) => [-0.7, 0.7].map((z) => [x, y, z]));
  return meshOf(
    vertices,
    points.slice(1).flatMap((_, i) => fan([2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2])),
  );
}
/** A Z section whose middle lies in `PLATE`, from x = 0 to `end`. */
const zed = (end) =>
  blockMesh(
    [
      [0, 0.002, end, end + 0.002],
      [-0.3, 0, 0.002, 0.3],
      [-0.4, 0.4],
    ],
    (i, j) => j === 1 || i + j === 2,
  );
const BOWL = mapFaces(sphereMesh(2), (face) => (face.some((vertex) => vertex % 3 === 0) ? [] : face));
const WAVES = gridMesh(4, (x, y) => (x * y) % 3);

const CASES = [
  ["a beam and one across it", BEAM, moved(turned(BEAM, Math.PI / 2), [0, 0.05, 0]), "crossing"],
  ["a beam and one at a slant", BEAM, moved(turned(BEAM, 0.3), [0.4, 0.07, 0]), "crossing"],
  ["a beam and one in line, but higher", BEAM, moved(BEAM, [1, 0.08, 0]), "crossing"],
  ["a beam and one that lies across it", BEAM, moved(turned(BEAM, 1), [0, 0.195, 0]), "touching"],
  ["beams that meet end to end", BEAM, moved(BEAM, [3.98, 0.08, 0.03]), "touching"],
  ["two tubes that cross", TUBE, moved(lying(TUBE), [0, 0, 0.07]), "crossing"],
  ["two tubes that graze", TUBE, moved(lying(TUBE), [0, 0, 0.18]), "touching"],
  ["a plate and a stem through it", PLATE, stem(-0.06), "crossing"],
  ["a plate and a stem that barely comes out", PLATE, stem(-0.02), "touching"],
  ["plates whose rims pass each other", PLATE, moved(stem(-1), [0, 0, 1.44]), "crossing"],
  ["plates whose rims nick", PLATE, moved(stem(-1), [0, 0, 1.48]), "touching"],
  ["a wire through a plate", PLATE, wire(0.3, 0.001), "crossing"],
  ["a slanted wire through a plate", PLATE, mapVertices(wire(0, 0.001), ([x, y, z]) => [x + y, y, z + y]), "crossing"],
  [
    "a wire at a shallow slant",
    PLATE,
    mapVertices(wire(0, 0.002), ([x, y, z]) => [x + y, 0.2 * y + z - x, z + x]),
    "crossing",
  ],
  ["a wall that just misses its slot", pierced(0.002, 0.5), boxMesh([0.008, -1, -0.4], [0.012, 1, 0.4]), "touching"],
  ["a wire beside its hole", pierced(0.002, 0.002), wire(0.1, 0.002), "crossing"],
  ["a wire that is tight in its hole", pierced(0.002, 0.002), wire(0, 0.0025), "touching"],
  ["a wire that is off the centre of its hole", pierced(0.008, 0.008), wire(0.005, 0.008), "touching"],
  [
    "a plate that is tight in its slot",
    pierced(0.003, 0.5),
    boxMesh([-0.004, -1, -0.51], [0.004, 1, 0.51]),
    "touching",
  ],
  ["two wires that cross", wire(0, 0.004), lying(wire(0, 0.003)), "touching"],
  ["a sheet through a plate", PLATE, moved(gridMesh(4), [-2.2, -2.3, 0.1]), "crossing"],
  ["plates face to face", PLATE, moved(PLATE, [0, 0.001, 0]), "touching"],
  ["plates face to face, and sunk", PLATE, moved(PLATE, [0, 0.0006, 0]), "touching"],
  [
    "a sheet on a plate of its size",
    PLATE,
    meshOf(
      [
        [-1, 0, -1],
        [1, 0, -1],
        [1, 0, 1],
        [-1, 0, 1],
      ],
      fan([0, 1, 2, 3]),
    ),
    "touching",
  ],
  ["a tube that is too wide for the one round it", TUBE, tubeMesh(0.097, 0.099, 1, 12), "touching"],
  ["a longer such tube, with other facets", TUBE, tubeMesh(0.097, 0.099, 2, 17), "touching"],
  ["a beam and itself", BEAM, BEAM, "same"],
  ["a beam and a copy that is cut otherwise", BEAM, beam([-2, 0.3, 2]), "same"],
  ["a beam and a copy that is a little off", BEAM, moved(BEAM, [0.01, 0.001, 0.001]), "same"],
  ["a plate and itself", PLATE, PLATE, "same"],
  ["a tube and itself", TUBE, TUBE, "same"],
  ["scraps of a ball and themselves", BOWL, BOWL, "same"],
  ["a sheet and a copy that is a little off", WAVES, moved(WAVES, [0.01, 0.01, -0.01]), "same"],
];

const CREASES = [
  ["a V whose crease is in a plate", PLATE, folded(0.5, 0.5, 0, 0, 0.5, -0.5), "crossing"],
  ["a sharp V whose crease is near a plate", PLATE, folded(0.8, 0.3, 0, 0.01, 0.8, -0.3), "crossing"],
  ["a V that dips into a plate", PLATE, folded(-0.5, 0.5, 0, -0.01, 0.5, 0.5), "touching"],
  ["an angle whose heel is in a plate", PLATE, mapVertices(ANGLE, ([x, y, z]) => [x / 2, y - z, y + z]), "crossing"],
  ["a sheet that changes sides where it is flush", PLATE, folded(-0.5, 0.5, -0.3, 0, 0.3, 0, 0.5, -0.5), "crossing"],
  ["a Z that changes sides where it is flush", PLATE, zed(0.3), "crossing"],
  ["a Z that hangs over the rim of a plate", PLATE, zed(0.995), "touching"],
  ["a Z that goes down through a slot", pierced(0.002, 0.5), moved(zed(0.3), [-0.295, 0.001, 0]), "touching"],
];

const IN_LINE = [
  ["tubes that are pushed together in line", TUBE, moved(TUBE, [0, 1.94, 0]), "crossing"],
  ["such tubes, a little off centre", TUBE, moved(TUBE, [0.004, 1.5, -0.007]), "crossing"],
  ["such tubes, with an odd number of facets", ODD_TUBE, moved(ODD_TUBE, [0, -1.2, 0]), "crossing"],
  ["tubes that meet end to end", TUBE, moved(TUBE, [0, 1.98, 0]), "touching"],
  ["a tube and a piece of it", tubeMesh(0.098, 0.1, 0.3, 12), TUBE, "inside"],
  ["a tube that slides in another", TUBE, moved(tubeMesh(0.096, 0.098, 1, 12), [0, 1, 0]), "touching"],
  ["a foil that is too wide for the tube round it", TUBE, tubeMesh(0.0975, 0.0982, 2, 12), "touching"],
  ["beams that are pushed together in line", BEAM, moved(BEAM, [3.9, 0, 0]), "crossing"],
  ["such beams, a little out of line", BEAM, moved(BEAM, [3, 0.015, -0.009]), "crossing"],
  ["beams that meet end to end in line", BEAM, moved(BEAM, [3.98, 0, 0]), "touching"],
  ["a beam and a piece of it", beam([-0.4, 0.5]), BEAM, "inside"],
  ["a beam and a bar between its flanges", BEAM, boxMesh([1, 0.011, 0.0035], [3, 0.199, 0.2]), "touching"],
  ["channels that are pushed together in line", CHANNEL, moved(CHANNEL, [1.5, 0, 0]), "crossing"],
  ["angles in line, which a short move parts", ANGLE, moved(ANGLE, [1.5, 0, 0]), "touching"],
  ["tapered tubes, which a short move parts", FUNNEL, moved(FUNNEL, [0, 0.002, 0]), "touching"],
];

describe("under a tolerance above the thickness of their walls", () => {
  test.each(CASES)("%s", (_, a, b, relation) => {
    const random = seededRandom(1);
    const [first, second] = [a, b].map((mesh) => new MeshShape(mesh));
    expect(relationOf(first, second, { tolerance })).toBe(relation);
    const rigid = randomRigid(random, 100);
    expect(relationOf(baked(a, rigid), baked(b, rigid), { tolerance })).toBe(relation);
    for (const [name, makeSetting] of SETTINGS) {
      const { pose, scale } = makeSetting(random);
      expect(clash(first.at(pose), second.at(pose), { tolerance: tolerance * scale }).relation, name).toBe(relation);
    }
  });

  test.each([...CREASES, ...IN_LINE])("%s", (name, a, b, relation) => {
    const random = seededRandom(name.length);
    const { pose, scale } = random.pick(SETTINGS)[1](random);
    const [first, second] = [a, b].map((mesh) => new MeshShape(mesh));
    expect(clash(first, second, { tolerance }).relation).toBe(relation);
    expect(relationOf(first.at(pose), second.at(pose), { tolerance: tolerance * scale })).toBe(relation);
  });
});

test("thin parts in random places clash if brute force proves twice the tolerance, and not if half of it parts them", () => {
  const random = seededRandom(4);
  const parts = [
    BEAM,
    TUBE,
    ANGLE,
    boxMesh([-0.3, 0, -0.5], [0.3, 0.002, 0.5]),
    boxMesh([-1, 0, 0], [1, 0.004, 0.012]),
  ];
  const outcomes = [];
  expectNoFaults(
    repeat(150, () => [random.pick(parts), baked(random.pick(parts), randomRigid(random, 0.25))]),
    (meshes) => {
      const [a, b] = meshes.map((mesh) => new MeshShape(mesh));
      const { depth } = clash(a, b, { tolerance });
      outcomes.push(depth > 0);
      if (depth > 0) {
        const moves = repeat(20, () => times(random.direction(), tolerance / 2));
        return moves.some((position) => !intersects(a, b.at({ position }))) && `reported at ${depth}`;
      }
      const overlap = provenOverlap(...meshes.map((mesh) => solidOf(trianglesOf(mesh))), 2 * tolerance);
      return overlap > 2 * tolerance && `missed at ${overlap}`;
    },
  );
  expectBothOutcomes(outcomes, 0.2);
});

/**
 * Two parts that share out the cells of a grid, so that they only touch. The middle cells are thin. That makes plates,
 * wires, slots and holes that all meet. It is null if the two pass through each other at an edge of the grid.
 */
function latticeOf(random) {
  const [thin, wide] = [random.pick([0.001, 0.002, 0.004, 0.008]), random.pick([0.1, 0.3])];
  const owners = new Map();
  const cells = cellsOfCube(4);
  for (let plate = 0, count = random.integer(4, 12); plate < count; plate++) {
    const across = random.integer(0, 2);
    const ranges = repeat(3, (axis) =>
      axis === across
        ? Array(2).fill(random.integer(1, 2))
        : [random.pick([0, 0, 1, 2]), random.pick([1, 2, 3, 3])].sort(),
    );
    for (const cell of cells) {
      const isIn = cell.every((index, axis) => index >= ranges[axis][0] && index <= ranges[axis][1]);
      if (isIn && !owners.has(keyOf(cell))) owners.set(keyOf(cell), plate & 1);
    }
  }
  const interleaves = (cell, u, v) => {
    const [a, b, c, d] = repeat(4, (k) =>
      owners.get(keyOf(cell.with(u, cell[u] + (k & 1)).with(v, cell[v] + (k >> 1)))),
    );
    return a === d && b === c && a + b === 1;
  };
  if (new Set(owners.values()).size < 2) return null;
  if (cells.some((cell) => [0, 1, 2].some((axis) => interleaves(cell, axis, (axis + 1) % 3)))) return null;
  const stations = Array(3).fill([0, wide, wide + thin, wide + 2 * thin, 2 * wide]);
  return [0, 1].map((part) => blockMesh(stations, (...cell) => owners.get(keyOf(cell)) === part));
}

test("interlocking thin parts that are shaken by half of the tolerance do not clash", () => {
  // The listed seeds have a slot, a hole or a corner between the directions in which walls are followed.
  const seeds = [10, 32, 50, 65, 73, 83, 188, 206, 224, 248, 284, 451, 715, 996, ...repeat(20, (i) => 1000 + i)];
  const cases = seeds.map((seed) => seededRandom(seed)).map((random) => [latticeOf(random), random]);
  expectNoFaults(
    cases.filter(([parts]) => parts),
    ([parts, random]) => {
      const length = random.between(0, tolerance / 2);
      const [a, b] = parts.map((part) => new MeshShape(part));
      const { depth } = clash(a, b.at({ position: times(random.direction(), length) }), { tolerance });
      return depth > 0 && `reported at ${depth}`;
    },
  );
});

test("a block that fills a hole in a slab only touches it, though a frame of the block's lies round the slab", () => {
  const random = seededRandom(5);
  expectNoFaults(
    repeat(16, (trial) => {
      const [half, hair] = [random.between(0.2, 1), 10 ** random.between(-9, -7)];
      // Every other slab is only a few tolerances thick.
      const height = trial % 2 ? random.between(0.001, 0.3) : random.between(1e-4, 4e-4);
      // A long step past the block is nearer to the frame at its side than to the frame ahead.
      const [xs, zs] = repeat(2, () => [-random.between(3, 6), -1, 1, random.between(1.05, 1.5)].map((x) => x * half));
      const framed = (stations, by) => [-7, stations[0], -half - by, half + by, stations[3], 7];
      const ring = (i, k) => Math.max(Math.abs(i - 2), Math.abs(k - 2));
      // The block is too wide along z and too narrow along x, so their faces cross at its corners.
      const block = blockMesh([framed(xs, -hair / 5), [0, height], framed(zs, hair)], (i, _, k) => ring(i, k) !== 1);
      const slab = blockMesh([xs, [0, height], zs], (i, _, k) => i !== 1 || k !== 1);
      const pose = randomRigid(random, 10);
      return [[block, slab].map((mesh) => baked(mesh, pose)), hair];
    }),
    ([meshes, hair]) => {
      const [block, slab] = meshes.map((mesh) => new MeshShape(mesh));
      const relation = relationOf(block, slab, { tolerance: 1e-4 });
      // Under a finer tolerance there is an overlap, of the width that the block has too much.
      const { depth } = clash(block, slab, { tolerance: hair / 4 });
      return (relation !== "touching" || !(depth > 0 && depth < 2 * hair)) && `${relation}, ${depth} for ${hair}`;
    },
  );
});

describe("the depth of a crossing", () => {
  test.each([0.06, 0.08, 0.5])(
    "of beams that share %d of their length is a little below the move that parts them",
    (shared) => {
      const { depth } = clash(new MeshShape(BEAM), new MeshShape(moved(BEAM, [4 - shared, 0, 0])), { tolerance });
      // A move to the side, by half of a flange, leaves only flanges that lie in one plane.
      expect(depth).toBeGreaterThan(Math.min(shared, 0.11) / 2.5);
      expect(depth).toBeLessThanOrEqual(Math.min(shared, 0.11));
    },
  );

  const box = (min, max) =>
    new BoxShape({ halfExtents: times(subtract(max, min), 0.5) }).at({ position: times(add(min, max), 0.5) });
  const whole = (min, max) => new MeshShape(boxMesh(min, max));
  const cut = (min, max) => {
    const stations = (k) =>
      repeat(max[k] - min[k] < 0.1 ? 2 : 8, (i) => i).map(
        (i, _, all) => min[k] + ((max[k] - min[k]) * i) / (all.length - 1),
      );
    return new MeshShape(blockMesh(repeat(3, stations), () => true));
  };

  test.each([
    ["meshes", whole, whole],
    ["fine meshes", cut, cut],
    ["boxes", box, box],
    ["a box and a mesh", box, cut],
  ])("of two plates, as %s, is about the shortest move that parts them", (_, makeA, makeB) => {
    const random = seededRandom(2);
    for (let trial = 0; trial < 20; trial++) {
      const [below, beside, past] = repeat(3, () => random.between(0.005, 0.2));
      const pose = randomRigid(random, 10);
      const [a, b] = [makeA([-beside, 0, -1], [1, 0.001, past]), makeB([0, -below, 0], [0.001, 1, 1])].map((body) =>
        new CompoundShape([body]).at(pose),
      );
      const move = Math.min(below + 0.001, beside + 0.001, past);
      const { relation, depth } = clash(a, b, { tolerance });
      const label = `${[below, beside, past]}`;
      if (move <= tolerance) expect(relation, label).toBe("touching");
      if (move > 2 * tolerance) expect(depth, label).toBeGreaterThan(move / 2);
      expect(depth, label).toBeLessThanOrEqual(move * (1 + 1e-9));
    }
  });
});

describe("thin shapes that are no meshes", () => {
  const disc = new CylinderShape({ radius: 1, halfHeight: 0.001 });
  const rod = new CylinderShape({ radius: 0.002, halfHeight: 1 });
  const foil = new BoxShape({ halfExtents: [0.001, 1, 1] });
  const sheets = new CompoundShape([new MeshShape(WAVES), foil.at({ position: [9, 0, 0] })]);

  test.each([
    ["a rod through a disc", rod, [0.3, 0, 0.2], disc, "crossing"],
    ["a rod on a disc", rod, [0.3, 0.99, 0.2], disc, "touching"],
    ["a rod through a mesh", rod, [0.3, 0, 0.2], new MeshShape(PLATE), "crossing"],
    ["a foil through a disc", foil, [0.2, 0.1, 0], disc, "crossing"],
    ["a foil at the rim of a disc", foil, [0.985, 0.1, 0], disc, "touching"],
    ["a disc on a disc", disc, [0, 0.002, 0], disc, "touching"],
    ["a disc and itself", disc, [0, 0, 0], disc, "same"],
    ["a rod and itself", rod, [0, 0, 0], rod, "same"],
    ["a foil and itself", foil, [0, 0, 0], foil, "same"],
    ["a compound with a sheet, and itself", sheets, [0, 0, 0], sheets, "same"],
  ])("%s", (_, a, shift, b, relation) => {
    const random = seededRandom(3);
    for (const pose of [translation([0, 0, 0]), ...repeat(3, () => randomRigid(random, 10))]) {
      expect(relationOf(a.at(compose(pose, translation(shift))), b.at(pose), { tolerance })).toBe(relation);
    }
  });
});

test("a copy's depth is just above the tolerance, so it still ranks as an overlap", () => {
  const shape = new MeshShape(PLATE);
  const { depth, distance } = clash(shape, shape, { tolerance });
  expect(distance).toBe(0);
  expect(depth).toBeGreaterThan(tolerance);
  expect(depth).toBeCloseTo(tolerance, 12);
});

test("thick parts that fit tightly on a step only touch", () => {
  // A move of (0, 0.2, 0.4) parts them, although no move along one of the steps' faces does.
  const upper = blockMesh(
    [
      [-9, 0],
      [-2.2, -0.1, 9],
      [-9, -0.4, 9],
    ],
    (_, j, k) => j + k > 0,
  );
  const lower = blockMesh(
    [
      [-12, 5],
      [-9, -2, 0],
      [-12, 0, 12],
    ],
    (_, j, k) => j + k < 2,
  );
  expect(relationOf(upper, lower, { tolerance: 0.5 })).toBe("touching");
});

test.each([0, 1e-45, 1e-12])(
  "a wire of radius %d crosses a sheet that it passes through, and not one that it lies on",
  (radius) => {
    const random = seededRandom(9);
    const wire = new CapsuleShape({ radius, halfHeight: 1 });
    const sheets = [
      new ConeShape({ radius: 1.5, halfHeight: 0 }),
      new BoxShape({ halfExtents: [1, 0, 1] }),
      new MeshShape({ positions: [-2, 0, 2, 2, 0, 2, 0, 0, -2] }),
    ];
    for (const sheet of sheets) {
      for (const x of [0, 0, 1000, 1000]) {
        const relationAt = (position, quaternion) =>
          clash(wire.at({ position, quaternion }), sheet.at({ position: [x, 0, 0] }), { tolerance }).relation;
        expect(relationAt(add(random.point(0.2), [x, 0, 0]), [...random.point(0.3), 1])).toBe("crossing");
        expect(relationAt([x, 0, 0.1], [0, 0, 1, 1])).toBe("touching");
        expect(relationAt([x, 1 - tolerance / 2, 0.1], [0, 0, 0, 1])).toBe("touching");
      }
    }
  },
);
