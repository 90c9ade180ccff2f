// Selections, sections and wireframes of any target, and those of meshes against brute force.
import { oracleFor } from "../regions/region-oracle.js";
import { contoursOf } from "../regions/section-oracle.js";
import { trianglesOf } from "../support/meshes.js";
import { chunks, dot, repeat } from "../support/vectors.js";
import { someBody, someShape, someTarget } from "./shapes.js";

const idsOf = ({ count, ids }) => [...ids.subarray(0, count)];
const isSubset = (some, all) => some.every((id) => all.includes(id));

function somePlane({ values }) {
  const normal = values.direction();
  return [...normal, dot(normal, values.point())];
}

/** Planes, or a view from a point of the scene along z. */
function someSides(episode) {
  const { random, values } = episode;
  if (episode.chance(0.4))
    return { planes: values.packed(repeat(random.integer(0, 5), () => somePlane(episode)).flat()) };
  const [x, y, z] = values.point();
  const { unit } = values;
  const slope = random.pick([0, 1]);
  const viewProjection = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, slope, -x, -y, -z - unit, slope ? -z : 2 * unit];
  const polygon = repeat(2 * random.integer(0, 7), () => values.number(1) / random.pick([1, 2]));
  return { viewProjection, zeroToOne: episode.maybe(true), polygon: episode.chance(0.8) ? polygon : undefined };
}

function selections(episode) {
  const { values } = episode;
  const target = someTarget(episode);
  const isSolid = episode.chance(0.4);
  const kinds = ["Sphere", "Box", "Capsule", "Cylinder", "Cone", "Hull", "HalfSpace"];
  const region = isSolid ? someBody(episode, ...kinds) : someSides(episode);
  const filter = values.filter();
  const [inside, touching, bounds] = ["inside", "touching", "bounds"].map((mode) => {
    const out = episode.maybe({ count: 0, ids: new Int32Array(2) });
    return idsOf(episode.ask("carom.select", target, region, { ...filter, mode, out }));
  });
  episode.expect(
    touching.every((id, i) => id > (touching[i - 1] ?? -1)),
    "select is not sorted",
    touching,
  );
  if (values.isTame && episode.isPlain && !isSolid)
    episode.expect(
      isSubset(inside, touching) && isSubset(touching, bounds),
      "select's modes disagree",
      inside,
      touching,
      bounds,
    );
  episode.ask("carom.select", target, region, { mode: "vertices" });
}

function posedMesh(episode) {
  const shape = someShape(episode, "Mesh");
  return [shape, episode.make("body", { shape }, `${shape.text}.at`, episode.values.pose(false))];
}

/** What is within rounding of a region may be selected too, so this holds it only to missing nothing. */
function meshSelection(episode) {
  const [shape, body] = posedMesh(episode);
  const region = someSides(episode);
  const [touching, inside] = ["touching", "inside"].map((mode) =>
    idsOf(episode.ask("carom.select", body, region, { mode })),
  );
  if (!episode.values.isTame || !episode.isPlain) return;
  const verdicts = trianglesOf(episode.confirm(`${shape.text}.toMeshData`), body.value.matrix)
    .slice(0, 20)
    .map(oracleFor(region));
  const missed = verdicts.findIndex(
    (is, id) => (is.touching && !touching.includes(id)) || (is.inside && !inside.includes(id)),
  );
  episode.expect(missed < 0, "select misses a triangle", missed, verdicts[missed]);
}

function meshSection(episode) {
  const [shape, body] = posedMesh(episode);
  const [corner] =
    episode.random.pick(trianglesOf(episode.confirm(`${shape.text}.toMeshData`), body.value.matrix)) ?? [];
  const plane = somePlane(episode);
  if (corner && episode.chance(0.5)) plane[3] = dot(plane, corner);
  const contours = contoursOf(episode.ask("carom.section", body, plane));
  if (episode.isTracked && shape.value.closed)
    episode.expect(
      contours.every(({ closed }) => closed),
      "a closed mesh has an open section",
      contours,
    );
}

function anySection(episode) {
  const args = ["carom.section", someTarget(episode), somePlane(episode)];
  const filter = episode.values.filter();
  const contours = contoursOf(episode.ask(...args, filter));
  episode.expect(
    contours.every(({ points }) => points.length > 1),
    "a contour is no line",
    contours,
  );
  const out = episode.confirm(...args.with(2, somePlane(episode)));
  const again = contoursOf(episode.ask(...args, { ...filter, out }));
  if (episode.isTracked) episode.expectSame(again, contours, "section differs with out");
}

function wireframe(episode) {
  const options = { ...episode.values.filter(), depth: episode.maybe(episode.random.integer(0, 3)) };
  const lines = chunks(episode.ask("carom.debugLines", someTarget(episode), options), 6).map(String);
  episode.expect(new Set(lines).size === lines.length, "debugLines repeats a line");
}

export const REGION_ACTIONS = [selections, meshSelection, meshSection, anySection, wireframe];
