// The feature pairs of deforming meshes, against every pair put to the primitives in turn.
import { chunks } from "../support/vectors.js";
import { movedPositions, newShape, someShape } from "./shapes.js";

const MOST_TRIANGLES = 14;
const keyOf = (...features) => features.map((corners) => corners.toSorted((i, j) => i - j)).join(" ");

function sideOf(episode, shape) {
  const { positions, indices } = episode.confirm(`${shape.text}.toMeshData`);
  const ends = movedPositions(episode, shape);
  const faces = chunks(indices, 3);
  return {
    deformation: episode.make("deformation", { shape }, `${shape.text}.deforming`, ends),
    points: [chunks(positions, 3), chunks(ends, 3)],
    faces,
    edges: faces.flatMap((face) => face.map((corner, k) => [corner, face[(k + 1) % 3]])).filter(([i, j]) => i !== j),
    vertices: [...new Set(indices)].map((vertex) => [vertex]),
  };
}

/** The pairs of a feature of each side that the primitive says meet. */
function meetingKeys(episode, primitive, [a, ofA], [b, ofB], tolerance) {
  const pairs = ofA.flatMap((first) => ofB.map((second) => [first, second]));
  const cornersOf = (side, feature, time) => feature.flatMap((vertex) => side.points[time][vertex]);
  const queries = pairs.flatMap(([p, q]) => [0, 1].flatMap((t) => [...cornersOf(a, p, t), ...cornersOf(b, q, t)]));
  const times = episode.evaluate(primitive)(queries, { tolerance });
  return pairs.filter((_, i) => times[i] <= 1).map((pair) => keyOf(...pair));
}

export function featurePairs(episode) {
  const { isTame, unit } = episode.values;
  const [a, b] = [someShape(episode, "Mesh"), newShape(episode, "Mesh")].map((shape) => sideOf(episode, shape));
  // The primitives may report a gap within their tolerance, which this separation covers.
  const found = episode.ask("carom.featureImpacts", a.deformation, b.deformation, { separation: 1e-3 * unit });
  if (!isTame || !episode.isPlain || Math.max(a.faces.length, b.faces.length) > MOST_TRIANGLES) return;
  const listed = ({ vertices }, size, isWanted = () => true) =>
    chunks(vertices, 4)
      .filter((_, i) => isWanted(i))
      .map((four) => keyOf(four.slice(0, size), four.slice(size)));
  const { vertexFace, edgeEdge } = found;
  for (const [primitive, first, second, keys] of [
    ["vertexFace", [a, a.vertices], [b, b.faces], listed(vertexFace, 1, (i) => !vertexFace.faceInA[i])],
    ["vertexFace", [b, b.vertices], [a, a.faces], listed(vertexFace, 1, (i) => vertexFace.faceInA[i])],
    ["edgeEdge", [a, a.edges], [b, b.edges], listed(edgeEdge, 2)],
  ]) {
    const due = meetingKeys(episode, `carom.${primitive}ImpactBatch`, first, second, 1e-4 * unit);
    const missing = due.filter((key) => !keys.includes(key));
    episode.expectSame(missing, [], `featureImpacts leaves out a pair of ${primitive}`);
  }
}
