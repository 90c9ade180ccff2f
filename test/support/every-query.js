// Runs in Node and, bundled, in a browser. Inputs come from arithmetic alone: engines differ on Math.sin and its like.
import * as carom3d from "carom";
import * as carom2d from "carom/2d";
import { createPool } from "carom/parallel";
import { queries2d } from "./every-2d-query.js";
import { queriesOnRegions } from "./every-region-query.js";
import { queriesOnVoxels } from "./every-voxel-query.js";
import { cubeMesh, joined } from "./meshes.js";
import { seededRandom } from "./random.js";

const random = seededRandom(5);
const numbers = Float64Array.from({ length: 15_000 }, () => random.between(-1, 1));
const take = (start, length) => numbers.slice(start, start + length);
const some = (answer) => Array.from({ length: 40 }, (_, i) => answer(i));
const soup = (start, triangles = 400, size = 1 / 8) =>
  take(start, 9 * triangles).map((value, i) => numbers[start + i - (i % 9) + (i % 3)] + size * value);
const box = (start, size) => [...take(start, 3), ...take(start, 3).map((value) => value + size)];
const boxes = (start) => some((i) => box(start + 3 * i, 0.5)).flat();
const poseAt = (start, x = 0) => ({
  position: [x, numbers[start] / 2, numbers[start + 1] / 2],
  quaternion: take(start + 2, 4),
});
const rotating = (shape, start) => shape.moving(poseAt(start, 4), poseAt(start + 6, -1));
const rays = take(8000, 6 * 1000);
const points = take(8000, 3 * 300);

function bareQueries(carom) {
  const queries = take(0, 72 * 200);
  const sphere = (start) => [...take(start, 3), 0.6];
  return {
    trianglesIntersect: () => [
      carom.trianglesIntersectBatch(queries.map((value) => Math.round(2 * value))),
      some((i) => carom.trianglesIntersect(take(i, 9), take(50 + i, 9))),
    ],
    vertexFaceImpact: () => [carom.vertexFaceImpactBatch(queries), some((i) => carom.vertexFaceImpact(take(i, 24)))],
    edgeEdgeImpact: () => [
      carom.edgeEdgeImpactBatch(queries, { separation: 0.01 }),
      some((i) => carom.edgeEdgeImpact(take(i, 24))),
    ],
    trianglesImpact: () => [carom.trianglesImpactBatch(queries), some((i) => carom.trianglesImpact(take(i, 36)))],
    separatingPlane: () => some((i) => carom.separatingPlane(take(i, 9), take(50 + i, 9))),
    overlaps: () =>
      some((i) => [carom.spheresOverlap(sphere(i), sphere(50 + i)), carom.boxesOverlap(box(i, 1), box(50 + i, 1))]),
    pointPlaneDistance: () => some((i) => carom.pointPlaneDistance(take(i, 3), take(50 + i, 4))),
    intersectLinePlane: () => some((i) => carom.intersectLinePlane(take(i, 3), take(50 + i, 3), take(99 + i, 4))),
    intersectSegmentTriangle: () =>
      some((i) => carom.intersectSegmentTriangle(take(i, 3), take(50 + i, 3), take(99 + i, 9))),
    tessellate: () => carom.tessellate(take(0, 2 * 48), { tolerance: 0.05 }),
    broadPhases: () =>
      ["auto", "sweep", "tree", "grid", "octree"].map((method) => {
        const phase = new carom.BroadPhase({ method });
        return [carom.overlappingPairs(boxes(0), { method }), phase.update(boxes(200)), phase.update(boxes(400))];
      }),
  };
}

