// Runs in Node and, bundled, in a browser.
import * as carom from "carom";
import { answerInThePlane } from "./every-plane-query.js";

function flatten(value) {
  if (typeof value === "string") return [...value].map((letter) => letter.charCodeAt(0));
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(flatten) : [Number(value)];
}

/** Builds a scene from a buffer of f64 between -1 and 1, and gives the bits of each query's answer, as text. */
export function answerEveryQuery(buffer) {
  const numbers = new Float64Array(buffer);
  const take = (start, length) => numbers.slice(start, start + length);
  const soup = (start) => take(start, 9 * 400).map((value, i) => numbers[start + i - (i % 9) + (i % 3)] + value / 8);
  const wide = new carom.MeshShape({ positions: soup(0) });
  const narrow = new carom.MeshShape({ positions: Float32Array.from(soup(4000)) });
  const placed = narrow.at({ position: take(1, 3), quaternion: take(4, 4), scale: [1, -1.5, 0.75] });
  const rays = take(8000, 6 * 1000);
  const queries = take(0, 72 * 200);
  const crossing = (volume) => {
    const shape = new carom.MeshShape(narrow.toMeshData(), { volume });
    return carom.intersections(shape, shape.at({ quaternion: take(4, 4) }));
  };
  const points = take(8000, 3 * 300);
  // Each triangle twice over makes a closed mesh.
  const closed = new carom.MeshShape({ positions: [...soup(0), ...soup(0)] });
  const shaken = wide.deforming(soup(0).map((value, i) => value + numbers[4000 + i] / 8));
  const size = { radius: 0.3, halfHeight: 0.4, halfExtents: [0.2, 0.3, 0.4], positions: take(50, 3 * 20) };
  const classes = [
    carom.SphereShape,
    carom.BoxShape,
    carom.CapsuleShape,
    carom.CylinderShape,
    carom.ConeShape,
    carom.HullShape,
  ];
  const poseAt = (start, x = 0) => ({
    position: [x, numbers[start] / 2, numbers[start + 1] / 2],
    quaternion: take(start + 2, 4),
  });
  const solids = classes.map((Solid) => new Solid(size));
  const compound = new carom.CompoundShape(solids.map((solid, i) => solid.at(poseAt(200 + 6 * i))));
  const targets = [...solids, compound, new carom.HalfSpaceShape({ plane: [1, 0.1, 0.2, 0] }), wide];
  const eachPair = (query) => solids.flatMap((solid, i) => targets.map((target) => query(solid, target, 300 + 12 * i)));
  const turning = (shape, start) => shape.moving(poseAt(start, 4), poseAt(start + 6, -1));
  const world = new carom.World();
  const ids = targets.map((target, i) => world.add(target.at(poseAt(500 + 6 * i, i / 4))));
  const ends = ids.flatMap((id) => [...targets[id].at(poseAt(600 + 6 * id, 1)).matrix]);
  const answers = {
    detect: world.detect({ margin: 0.05, include: ["contacts"] }),
    predict: world.predict(ids, ends, { slide: true }),
    clashes: world.clashes({ tolerance: 0.01, clearance: 0.05 }),
    overlapping: world.overlapping(placed),
    worldRays: carom.raycastBatch(world, rays, { exclude: [7], include: ["normal", "part"] }),
    moveCharacter: solids.map((solid) => carom.moveCharacter(world, solid, [6, 1, 0], [-6, -1, 0.1])),
    convexDistance: eachPair((solid, target, start) => carom.distance(solid.at(poseAt(start, 1)), target)),
    convexIntersections: carom.intersections(compound, placed, { include: ["segments"] }),
    contacts: eachPair((solid, target, start) => carom.contacts(solid.at(poseAt(start)), target, { margin: 0.05 })),
    rigidImpacts: eachPair((solid, target, start) => carom.timeOfImpact(turning(solid, start), target)),
    slide: carom.timeOfImpact(turning(compound, 400), placed, { separation: 0.01, slide: true }),
    motionAt: turning(compound, 400).at(0.3).matrix,
    turningMesh: carom.timeOfImpact(turning(narrow, 400), shaken),
    turningFeatures: carom.featureImpacts(wide, narrow.moving(poseAt(400, 3), poseAt(406, 2))),
    slidingSweeps: targets.map((target) => carom.sweepSphereBatch(target, take(8000, 6 * 50), 0.05, { slide: true })),
    serialize: carom.MeshShape.deserialize(wide.serialize()).serialize(),
    volumes: ["obb", "sphere"].map(crossing),
    raycastBatch: carom.raycastBatch(placed, rays, { include: ["point", "normal", "barycentric"] }),
    raycastAll: [0, 1, 2, 3, 4, 5, 6, 7].map((i) => carom.raycastAll(wide, take(6 * i, 3), take(100 + i, 3))),
    occludedBatch: carom.occludedBatch(wide, rays, { maxDistance: 0.5 }),
    intersections: carom.intersections(wide, placed, { include: ["segments"] }),
    translation: carom.timeOfImpact(narrow.moving({ position: [-9, 0, 0] }, { position: [9, 1, 0] }), wide),
    deformation: carom.timeOfImpact(
      wide.deforming(soup(0).map((value) => value + 5)),
      narrow.at({ position: [4, 4, 4] }),
    ),
    closestPointBatch: carom.closestPointBatch(placed, points),
    containsBatch: carom.containsBatch(closed, [...points, ...soup(0)]),
    signedDistanceBatch: carom.signedDistanceBatch(placed, points, { rule: "winding" }),
    distance: carom.distance(placed, wide.at({ position: [5, 1, 0] })),
    selfIntersections: carom.selfIntersections(wide, { include: ["segments"] }),
    selfTimeOfImpact: carom.selfTimeOfImpact(shaken, { separation: 0.001, slide: true }),
    featureImpacts: carom.featureImpacts(shaken, placed),
    sweepSphereBatch: carom.sweepSphereBatch(placed, rays, 0.01),
    trianglesIntersectBatch: carom.trianglesIntersectBatch(queries.map((value) => Math.round(2 * value))),
    vertexFaceImpactBatch: carom.vertexFaceImpactBatch(queries),
    edgeEdgeImpactBatch: carom.edgeEdgeImpactBatch(queries, { separation: 0.01 }),
    trianglesImpactBatch: carom.trianglesImpactBatch(queries),
    ...answerInThePlane(numbers),
  };
  const bitsOf = (answer) => new BigUint64Array(Float64Array.from(flatten(answer)).buffer).join();
  return Object.fromEntries(Object.entries(answers).map(([name, answer]) => [name, bitsOf(answer)]));
}
