// Parts that fit or collide, with the time at which the faces that block them meet, by a closed form.
import { CompoundShape, MeshShape, World } from "carom";
import { box, capsule, cone, cylinder, halfSpace, rotationAbout, shapeOf, sphere } from "../narrowphase/solids.js";
import {
  baked,
  boxMesh,
  cubeMesh,
  fan,
  gridMesh,
  joined,
  mapFaces,
  mapVertices,
  meshOf,
  soupOf,
  sphereMesh,
  trianglesOf,
} from "../support/meshes.js";
import { compose, IDENTITY, scaling, shifted, translation } from "../support/poses.js";
import { chunks, repeat } from "../support/vectors.js";
import { blockMesh, revolvedMesh, tubeMesh } from "./parts.js";

const at = (...position) => translation(position);
const slide = (from, to) => [at(...from), at(...to)];
const by = (...move) => [IDENTITY, at(...move)];
const turn = (axis, angle, place = [0, 0, 0]) => [at(...place), shifted(rotationAbout(axis, angle), place)];
const triangle = (...numbers) => meshOf(chunks(numbers, 3), [[0, 1, 2]]);

/** A hole of radius 1 from y = -2 to 2, and a pin that fills it, with its head on the top. */
const housing = tubeMesh(1, 3, 2, 8);
const pinOf = (radius) => revolvedMesh(chunks([0, -2, radius, -2, radius, 2, 2, 2, 2, 3, 0, 3], 2), 8);
const pin = pinOf(1);
const SAG = 1 - Math.cos(Math.PI / 8);
const cube = cubeMesh(0, 1);
const cabinet = blockMesh(
  [
    [-1, 0, 4],
    [-1, 0, 1, 2],
    [-1, 0, 1, 2],
  ],
  (i, j, k) => i * j * k !== 1,
);
/** It has a groove that a rail of 1 by 1 fills. */
const saddle = blockMesh(
  [
    [0, 1],
    [-1, 0, 1, 2],
    [0, 1, 2],
  ],
  (_, j, k) => j !== 1 || k !== 0,
);
const channel = meshOf(
  chunks([0, -1, 0, 1, 1, 1, 1, -1], 2).flatMap((corner) => [-9, 9].map((x) => [x, ...corner])),
  [0, 2, 4].flatMap((i) => fan([i, i + 1, i + 3, i + 2])),
);
const sheet = baked(gridMesh(12), at(-2, -2, 0));
const fin = triangle(0, 0, 0, 1, 0, 1, -1, 0, 1);
const rough = gridMesh(6, (x, y) => 0.0004 * Math.sin(2 * x + 3 * y));
const flake = triangle(0, 0, 0, 1, 0, 0, 0, 1, 0);
const plate = boxMesh([0, 0, 0], [1, 1, 0.001]);
const tiles = repeat(24, (i) => boxMesh([i % 8, (i >> 3) - 1, -1], [(i % 8) + 1, i >> 3, 0]));
const wall = boxMesh([6, -9, 0.5], [6.000001, 9, 3]);
const thinTube = tubeMesh(1, 1.001, 2, 8);
/** A solid from -2 to 2, with a small square missing at each end of the x axis. */
const stations = [-2, -0.5, 0.5, 2];
const holed = soupOf(
  trianglesOf(blockMesh([[-2, 2], stations, stations], () => true)).filter((corners) =>
    corners.some(([, y, z]) => Math.max(Math.abs(y), Math.abs(z)) > 1),
  ),
);
const block = box(0.5);
/** Sheets of 1 by 1 whose triangles are 1.7 tolerances wide, at a tolerance of 0.05. */
const fineOf = (height) => baked(gridMesh(12, height), scaling(1 / 12, 1 / 12, 1));
const fine = fineOf();
const dish = fineOf((x, y) => ((x - 6) ** 2 - (y - 6) ** 2) / 400);
const slats = baked(gridMesh(1), scaling(1, 1 / 12, 1));
const slatted = joined(...repeat(12, (i) => baked(slats, at(0, i / 12, 0))));
/** A plate 0.001 thick, with a hole from (0, 0) to the given corner. */
const pierced = (x, y) =>
  blockMesh(
    [
      [-1, 0, x, 2],
      [-1, 0, y, 2],
      [0, 0.001],
    ],
    (i, j) => i !== 1 || j !== 1,
  );