function queriesOnShapes(carom) {
  const meshF64 = new carom.MeshShape({ positions: soup(0) });
  const meshF32 = new carom.MeshShape({ positions: Float32Array.from(soup(4000)) });
  const placed = meshF32.at({ position: take(1, 3), quaternion: take(4, 4), scale: [1, -1.5, 0.75] });
  // Each triangle twice over makes a closed mesh.
  const closed = new carom.MeshShape({ positions: [...soup(0), ...soup(0)] });
  // Two tetrahedra that cross, the first with a crack.
  const tetrahedron = (at) =>
    [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3].flatMap((k) => [1, 2, 3].map((i) => at + 3 * (i === k)));
  const shells = new carom.MeshShape({ positions: [...tetrahedron(-1).with(0, 1e-9 - 1), ...tetrahedron(-0.7)] });
  const blocks = new carom.MeshShape(joined(cubeMesh(-0.9, -0.1), cubeMesh(0.1, 0.7)));
  const end = soup(0).map((value, i) => value + numbers[4000 + i] / 8);
  const shaken = meshF64.deforming(end);
  const size = { radius: 0.3, halfHeight: 0.4, halfExtents: [0.2, 0.3, 0.4], positions: take(50, 3 * 20) };
  const solids = ["Sphere", "Box", "Capsule", "Cylinder", "Cone", "Hull"].map((is) => new carom[`${is}Shape`](size));
  const hull = solids.at(-1);
  const compound = new carom.CompoundShape(solids.map((solid, i) => solid.at(poseAt(200 + 6 * i))));
  const targets = [...solids, compound, new carom.HalfSpaceShape({ plane: [1, 0.1, 0.2, 0] }), meshF64];
  const eachPair = (query) => solids.flatMap((solid, i) => targets.map((target) => query(solid, target, 300 + 12 * i)));
  function makeWorld() {
    const made = new carom.World();
    for (const [i, target] of targets.entries()) made.add(target.at(poseAt(500 + 6 * i, i / 4)));
    return made;
  }
  const world = makeWorld();
  const ends = targets.flatMap((target, id) => [...target.at(poseAt(600 + 6 * id, 1)).matrix]);
  function configurations() {
    const arm = new carom.World();
    const ids = [...solids, compound, blocks].map((shape, i) => arm.add(shape.at(poseAt(6 * i, 2 * i)))).slice(3);
    const matrixAt = (start) => [
      ...hull.at({ position: take(start, 3).map((x) => 4 * x), quaternion: take(start + 3, 4) }).matrix,
    ];
    return [arm, ids, some((i) => ids.map((id) => matrixAt(70 * i + 7 * id))).flat(2)];
  }
  const eachRay = (query) => some((i) => query([meshF64, world][i % 2], take(6 * i, 3), take(100 + i, 3)));
  const eachPoint = (query) => some((i) => query([blocks, compound][i % 2], take(3 * i, 3)));
  const include = ["segments"];
  return {
    // A pool can answer these.
    heightField(on) {
      const heights = take(0, 12 * 9).map((value) => value / 4);
      const field = new carom.HeightFieldShape({ columns: 12, rows: 9, heights, cellSize: [0.2, 0.25] });
      field.setHeights({ column: 3, row: 2, columns: 2, rows: 3, heights: take(200, 6) });
      field.setHole(4, 6, true);
      const ground = field.at({ position: [-1.1, 0.2, -1], quaternion: [0.1, 0.2, 0, 1] });
      const sunk = [...solids, blocks].map((shape, i) => shape.at(poseAt(6 * i)));
      return [
        on.raycastBatch(ground, take(0, 600), { include: ["normal"] }),
        on.signedDistanceBatch(ground, points),
        on.sweepSphereBatch(ground, take(0, 600), 0.01),
        sunk.map((body) => carom.contacts(body, ground)),
        carom.pushOut(sunk[0], ground),
        carom.moveCharacter(ground, solids[2], [0, 0, 0], [0.5, -0.1, 0]),
        field.toMeshData(),
      ];
    },
    buildMesh: async (on) => (await on.buildMesh({ positions: soup(0, 1600, 1 / 64) })).serialize(),
    clashes: (on) => on.clashes(world, { tolerance: 0.01, clearance: 0.05 }),
    clashesBetween: (on) => on.clashes(world, { between: [world.ids().slice(0, 12), world.ids().slice(8)] }),
    intersectsBatch: (on) => on.intersectsBatch(...configurations(), { margin: 0.05 }),
    firstIntersection: (on) => on.firstIntersection(...configurations()),
    distanceBatch: (on) => on.distanceBatch(...configurations()),
    worldRays: (on) => on.raycastBatch(world, rays, { exclude: [7], include: ["normal", "part"] }),
    raycastBatch: (on) => on.raycastBatch(placed, rays, { include: ["point", "normal", "barycentric"] }),
    occludedBatch: (on) => on.occludedBatch(meshF64, rays, { maxDistance: 0.5 }),
    closestPointBatch: (on) => [placed, compound].map((target) => on.closestPointBatch(target, points)),
    closestNormals: (on) =>
      targets.map((target) => on.closestPointBatch(target, take(0, 90), { include: ["normal", "barycentric"] })),
    containsBatch: (on) => on.containsBatch(closed, [...points, ...soup(0)]),
    signedDistanceBatch: (on) => on.signedDistanceBatch(placed, points, { rule: "winding" }),
    signedDistanceBySide: (on) => on.signedDistanceBatch(placed, points, { rule: "side" }),
    signedDistanceInShells: (on) => on.signedDistanceBatch(shells, points),
    sweepSphereBatch: (on) => on.sweepSphereBatch(placed, rays, 0.01),
    entryOptions(on) {
      const spoilt = Array.from(rays, (value, i) => (i % 47 ? value : NaN));
      const excludeEach = Array.from({ length: rays.length / 6 }, (_, i) => (i % 10) - 1);
      return on.raycastBatch(world, spoilt, { invalid: "miss", excludeEach });
    },
    slidingSweeps: (on) => targets.map((target) => on.sweepSphereBatch(target, take(0, 300), 0.05, { slide: true })),
    intersections: (on) => [meshF64, compound].map((body) => on.intersections(body, placed, { include })),
    selfIntersections: (on) => on.selfIntersections(meshF64, { include }),
    selfTimeOfImpact: (on) => on.selfTimeOfImpact(shaken, { separation: 0.001, slide: true }),
    groupedImpacts(on) {
      const vertexGroups = Array.from({ length: meshF64.vertexCount }, (_, vertex) => (vertex >> 5) % 3);
      return [on.selfTimeOfImpact(shaken, { vertexGroups }), on.featureImpacts(shaken, undefined, { vertexGroups })];
    },
    volumes: (on) =>
      ["obb", "sphere"]
        .map((volume) => new carom.MeshShape(meshF32.toMeshData(), { volume }))
        .map((shape) => on.intersections(shape, shape.at({ quaternion: take(4, 4) }))),

    pointsAndLines: (on) =>
      [carom.PointCloudShape, carom.LinesShape].flatMap((Type) => {
        const shape = new Type({ positions: soup(0, 100), radius: 0.02 });
        shape.update(soup(0, 100).with(7, 0.5), { vertices: [2] });
        const body = shape.at(poseAt(20));
        return [
          on.raycastBatch(body, take(0, 600), { include: ["normal"] }),
          on.signedDistanceBatch(body, points),
          on.sweepSphereBatch(body, take(0, 600), 0.01),
          on.intersections(body, blocks, { include }),
          [hull, blocks, shape].map((other) => [carom.distance(body, other), carom.contacts(body, other)]),
          carom.timeOfImpact(rotating(blocks, 400), body, { slide: true }),
        ];
      }),

    ...queriesOnRegions(carom, numbers, [...targets, placed, shells, world]),
    shapes: () => [targets.map(({ bounds }) => bounds), hull.toMeshData(), meshF64.closed, closed.closed, shells.solid],
    serialize: () => carom.MeshShape.deserialize(meshF64.serialize()).serialize(),
    update() {
      const mesh = new carom.MeshShape({ positions: soup(0) });
      return [end, soup(4000)].map((positions) => [mesh.update(positions), carom.raycastBatch(mesh, rays)]);
    },
    updateSome() {
      const mesh = new carom.MeshShape({ positions: soup(0) });
      mesh.update(soup(4000), { vertices: some((i) => 29 * i) });
      return [mesh.bounds, carom.raycastBatch(mesh, rays), mesh.serialize()];
    },
    setShape() {
      const edited = makeWorld();
      edited.detect({ include: ["contacts"] });
      for (const id of [1, 2, 4]) edited.setShape(id, edited.get(id + 1).shape);
      return edited.detect({ include: ["contacts"] });
    },
    detect() {
      const edited = makeWorld();
      const first = edited.detect({ margin: 0.05, include: ["contacts"] });
      edited.remove(3);
      edited.setPose(4, poseAt(700));
      edited.setPoseBatch([0, 1], ends.slice(0, 32));
      edited.setOptions(2, { mask: 0 });
      edited.ignorePair(5, 6);
      return [first, edited.detect({ margin: 0.05, include: ["contacts"] }), edited.get(1).matrix];
    },
    predict: () => world.predict(world.ids(), ends, { slide: true }),
    overlapping: () => world.overlapping(placed),
    moveCharacter: () => solids.map((solid) => carom.moveCharacter(world, solid, [6, 1, 0], [-6, -1, 0.1])),
    ride() {
      const level = new carom.World();
      const deck = new carom.BoxShape({ halfExtents: [9, 1, 9] });
      const ids = [level.add(deck.at({ position: [0.1, -1.9, 0], quaternion: [0.02, 0.1, 0, 1] })), level.add(placed)];
      const moved = { ids, from: [...deck.at({ position: [0, -2, 0] }).matrix, ...placed.matrix] };
      return solids.flatMap((solid) => {
        const { position } = carom.moveCharacter(deck.at({ position: [0, -2, 0] }), solid, [4, 3, 0], [0, -9, 0]);
        return [undefined, null].map((up) => carom.moveCharacter(level, solid, position, [-3, -1, 0], { moved, up }));
      });
    },
    rays: () => [carom.raycast, carom.raycastAll, carom.occluded].map(eachRay),
    points: () => [carom.closestPoint, carom.contains, carom.signedDistance].map(eachPoint),
    closestPointAll: () => eachRay((target, point) => carom.closestPointAll(target, point, { limit: 5 })),
    sweepSphereAll: () => eachRay((target, from, to) => carom.sweepSphereAll(target, from, to, 0.02)),
    sweepSphere: () => eachRay((target, from, to) => carom.sweepSphere(target, from, to, 0.02)),
    intersects: () => some((i) => carom.intersects([meshF32, hull][i % 2].at(poseAt(i, i / 12)), meshF64)),
    distance: () => carom.distance(placed, meshF64.at({ position: [5, 1, 0] })),
    convexDistance: () => eachPair((solid, target, start) => carom.distance(solid.at(poseAt(start, 1)), target)),
    contacts: () => eachPair((solid, target, at) => carom.contacts(solid.at(poseAt(at)), target, { margin: 0.05 })),
    meshContacts: () => [1, 2, 3].map((i) => carom.contacts(meshF32.at(poseAt(i, 1.5)), meshF64, { margin: 0.05 })),
    pushOut: () => [hull, meshF32].map((shape) => carom.pushOut(shape.at(poseAt(30)), blocks)),
    clash: () => [hull, blocks, meshF32].map((shape) => carom.clash(shape.at(poseAt(30)), blocks, { tolerance: 0.01 })),
    timeOfClash: () =>
      [hull, blocks].map((shape) => carom.timeOfClash(rotating(shape, 30), blocks, { tolerance: 0.01 })),
    massProperties: () => [...solids, compound, blocks].map((shape) => carom.massProperties(shape.at(poseAt(40)))),
    roundedMass: () => carom.massProperties(new carom.HullShape({ positions: take(50, 3 * 20), radius: 0.1 })),
    overlapVolume: () => some((i) => carom.overlapVolume([solids[1], blocks][i % 2].at(poseAt(i)), blocks)),
    rigidImpacts: () => eachPair((solid, target, start) => carom.timeOfImpact(rotating(solid, start), target)),
    slide: () => carom.timeOfImpact(rotating(compound, 400), placed, { separation: 0.01, slide: true }),
    motionAt: () => rotating(compound, 400).at(0.3).matrix,
    turningMesh: () => carom.timeOfImpact(rotating(meshF32, 400), shaken),
    turningFeatures: () => carom.featureImpacts(meshF64, meshF32.moving(poseAt(400, 3), poseAt(406, 2))),
    translation: () => carom.timeOfImpact(meshF32.moving({ position: [-9, 0, 0] }, { position: [9, 1, 0] }), meshF64),
    deformation: () =>
      carom.timeOfImpact(meshF64.deforming(soup(0).map((value) => value + 5)), meshF32.at({ position: [4, 4, 4] })),
    featureImpacts: () => carom.featureImpacts(shaken, placed),
    tracking() {
      const tracker = new carom.FeatureTracker(hull, solids[1]);
      return some((i) => tracker.update(poseAt(i), poseAt(50 + i, 2)));
    },
    bsp() {
      const tree = new carom.BspTree(blocks);
      return [
        tree.containsBatch(points),
        some((i) => [tree.contains(take(i, 3)), tree.trace(take(i, 3), take(i + 9, 3))]),
      ];
    },
    decompose: () => carom.decompose(blocks).parts.map(({ shape }) => shape.toMeshData()),
  };
}

