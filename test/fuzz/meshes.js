// Meshes against brute force in exact arithmetic, and the queries that only three dimensions have.
import { sealed } from "../saving/format.js";
import { crossingOracle, distanceOracle, selfIntersectingPairs } from "../support/mesh-oracle.js";
import { trianglesOf } from "../support/meshes.js";
import { intersectingPairs } from "../support/pair-oracle.js";
import { crossingsOf, rayOracle } from "../support/ray-oracle.js";
import { chunks, lerp, magnitudeOf, repeat, subtract } from "../support/vectors.js";
import { batchAndSingles, impactOptions, someItems } from "./queries.js";
import {
  MESH_FACTS,
  movedPositions,
  newShape,
  someBody,
  someDeformation,
  someGroups,
  someMotion,
  someShape,
  someTarget,
} from "./shapes.js";

/** The oracles read the mesh back, so they hold for updated and damaged meshes too. */
function posedMesh(episode, shape = someShape(episode, "Mesh")) {
  const body = episode.make("body", { shape }, `${shape.text}.at`, episode.values.pose(false));
  return { body, triangles: () => trianglesOf(episode.confirm(`${shape.text}.toMeshData`), body.value.matrix) };
}

const listOf = ({ count, pairs }) => chunks(pairs.subarray(0, 2 * count), 2);

function expectDistance(episode, name, found, expected) {
  const { isTame, slack } = episode.values;
  const distance = found?.distance ?? Infinity;
  const isNear = !(isTame && episode.isPlain) || Math.abs(distance - expected) <= slack + 1e-9 * expected;
  const isRight = distance === expected || (isNear && distance > 0 && expected > 0 && distance + expected < Infinity);
  episode.expect(isRight, `${name} differs from brute force`, found, expected);
}

function meshPair(episode) {
  const [a, b] = repeat(2, () => posedMesh(episode));
  const options = { include: episode.maybe(["segments"]), out: episode.maybe({ count: 0, pairs: new Int32Array(2) }) };
  const found = listOf(episode.ask("carom.intersections", a.body, b.body, options));
  const [ofA, ofB] = [a.triangles(), b.triangles()];
  episode.expectSame(found, intersectingPairs(ofA, ofB), "intersections differs from brute force");
  const expected = found.length > 0 ? 0 : ofA.length * ofB.length < 150 && distanceOracle(ofB)(ofA).distance;
  if (expected !== false)
    expectDistance(episode, "distance", episode.confirm("carom.distance", a.body, b.body), expected);
  episode.ask("carom.intersections", a.body, b.body, { limit: episode.random.integer(0, 4) });
}

function meshAlone(episode, shape = someShape(episode, "Mesh")) {
  const { values, random } = episode;
  const crossings = listOf(episode.ask("carom.selfIntersections", shape, { include: episode.maybe(["segments"]) }));
  const own = trianglesOf(episode.confirm(`${shape.text}.toMeshData`));
  if (own.length < 20)
    episode.expectSame(crossings, selfIntersectingPairs(own), "selfIntersections differs from brute force");
  const { body, triangles: read } = posedMesh(episode, shape);
  const triangles = read();
  const point = values.point();
  const nearest = episode.confirm("carom.closestPoint", body, point);
  expectDistance(episode, "closestPoint", nearest, distanceOracle(triangles)([[point]]).distance);
  // The oracles pick the triangles worth testing in floating point.
  if (!values.isTame || !episode.isPlain) return;
  const direction = triangles.length > 0 ? subtract(random.pick(random.pick(triangles)), point) : values.direction();
  const hit = episode.confirm("carom.raycast", body, point, direction);
  const hits = rayOracle(triangles)(point, direction);
  const isHit = hit ? hits.some(({ triangle }) => triangle === hit.triangle) : hits.length === 0;
  episode.expect(isHit, "raycast differs from brute force", hit);
  expectDistance(episode, "raycast", hit, Math.min(...hits.map(({ distance }) => distance)));
  const all = episode.confirm("carom.raycastAll", body, point, direction);
  episode.expect(all.length === crossingsOf(hits).length, "raycastAll differs from brute force", all);
  if (!shape.value.closed) return;
  const isInside = episode.confirm("carom.contains", body, point, { rule: "parity" });
  const winding = crossingOracle(random, triangles)(point);
  episode.expect(
    isInside === (winding === "surface" || winding % 2 !== 0),
    "contains differs from brute force",
    winding,
  );
}

function update(episode) {
  const shape = someShape(episode, "Mesh");
  episode.edit(`${shape.text}.update`, movedPositions(episode, shape));
}

