// Checks convex answers by support functions and closed forms. A figure is a solid at a pose, in world space.
import { contacts, distance as distanceOf, intersects } from "carom";
import { differs } from "../support/expectations.js";
import { IDENTITY, transform } from "../support/poses.js";
import {
  add,
  chunks,
  cross,
  distance,
  dot,
  isZero,
  length,
  lerp,
  normalOf,
  repeat,
  subtract,
  times,
  unit,
} from "../support/vectors.js";
import { positionOf, shapeOf } from "./solids.js";

const clamp = (value) => Math.min(Math.max(value || 0, 0), 1);
const edgesOf = (corners) => corners.map((corner, i) => [corner, corners[(i + 1) % corners.length]]);

function distanceToSegment(point, [a, b]) {
  const edge = subtract(b, a);
  return distance(point, lerp(a, b, clamp(dot(subtract(point, a), edge) / dot(edge, edge))));
}

export function distanceToTriangle(point, triangle) {
  const normal = normalOf(triangle);
  const edges = edgesOf(triangle);
  const isAbove = edges.every(([a, b]) => dot(normalOf([a, b, point]), normal) > 0);
  if (isAbove) return Math.abs(dot(subtract(point, triangle[0]), unit(normal)));
  return Math.min(...edges.map((edge) => distanceToSegment(point, edge)));
}

/** Every triangle of the points that has them all behind it. Those of a flat polygon come in both windings. */
function facesOf(points) {
  const triples = points.flatMap((a, i) =>
    points.slice(0, i).flatMap((b, j) => points.slice(0, j).map((c) => [a, b, c])),
  );
  return [...triples, ...triples.map((triple) => triple.toReversed())].filter((triangle) => {
    const [normal, side] = [normalOf(triangle), distance(triangle[0], triangle[1])];
    const outward = unit(normal);
    const isBehind = (point) => dot(subtract(point, triangle[0]), outward) <= 1e-13 * side;
    return length(normal) > 1e-13 * side * side && points.every(isBehind);
  });
}

/** The hull of some points, grown by a radius. */
function polytope(points, radius) {
  const faces = facesOf(points);
  const normals = faces.map((face) => unit(normalOf(face)));
  const edges = faces.length > 0 ? faces.flatMap(edgesOf) : points.flatMap((a) => points.map((b) => [a, b]));
  function farthest(direction) {
    let best = points[0];
    let most = dot(best, direction);
    for (let i = 1; i < points.length; i++) {
      const height = dot(points[i], direction);
      if (height > most) {
        best = points[i];
        most = height;
      }
    }
    return best;
  }
  const directions = new Map(edges.map(([a, b]) => [`${[`${a}`, `${b}`].sort()}`, subtract(b, a)]));
  return {
    normals,
    edges: [...directions.values()],
    support: (direction) => add(farthest(direction), times(direction, radius)),
    signedDistance(point) {
      const height = Math.max(...faces.map(([corner], i) => dot(subtract(point, corner), normals[i])));
      if (faces.length === 0) return Math.min(...edges.map((edge) => distanceToSegment(point, edge))) - radius;
      const toSurface = Math.min(...faces.map((face) => distanceToTriangle(point, face)));
      return (height < 0 && -height > toSurface / 2 ? height : toSurface) - radius;
    },
  };
}

/** A cylinder or a cone: what the profile from (bottom, -halfHeight) to (top, halfHeight) sweeps round the axis. */
function revolved(centre, axis, bottom, top, halfHeight) {
  const corners = [
    [-bottom, -halfHeight, 0],
    [bottom, -halfHeight, 0],
    [top, halfHeight, 0],
    [-top, halfHeight, 0],
  ];
  return {
    hasCurvedEdges: true,
    normals: [axis, times(axis, -1)],
    edges: [axis],
    support(direction) {
      const across = cross(cross(axis, direction), axis);
      const [out, up] = [length(across), dot(direction, axis)];
      const [radius, y] = top * out + halfHeight * up > bottom * out - halfHeight * up ? corners[2] : corners[1];
      return add(add(centre, times(axis, y)), times(across, out > 0 ? radius / out : 0));
    },
    signedDistance(point) {
      const offset = subtract(point, centre);
      const [out, up] = [length(cross(offset, axis)), dot(offset, axis)];
      const toProfile = Math.min(...edgesOf(corners).map((edge) => distanceToSegment([out, up, 0], edge)));
      const isInside =
        Math.abs(up) < halfHeight && out < bottom + ((top - bottom) * (up + halfHeight)) / (2 * halfHeight);
      return isInside ? -toProfile : toProfile;
    },
  };
}

function geometryOf(solid, pose) {
  const { kind, radius = 0, halfHeight = 0 } = solid;
  const [centre, up] = [positionOf(pose), pose.slice(4, 7)];
  const scale = length(up);
  if (kind === "halfSpace") {
    const normal = solid.plane.slice(0, 3);
    const anchor = transform(pose, times(normal, solid.plane[3] / dot(normal, normal)));
    const outward = unit(transform([...pose.slice(0, 12), 0, 0, 0, 1], normal));
    return { outward, support: () => anchor, signedDistance: (point) => dot(subtract(point, anchor), outward) };
  }
  if (kind === "cylinder" || kind === "cone") {
    return revolved(centre, unit(up), scale * radius, kind === "cone" ? 0 : scale * radius, scale * halfHeight);
  }
  const cornerOf = (bits) => solid.halfExtents.map((half, axis) => ((bits >> axis) & 1 ? half : -half));
  const points =
    kind === "box" ? repeat(8, cornerOf) : chunks(solid.positions ?? [0, -halfHeight, 0, 0, halfHeight, 0], 3);
  return polytope(
    points.map((point) => transform(pose, point)),
    scale * radius,
  );
}