/** Builds the scenes. Each query can be asked repeatedly, and takes a pool or what `oneThread` returns. */
export const everyQuery = (carom = carom3d, api2d = carom2d) => ({
  ...bareQueries(carom),
  ...queriesOnShapes(carom),
  ...queriesOnVoxels(carom, numbers),
  ...queries2d(api2d, numbers),
});

export const oneThread = (carom = carom3d) => ({
  ...carom,
  buildMesh: (data) => new carom.MeshShape(data),
  clashes: (world, options) => world.clashes(options),
  intersectsBatch: (world, ...rest) => world.intersectsBatch(...rest),
  firstIntersection: (world, ...rest) => world.firstIntersection(...rest),
  distanceBatch: (world, ...rest) => world.distanceBatch(...rest),
});

export function flatten(value, into = []) {
  if (typeof value === "string") for (const letter of value) into.push(letter.charCodeAt(0));
  else if (typeof value !== "object" || value === null) into.push(Number(value ?? -1));
  else for (const item of ArrayBuffer.isView(value) ? value : Object.values(value)) flatten(item, into);
  return into;
}

export const answerOf = async (query, on) => flatten(await Promise.all([query(on)].flat()));

/** SHA-256 of the bits of an answer's numbers. */
export async function hashOf(answer) {
  return new BigUint64Array(await crypto.subtle.digest("SHA-256", Float64Array.from(answer))).join();
}

/** A hash for each query, so that a difference has a name. Without `threads` there is no pool. */
export async function hashEveryQuery(threads, queries = everyQuery()) {
  const pool = threads && (await createPool({ threads }));
  const hashes = {};
  for (const [name, query] of Object.entries(queries))
    hashes[name] = await hashOf(await answerOf(query, pool || oneThread()));
  if (pool) pool.dispose();
  return hashes;
}
