// The feature pairs of deforming meshes, by brute force. A step is a mesh with `end`, the positions at time 1.
import { edgeEdgeImpact, MeshShape, vertexFaceImpact } from "carom";
import { queryOf, sweptPointsOf } from "../support/impact-oracle.js";
import { baked, gridMesh, mapVertices, verticesOf } from "../support/meshes.js";
import { nearbyPairs } from "../support/pair-oracle.js";
import { add, chunks } from "../support/vectors.js";

export const stepOf = (start, end) => ({ ...start, end: end.positions });
export const deformationOf = (step) => new MeshShape(step).deforming(step.end);

export function bakedStep(step, pose, Type = Float64Array) {
  const place = (positions) => Type.from(baked({ ...step, positions }, pose).positions);
  return { indices: step.indices, positions: place(step.positions), end: place(step.end) };
}

/** A sheet of about unit size, bent double and wrinkled. It is clear of itself. */
export function foldedSheet(random, cells) {
  return mapVertices(gridMesh(cells), ([x, y]) => {
    const angle = Math.PI * (x / cells - 0.5);
    return add([2 * Math.abs(x / cells - 0.5), y / cells, 0.15 * Math.sin(angle)], random.point(0.08 / cells));
  });
}

export const shaken = (random, mesh, range) => mapVertices(mesh, (point) => add(point, random.point(range)));

/** Each vertex, edge and face once, as a moving simplex that also has its `vertices`, and their `paths` as text. */
function featuresOf(step) {
  const [starts, ends] = [step.positions, step.end].map((positions) => verticesOf({ positions }));
  const ascending = (vertices) => vertices.toSorted((u, v) => u - v);
  const distinct = (lists) =>
    [...new Map(lists.toReversed().map((list) => [`${ascending(list)}`, list])).values()].map((vertices) => ({
      vertices,
      start: vertices.map((v) => starts[v]),
      end: vertices.map((v) => ends[v]),
      paths: vertices.map((v) => `${starts[v]} ${ends[v]}`),
    }));
  const faces = chunks(step.indices, 3);
  return {
    vertices: distinct(chunks(step.indices, 1)),
    edges: distinct(faces.flatMap((face) => face.map((v, k) => ascending([v, face[(k + 1) % 3]])))),
    faces: distinct(faces),
  };
}

export function compareLists(p, q) {
  const first = p.findIndex((value, k) => value !== q[k]);
  return first < 0 ? 0 : p[first] - q[first];
}

const areJoined = ([a, b]) => a.paths.some((path) => b.paths.includes(path));

/**
 * The pairs whose swept AABBs come within `margin`, of two steps or of one against itself, in the order of the
 * library's lists. A pair has two `movingSimplices`, and a `key`: 1 if the face is A's and else 0, then the
 * four vertices.
 */
export function featurePairs(stepA, stepB, margin) {
  const [a, b] = [stepA, stepB ?? stepA].map(featuresOf);
  function pairsOf(firsts, seconds, faceInA, impact) {
    return nearbyPairs(firsts.map(sweptPointsOf), seconds.map(sweptPointsOf), margin)
      .map(([i, j]) => [firsts[i], seconds[j]])
      .filter((movingSimplices) => stepB || !areJoined(movingSimplices))
      .map((movingSimplices) => ({
        movingSimplices,
        key: [faceInA, ...movingSimplices.flatMap(({ vertices }) => vertices)],
        timeOf: (options) => impact(queryOf(movingSimplices), options) ?? Infinity,
      }))
      .sort((p, q) => compareLists(p.key, q.key));
  }
  const isLowerFirst = ({ movingSimplices }) =>
    compareLists(movingSimplices[0].vertices, movingSimplices[1].vertices) < 0;
  return {
    vertexFace: [
      ...pairsOf(a.vertices, b.faces, 0, vertexFaceImpact),
      ...(stepB ? pairsOf(b.vertices, a.faces, 1, vertexFaceImpact) : []),
    ],
    edgeEdge: pairsOf(a.edges, b.edges, 0, edgeEdgeImpact).filter((pair) => stepB || isLowerFirst(pair)),
  };
}