function updateSome(episode) {
  const { random } = episode;
  const shape = someShape(episode, "Mesh");
  const { positions: expected, indices } = episode.confirm(`${shape.text}.toMeshData`);
  const positions = movedPositions(episode, shape);
  const vertices = repeat(expected.length && random.integer(0, 3), () => random.integer(0, expected.length / 3 - 1));
  episode.edit(`${shape.text}.update`, positions, { vertices: episode.values.packed(vertices) });
  const found = episode.confirm(`${shape.text}.toMeshData`).positions;
  for (const vertex of vertices) expected.set(positions.subarray(3 * vertex, 3 * vertex + 3), 3 * vertex);
  if (episode.isPlain) episode.expectSame(found, expected, "update moved other vertices than those listed");
  const fresh = episode.make("shape", MESH_FACTS, "new carom.MeshShape", { positions: found, indices });
  if (!fresh.isDoubtful)
    episode.expectSame(shape.value.bounds, fresh.value.bounds, "the bounds differ from a new mesh's");
}

function damaged({ random }, bytes) {
  const copy = bytes.slice(0, random.pick([bytes.length, bytes.length, random.integer(0, bytes.length)]));
  const somewhere = () =>
    random.pick([random.integer(0, 56), random.integer(0, copy.length), copy.length - random.integer(1, 40)]);
  for (let left = random.integer(0, 3); left > 0; left--) {
    copy[somewhere()] = random.pick([0, 1, 0x7f, 0xff, random.integer(0, 255), copy[somewhere()]]);
  }
  return copy.length >= 56 && random.integer(0, 4) > 0 ? sealed(copy) : copy;
}

function saving(episode) {
  const bytes = episode.confirm(`${someShape(episode, "Mesh").text}.serialize`);
  const shape = episode.make("shape", MESH_FACTS, "carom.MeshShape.deserialize", damaged(episode, bytes));
  shape.isDoubtful = true;
  meshAlone(episode, shape);
}

function cloth(episode) {
  const a = someDeformation(episode);
  const options = impactOptions(episode);
  const groups = someGroups(episode, a);
  const first = episode.ask("carom.selfTimeOfImpact", a, { ...options, ...groups });
  const countOf = ({ vertexFace, edgeEdge }) => vertexFace.count + edgeEdge.count;
  const count = countOf(episode.ask("carom.featureImpacts", a, undefined, { ...options, ...groups }));
  if (episode.isPlain && episode.values.isTame && first?.status !== "undecided") {
    // A gap within the tolerance may go either way, but not once the separation covers it.
    const wider = { ...groups, separation: (options.separation ?? 0) + episode.values.unit * 1e-3 };
    const isListed = !first || countOf(episode.confirm("carom.featureImpacts", a, undefined, wider)) > 0;
    const isFound = count === 0 || episode.confirm("carom.selfTimeOfImpact", a, wider);
    episode.expect(isListed && isFound, "selfTimeOfImpact and featureImpacts disagree", first, count);
  }
  const b = episode.random.pick([someDeformation, someMotion, () => someBody(episode, "Mesh")])(episode);
  const out = episode.confirm("carom.featureImpacts", a, b, options);
  episode.ask("carom.featureImpacts", a, undefined, { ...options, out });
  episode.ask("carom.selfTimeOfImpact", a, { ...options, ...groups, slide: true });
}

function bullets(episode) {
  const { values } = episode;
  const paths = someItems(episode, () => [values.point(), values.point()]);
  const options = { ...values.filter(), slide: episode.chance(0.3) };
  const [target, radius] = [someTarget(episode), values.size()];
  const impacts = batchAndSingles(episode, "sweepSphere", [target], paths, [radius], options);
  for (const [i, path] of options.slide ? [] : paths.slice(0, 2).entries()) {
    const all = episode.ask("carom.sweepSphereAll", target, ...path, radius, options);
    if (!episode.isTracked || !values.isTame) continue;
    episode.expect(
      all.length > 0 === (impacts[i] !== null),
      "sweepSphereAll and sweepSphere disagree",
      all,
      impacts[i],
    );
  }
  if (options.slide || !values.isTame || !episode.isPlain) return;
  impacts.forEach((impact, i) => {
    const gapAt = (time) =>
      (episode.confirm("carom.closestPoint", target, lerp(...paths[i], time), options)?.distance ?? Infinity) - radius;
    const end = impact?.time ?? 1;
    const isClear = end === 0 || gapAt(episode.random.between(0, end)) >= -1e3 * values.slack;
    const isTouching = impact?.status !== "hit" || gapAt(end) <= 1e4 * values.slack;
    episode.expect(isClear && isTouching, "sweepSphere and closestPoint disagree", paths[i], impact);
  });
}