/** `support` takes a unit vector. A half-space has `outward`, and its support holds for that direction alone. */
export function figureOf(solid, pose = IDENTITY) {
  const rounding = ["capsule", "hull"].includes(solid.kind) ? (solid.radius ?? 0) * length(pose.slice(0, 3)) : 0;
  return { ...geometryOf(solid, pose), rounding, body: shapeOf(solid).at(pose), toJSON: () => ({ solid, pose }) };
}

/** How far A must go along a unit vector to be clear of B. It is negative if a plane across that vector parts them. */
export function overlapAlong(a, b, direction) {
  const bounded = a.outward ? times(a.outward, -1) : b.outward;
  if (bounded && distance(bounded, direction) > 1e-12) return Infinity;
  return dot(subtract(b.support(direction), a.support(times(direction, -1))), direction);
}

/** The least overlap found on the axes of faces and pairs of edges, which is the depth of polytopes, and by descent. */
function leastOverlap(a, b, random) {
  if (a.outward || b.outward) return overlapAlong(a, b, b.outward ?? times(a.outward, -1));
  const crossings = a.edges
    .flatMap((edge) => b.edges.map((other) => cross(edge, other)))
    .filter((axis) => !isZero(axis));
  const axes = [...a.normals, ...b.normals, ...crossings.map(unit), ...repeat(30, random.direction)];
  let best = { overlap: Infinity };
  function attempt(direction) {
    const overlap = overlapAlong(a, b, direction);
    if (overlap < best.overlap) best = { overlap, direction };
  }
  for (const axis of axes) for (const sign of [1, -1]) attempt(times(axis, sign));
  for (let step = 0.5; step > 1e-7; step *= 0.93) attempt(unit(add(best.direction, random.point(step))));
  return best.overlap;
}

/** What holds for any list of contacts. */
export function faultOfList(list, tolerance) {
  if (new Set(list.map(({ id }) => id)).size < list.length) return "two contacts have one id";
  for (const [i, { pointA, pointB, normal, depth, id }] of list.entries()) {
    if (id !== id >>> 0) return "an id is not an unsigned integer";
    if (i > 0 && !(depth <= list[i - 1].depth)) return "the deepest is not first";
    if (differs(length(normal), 1, 1e-12)) return "a normal is not a unit vector";
    if (differs(distance(subtract(pointB, pointA), times(normal, depth)), 0, tolerance))
      return "pointB - pointA is not depth * normal";
  }
}

/** Lengths are right to this, for figures of about unit size. */
export const ROUNDING = 1e-11;
/** What a direction or a point may be off by. */
export const slackOf = (a, b) => (a.hasCurvedEdges || b.hasCurvedEdges ? 1e-6 : 1e-10);

function faultOfGap(a, b, { distance: gap, pointA, pointB }) {
  if (!(Math.max(a.signedDistance(pointA), b.signedDistance(pointB)) <= ROUNDING))
    return `the nearest points are ${a.signedDistance(pointA)} and ${b.signedDistance(pointB)} outside`;
  if (differs(distance(pointA, pointB), gap, gap === 0 ? 0 : ROUNDING))
    return `the nearest points are ${distance(pointA, pointB)} apart, not ${gap}`;
}

/** 0 for a point that is a rounded shape's radius from its core, along the normal, or is on any other shape's surface. */
export function heightOfContact(figure, point, inward) {
  return figure.signedDistance(add(point, times(inward, figure.rounding))) + figure.rounding;
}

export function faultOfPoints(a, b, list) {
  for (const [i, { pointA, pointB, normal, depth }] of list.entries()) {
    const heights =
      i === 0
        ? [a.signedDistance(pointA), b.signedDistance(pointB)]
        : [heightOfContact(a, pointA, normal), heightOfContact(b, pointB, times(normal, -1))];
    if (heights.some((height) => differs(height, 0, slackOf(a, b))))
      return `the points of contact ${i}, of depth ${depth}, are ${heights} off the surfaces`;
  }
}

function faultOfManifold(a, b, list, margin) {
  if (list.length > 4) return "there are more than four contacts";
  if (list.some(({ depth }) => !(depth >= -margin - ROUNDING))) return "a contact is beyond the margin";
  return faultOfPoints(a, b, list.slice(0, 1)) ?? faultOfList(list, slackOf(a, b));
}

/**
 * Holds `intersects`, `distance` and `contacts` to certificates. Two points that lie in the shapes bound the gap from
 * above, and the overlap along the normal bounds it from below. A depth is an overlap that no other direction beats.
 */
export function faultOfPair(a, b, random, margin = 10) {
  const gap = distanceOf(a.body, b.body);
  const list = contacts(a.body, b.body, { margin });
  const fault = faultOfGap(a, b, gap) ?? faultOfManifold(a, b, list, margin);
  if (fault) return fault;
  if (intersects(a.body, b.body) !== (gap.distance === 0)) return "intersects and distance disagree";
  if (list.length === 0) return gap.distance <= margin - ROUNDING && "there is no contact";
  const [{ depth, normal }] = list;
  if (differs(Math.max(-depth, 0), gap.distance, ROUNDING)) return "the depth is not minus the distance";
  const overlap = overlapAlong(a, b, normal);
  if (differs(overlap, depth, slackOf(a, b))) return `the overlap along the normal is ${overlap}, not ${depth}`;
  const least = leastOverlap(a, b, random);
  return least < depth - ROUNDING && `another direction has an overlap of only ${least}, not ${depth}`;
}

export const faultInEitherOrder = (a, b, random, margin) => {
  const swapped = faultOfPair(b, a, random, margin);
  return faultOfPair(a, b, random, margin) || (swapped && `swapped, ${swapped}`);
};
