// The shapes made of elements, other than the mesh, each with the mesh or compound that it must answer as.
// test/elements/equivalents.test.js and the fuzzer both run every row of ELEMENT_SETS through every one of QUERIES.
import * as carom from "carom";
import { HEIGHT_FIELD_ROW } from "./height-fields.js";
import { chunks, distance, lerp, repeat, subtract, unit } from "./vectors.js";
import { VOXEL_ROW } from "./voxels.js";

/** A compound that alone keeps its parts, so that disposing of it frees them too. */
export function compoundOf(parts) {
  try {
    return new carom.CompoundShape(parts);
  } finally {
    for (const { shape } of parts) shape.dispose();
  }
}

function capsuleBetween(a, b, radius) {
  const halfHeight = distance(a, b) / 2;
  // The shortest turn from y to the axis, which is taken to point up.
  const [x, y, z] = halfHeight > 0 ? unit(a[1] < b[1] ? subtract(b, a) : subtract(a, b)) : [0, 1, 0];
  const pose = { position: lerp(a, b, 0.5), quaternion: [z, 0, -x, 1 + y] };
  return new carom.CapsuleShape({ radius, halfHeight }).at(pose);
}

/** Vertices in f32 or f64, of which some repeat others, and a radius that is often 0. */
function someVertices({ random, point, size }, count) {
  const points = [];
  repeat(count, (i) => points.push(i > 0 && random.integer(0, 5) === 0 ? random.pick(points) : point()));
  const positions = random.pick([Float32Array, Float64Array]).from(points.flat());
  return { positions, radius: random.pick([undefined, 0, size() / 16, size() / 4, size()]) };
}

function moveVertices({ random, point }, data) {
  const old = chunks(data.positions, 3);
  const vertices = repeat(Math.min(old.length, random.pick([1, 2, 20])), () => random.integer(0, old.length - 1));
  const positions = data.positions.constructor.from(old.flatMap((at, i) => (vertices.includes(i) ? point() : at)));
  return { method: "update", args: [positions, random.pick([{}, { vertices }])], data: { ...data, positions } };
}

/** The row for points (`width` 1) or segments (2). */
function roundRow(width, data) {
  const indicesOf = ({ positions, indices }) => indices ?? repeat(positions.length / 3, (i) => i);
  function element(given, id) {
    const ends = indicesOf(given).slice(width * id, width * (id + 1));
    const [a, b = a] = Array.from(ends, (vertex) => [...given.positions.subarray(3 * vertex, 3 * vertex + 3)]);
    return capsuleBetween(a, b, given.radius ?? 0);
  }
  const equivalent = (given) => compoundOf(repeat(indicesOf(given).length / width, (id) => element(given, id)));
  return { data, equivalent, element, edit: moveVertices, isRound: ({ radius }) => radius > 0 };
}

/**
 * By the name of the class, less "Shape". A `source` is `{ random, point(), size(), count }`: a generator, makers of a
 * local point and of a length, and about how many elements to have, which may be 0. A row has:
 * - `data(source)`: an argument for the constructor.
 * - `equivalent(data)`: the oracle, a shape that owns all its memory. `element(data, id)`: a body for one element.
 * - `edit(source, data)`: `{ method, args, data }`, a call that changes the shape, and the data that it then has.
 * - `isRound(data)`: whether a pose needs a uniform scale.
 * - `unlike`, if need be: the names of the QUERIES in which it is meant to differ from the equivalent.
 */
export const ELEMENT_SETS = {
  HeightField: HEIGHT_FIELD_ROW,
  PointCloud: roundRow(1, (source) => someVertices(source, source.count)),
  Lines: roundRow(2, (source) => {
    const { random, count } = source;
    if (random.integer(0, 1)) return someVertices(source, 2 * count);
    return { ...someVertices(source, count + 1), indices: repeat(2 * count, () => random.integer(0, count)) };
  }),
  Voxel: VOXEL_ROW,
};

export const equivalentOf = (name, data) => ELEMENT_SETS[name].equivalent(data);

/** An answer is lengths that must agree, Infinity for a miss, and at times the element that the first is to. */
const answer = (length, element) => ({ lengths: [length ?? Infinity], element });
const rayOf = ({ from, to }) => [from, subtract(to, from)];

function firstHit(ask, target, probe, side) {
  const hit = ask("raycast", target, ...rayOf(probe), { side, minDistance: probe.margin });
  return answer(hit?.distance, hit?.triangle);
}

/**
 * Each takes `ask(name, ...args)`, which calls an export of carom, a target, and a probe in general position:
 * `{ from, to, radius, margin, body, motion }`. `looseness` is how many times the usual error it may be off by.
 */
export const QUERIES = {
  raycast: { run: (ask, target, probe) => firstHit(ask, target, probe, "both") },
  "raycast on back faces": { run: (ask, target, probe) => firstHit(ask, target, probe, "back") },
  raycastAll: {
    run: (ask, target, probe) => ({ lengths: ask("raycastAll", target, ...rayOf(probe)).map((hit) => hit.distance) }),
  },
  closestPoint: {
    run(ask, target, { to }) {
      const found = ask("closestPoint", target, to);
      return { lengths: found ? [found.distance, distance(found.point, to)] : [], element: found?.triangle };
    },
  },
  signedDistance: { run: (ask, target, { to }) => answer(ask("signedDistance", target, to)) },
  sweepSphere: {
    looseness: 1e3,
    run(ask, target, { from, to, radius }) {
      const impact = ask("sweepSphere", target, from, to, radius);
      return answer(impact && impact.time * distance(from, to), impact?.b.triangle);
    },
  },
  sweepSphereAll: {
    looseness: 1e3,
    run: (ask, target, { from, to, radius }) => ({
      lengths: ask("sweepSphereAll", target, from, to, radius).map(({ time }) => time * distance(from, to)),
    }),
  },
  distance: {
    run(ask, target, { body }) {
      const gap = ask("distance", body, target);
      return { lengths: gap ? [gap.distance, distance(gap.pointA, gap.pointB)] : [], element: gap?.b.triangle };
    },
  },
  intersects: { run: (ask, target, { body }) => answer(ask("intersects", body, target) ? 0 : Infinity) },
  contacts: {
    looseness: 100,
    run: (ask, target, { body, margin }) => answer(ask("contacts", body, target, { margin })[0]?.depth),
  },
  timeOfImpact: {
    looseness: 1e5,
    run(ask, target, { from, to, motion, margin }) {
      const impact = ask("timeOfImpact", motion, target, { separation: margin / 8 });
      return answer(impact && impact.time * distance(from, to), impact?.b.triangle);
    },
  },
};

/** The entries of QUERIES that hold for a row. */
export const queriesFor = ({ unlike = [] }) => Object.entries(QUERIES).filter(([name]) => !unlike.includes(name));

export const agree = ({ lengths }, expected, error) =>
  lengths.length === expected.lengths.length &&
  lengths.every((length, i) => length === expected.lengths[i] || Math.abs(length - expected.lengths[i]) <= error);