/** Meshes that cross at the end of a step must have met in it. */
function deformingPair(episode) {
  const shapes = [someShape(episode, "Mesh"), newShape(episode, "Mesh")];
  const ends = shapes.map((shape) => movedPositions(episode, shape));
  const [a, b] = shapes.map((shape, i) => episode.make("deformation", { shape }, `${shape.text}.deforming`, ends[i]));
  const found = episode.ask("carom.timeOfImpact", a, b, {});
  if (found || !episode.isPlain) return;
  const atEnd = shapes.map((shape, i) => trianglesOf({ ...shape.value.toMeshData(), positions: ends[i] }));
  episode.expectSame(intersectingPairs(...atEnd), [], "timeOfImpact misses a contact of deforming meshes");
}

function solidTree(episode) {
  const { values } = episode;
  const tree = episode.make("tree", {}, "new carom.BspTree", someShape(episode, "Mesh"));
  const points = someItems(episode, () => values.offset());
  const batch = episode.ask(`${tree.text}.containsBatch`, values.packed(points.flat()), {});
  const singles = points.map((point) => Number(episode.ask(`${tree.text}.contains`, point)));
  episode.expectSame([...batch], singles, "a BspTree's batch differs from its single answers");
  episode.ask(`${tree.text}.trace`, values.offset(), values.offset());
}

function tracking(episode) {
  const shapes = repeat(2, () => someShape(episode, "Box", "Hull"));
  const tracker = episode.make("tracker", {}, "new carom.FeatureTracker", ...shapes);
  repeat(3, () => episode.ask(`${tracker.text}.update`, episode.values.pose(true), episode.values.pose(false)));
}

function clash(episode) {
  const { values } = episode;
  const options = { clearance: episode.maybe(values.size()), tolerance: episode.maybe(values.unit / 100) };
  const { relation, bounds } = episode.ask("carom.clash", someBody(episode), someBody(episode), options);
  const isBox = bounds?.min.every((low, axis) => Number.isFinite(bounds.max[axis] - low) && low <= bounds.max[axis]);
  episode.expect(relation === "apart" ? bounds === null : isBox, "a clash's bounds are no box", bounds);
}

/** No overlap of well over twice the tolerance may come before the reported time. */
function sweptClash(episode) {
  const { values } = episode;
  const [motion, target] = [someMotion(episode), someTarget(episode)];
  const tolerance = episode.maybe(values.unit / 100);
  const found = episode.ask("carom.timeOfClash", motion, target, { ...values.filter(), tolerance });
  const isSound =
    !found || (found.time >= 0 && found.time <= 1 && [...found.point, ...found.normal].every(Number.isFinite));
  episode.expect(isSound, "a time of clash is outside the step, or has no place", found);
  if (!tolerance || found?.time === 0 || target.role === "world" || !values.isTame || !episode.isPlain) return;
  const body = episode.make("body", {}, `${motion.text}.at`, episode.random.between(0, found?.time ?? 1));
  const { relation, depth } = episode.confirm("carom.clash", body, target, { tolerance: 3 * tolerance });
  episode.expect(depth === 0 || relation === "same", "timeOfClash is late", found, depth);
}

/** An overlap is the same in either order, and no more than either body's volume. */
function volumes(episode) {
  const { values } = episode;
  episode.ask("carom.massProperties", someBody(episode));
  const [a, b] = repeat(2, () => someBody(episode, "Box", "Hull", "Mesh"));
  const common = episode.ask("carom.overlapVolume", a, b);
  if (!values.isTame || !episode.isPlain) return;
  const masses = [a, b].map((body) => episode.confirm("carom.massProperties", body));
  const error = 1e3 * values.slack * (masses[0].area + masses[1].area);
  const reverse = episode.confirm("carom.overlapVolume", b, a);
  episode.expect(Math.abs(common - reverse) <= error, "overlapVolume depends on the order", common, reverse);
  [a, b].forEach((body, i) => {
    // The volume of a mesh that crosses itself is a signed sum, which may be less than what is inside it.
    const holds = (body.shape ?? body).kind === "Mesh" || common <= masses[i].volume + error;
    episode.expect(common >= 0 && holds, "overlapVolume exceeds a body's volume", common, masses[i]);
  });
}

function modelling(episode) {
  const { values, random } = episode;
  const controls = repeat(16, () => values.offset());
  const tolerance = magnitudeOf(controls) / 8 || values.unit;
  if (episode.chance(0.5)) episode.ask("carom.tessellate", controls.flat(), { tolerance });
  else {
    const options = { maxParts: random.integer(1, 4), tolerance: episode.maybe(tolerance) };
    episode.make("shape", { kind: "Compound", isRound: true }, "carom.decompose", someShape(episode, "Mesh"), options);
  }
  episode.ask(`${someShape(episode, "Hull").text}.toMeshData`);
}

export const MESH_ACTIONS = [
  meshPair,
  meshAlone,
  meshAlone,
  update,
  updateSome,
  saving,
  cloth,
  deformingPair,
  bullets,
  bullets,
  solidTree,
  tracking,
  clash,
  sweptClash,
  volumes,
  modelling,
];