/** Two upright rough sheets, to one side. The first rubs on the second as it drops. */
const upright = (mesh) => mapVertices(mesh, ([x, y, z]) => [z - 2, x / 10, y / 10]);
const rubbing = upright(gridMesh(4, (x, y) => 0.02 * Math.sin(2 * x + 3 * y)));
const rubbed = baked(upright(gridMesh(24, (x, y) => 0.02 * Math.sin(3 * x + 2 * y))), at(0, -1, -1));
const drop = (x, y) => slide([x, y, 1], [x, y, -3]);
const foilTube = tubeMesh(1, 1.001, 0.2, 24);

/** The name, A, B, A's two poses, the time (null if clear), and the tolerance if that is not the default. */
export const SCENES = [
  ["a pin leaves its hole", pin, housing, by(0, 10, 0), null],
  ["a pin cannot go deeper", pin, housing, by(0, -10, 0), 0],
  ["a pin cannot go sideways", pin, housing, by(1, 0, 0), 0],
  ["a pin enters until its head rests", pin, housing, slide([0, 7, 0], [0, -3, 0]), 0.7],
  ["a pin enters exactly", pin, housing, slide([0, 7, 0], [0, 0, 0]), null],
  ["a fat pin does not enter", pinOf(1.001), housing, slide([0, 7, 0], [0, -3, 0]), 0.3],
  ["a press fit slides", pinOf(1.009), housing, by(0, 10, 0), null, 0.01],
  ["an inside-out pin leaves", mapFaces(pin, ([a, b, c]) => [a, c, b]), housing, by(0, 10, 0), null],
  ["a pin's facets stop it turning", pin, housing, turn([0, 1, 0], 3), 0],
  ["a pin turns if the tolerance covers its facets", pin, housing, turn([0, 1, 0], 3), null, 1.01 * SAG],
  ["a pin that clears the facets turns", pinOf(1 - SAG), housing, turn([0, 1, 0], 3), null],
  [
    "a cylinder screws out of a faceted hole",
    cylinder(1 - SAG, 2),
    housing,
    [IDENTITY, turn([0, 1, 0], 3, [0, 9, 0])[1]],
    null,
  ],
  ["a ball falls through a hole that it fits", sphere(1 - SAG), housing, slide([0, 5, 0], [0, -5, 0]), null],
  ["a ball rests on a hole", sphere(1.25 * (1 - SAG)), housing, slide([0, 5, 0], [0, -5, 0]), 0.3 - 0.075 * (1 - SAG)],
  ["a drawer opens", boxMesh([0, 0, 0], [4, 1, 1]), cabinet, by(9, 0, 0), null],
  ["a drawer closes", boxMesh([0, 0, 0], [4, 1, 1]), cabinet, slide([6, 0, 0], [-2, 0, 0]), 0.75],
  ["a saddle rides a rail", saddle, boxMesh([-9, 0, -1], [9, 1, 1]), by(20, 0, 0), null],
  ["a saddle rides an open channel", saddle, channel, by(20, 0, 0), null],
  ["a saddle rides a box", saddle, { parts: [[box(9, 0.5, 1), at(0, 0.5, 0)]] }, by(20, 0, 0), null],
  ["equal cubes meet in line", cube, cube, slide([-3, 0, 0], [5, 0, 0]), 0.25],
  ["thin tubes meet in line", thinTube, thinTube, slide([0, 6, 0], [0, -10, 0]), 0.125, 0.005],
  ["a cube slides over a grid", cube, sheet, by(7, 3, 0), null],
  ["a cube slides over a grid into a wall", cube, joined(sheet, wall), by(1000, 300, 0), 0.005],
  ["a cube slides over tiles of one mesh", cube, joined(...tiles, wall), by(10, 0.3, 0), 0.5],
  ["a box slides over tiles of a compound", block, { parts: [...tiles, wall] }, slide([1, 0, 0.5], [10, 1, 0.5]), 0.5],
  ["a cube slides over tiles of a world", cube, { bodies: [...tiles, wall] }, by(10, 0, 0), 0.5],
  ["a cube slides over a hole", cube, joined(housing, cubeMesh(5, 6)), slide([-2.5, 2, -0.3], [3, 2, 0.2]), null],
  ["a sunken cube is lifted", cube, cabinet, slide([1, -0.5, 1.992], [1, -0.5, 4]), null, 0.01],
  ["a rough sheet glides over another", rough, rough, slide([0.3, 0.2, 0.0015], [4, 3, 0.0015]), null, 0.001],
  ["a cube spins on a grid", cube, joined(sheet, wall), turn([0, 0, 1], 3), null],
  ["a cube tips into a grid", cube, sheet, turn([0, 1, 0], 1), 0],
  ["a cube tips over its edge, and lands", cube, sheet, turn([0, 1, 0], -2), Math.PI / 4],
  [
    "a door swings into its frame",
    boxMesh([0, -0.1, 0], [2, 0, 3]),
    boxMesh([-1, 1, -1], [0, 4, 4]),
    turn([0, 0, 1], 3),
    Math.PI / 6,
  ],
  [
    "a ball rolls over a grid",
    sphere(0.5),
    joined(sheet, wall),
    [at(0, 0, 0.5), turn([0, 1, 0], 3, [10, 0, 0.5])[1]],
    0.55,
  ],
  ["a capsule slides on a half-space", capsule(1, 1), halfSpace(), slide([0, 2, 0], [1e4, 2, 0]), null],
  ["a half-space rises to a mesh", halfSpace(), cube, slide([0, -1, 0], [9, 3, 0]), 0.25],
  ["a cone lands on its tip", cone(1, 1), boxMesh([-2, 3, -2], [2, 4, 2]), by(0, 8, 0), 0.25],
  [
    "a bullet meets a thin wall",
    baked(sphereMesh(1), scaling(0.01)),
    wall,
    slide([-94.01, 0, 1], [9905.99, 0, 1]),
    0.01,
  ],
  ["a box meets a sheet", block, sheet, slide([0.5, 0.5, 1], [0.5, 0.5, -999]), 0.0005],
  ["a fin slides on a grid", fin, sheet, by(5, 2, 0), null],
  ["a fin cuts a grid along an internal edge", fin, sheet, slide([0, 0, 1], [0, 0, -9]), 0.1],
  ["a fin cuts into a grid's rim", triangle(0, 0, 0, -1, 0, 1, -1, 0, -1), sheet, slide([-3, 0, 0], [17, 0, 0]), 0.05],
  ["a sheet does not pass through a sheet", flake, sheet, slide([0.2, 0, 1], [3, 2, -3]), 0.25],
  ["a sheet comes to rest on a sheet", flake, sheet, slide([0.2, 0, 1], [3, 2, 0]), null],
  ["a sheet passes the rim of a sheet", flake, sheet, slide([10, 0, 1], [10, 0, -3]), null],
  [
    "a sheet does not swing through a sheet",
    flake,
    sheet,
    [rotationAbout([0, 1, 0], -1), rotationAbout([0, 1, 0], 1)],
    0.5,
  ],
  ["a foil does not pass through a foil", box(1, 1, 1e-7), box(2, 2, 1e-7), slide([0, 0, -1], [0, 0, 3]), 0.25],
  ["a plate does not pass through a plate", plate, plate, slide([0.3, 0.2, 1.001], [0.3, 0.2, -2.999]), 0.25, 0.002],
  ["a fine sheet does not pass through another", fine, fine, drop(0.3, 0.2), 0.25, 0.05],
  ["a curved sheet does not pass through another", dish, joined(dish, wall), drop(0, 0), 0.25, 0.05],
  ["a sheet of slivers does not pass through another", slatted, joined(slatted, wall), drop(0, 0), 0.25, 0.05],
  ["a speck does not pass through a fine sheet", box(0.004), fine, drop(0.5, 0.5), 0.249, 0.05],
  ["a sheet does not sink through a grid at a slant", flake, sheet, slide([0, 0, 0.004], [8, 7, -0.004]), 0.5, 0.001],
  ["a plate of 1.5 tolerances does not pass a sheet", boxMesh([0, 0, 0], [1, 1, 0.015]), sheet, drop(0, 0), 0.25, 0.01],
  ["plates of 0.9 tolerances do not pass", plate, plate, slide([0.3, 0, 1.001], [0.3, 0, -2.999]), 0.25, 0.0011],
  ["a sheet's corner does not pass another's", gridMesh(1), gridMesh(1), drop(0.95, -0.95), 0.25, 0.01],
  ["thin wires do not cross", box(1, 0.001, 0.001), box(0.001, 1, 0.001), drop(0.5, 0.5), 0.2495, 0.01],
  [
    "a wall that rubs does not hide a sheet that passes",
    joined(fine, rubbing),
    joined(fine, rubbed),
    slide([0, 0, 1], [0, 0, -1]),
    0.5,
    0.05,
  ],
  ["a fine sheet comes to rest on another", fine, fine, slide([0, 0, 1], [0.2, 0, -0.04]), null, 0.05],
  ["a fine sheet nicks another's rim", fine, fine, drop(0.96, 0), null, 0.05],
  ["a fine sheet falls through a hole that it fills", fine, pierced(1, 1), drop(0, 0), null, 0.05],
  ["a thin tab goes through its slot", boxMesh([0, 0, 0], [1, 0.002, 1]), pierced(1, 0.002), drop(0, 0), null, 0.01],
  ["a thin tube turns in another", foilTube, baked(foilTube, scaling(1.01)), turn([0, 1, 0], 1), null, 0.02],
  ["a sheet slides on a sheet", flake, sheet, by(20, 7, 0), null],
  [
    "a sunken sheet meets a wall",
    triangle(0, 0, 0, 1, 0.5, 0, 0, 1, 0),
    cabinet,
    slide([2, 0, -1e-6], [-6, 0, -1e-6]),
    0.25,
  ],
  [
    "a cube meets a union of shells",
    cube,
    joined(cubeMesh(-1, 2), cubeMesh(-2, 1.5)),
    slide([4, 0, 0], [-4, 0, 0]),
    0.25,
  ],
  ["a cube starts in two shells", cube, joined(cubeMesh(-1, 2), cubeMesh(-2, 1.5)), by(9, 0, 0), "initial"],
  ["a box cannot pass the holes of a solid", box(0.1), holed, slide([-3.1, 0, 0], [16.9, 0, 0]), 0.05],
  ["a solid's holes cannot pass a cube", holed, cubeMesh(-0.1, 0.1), slide([-3.1, 0, 0], [16.9, 0, 0]), 0.05],
  ["a cube slides over a solid's hole", cube, holed, slide([2, -4, -0.3], [2, 4, -0.3]), null],
];

/**
 * Where no one pair of faces meets first, the time is good to one tolerance over the speed at which they close. The
 * contract allows two. The pin's default tolerance is 5e-5.
 */
export const TIME_ERRORS = {
  "a pin cannot go sideways": 5e-5 / Math.cos(Math.PI / 8),
  "a pin's facets stop it turning": 5e-5 / (3 * Math.sin(Math.PI / 8)),
  "a curved sheet does not pass through another": 0.05 / 4,
};

const shapeFor = (data) => (data.positions && !data.kind ? new MeshShape(data) : shapeOf(data));

/** The scene under a similarity. */
export function place([, a, b, [from, to]], pose) {
  const motion = shapeFor(a).moving(compose(pose, from), compose(pose, to));
  const partOf = (part) => (Array.isArray(part) ? shapeFor(part[0]).at(part[1]) : shapeFor(part));
  const shapes = b.bodies?.map(shapeFor) ?? [b.parts ? new CompoundShape(b.parts.map(partOf)) : shapeFor(b)];
  const bodies = shapes.map((shape) => shape.at(pose));
  if (!b.bodies) return { motion, target: bodies[0] };
  const target = new World();
  for (const body of bodies) target.add(body);
  return { motion, target };
}
