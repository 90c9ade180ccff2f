// Times of impact, of bare features and of bodies.
import { loadPaths, MovingTriangles, PATH_BYTES, pathAt } from "../impact/path";
import { edgeEdgeImpact, takeImpactSearch, trianglesImpact, vertexFaceImpact } from "../impact/solver";
import { TRIANGLE_BYTES, VEC3_BYTES } from "../math/vector";
import { QUERY_EDGE_EDGE, QUERY_TRIANGLES } from "../memory/layout";
import { rewind, scratchMark, takeBytes } from "../memory/scratch";
import { firstImpact } from "../mesh/first-impact";
import { Body } from "../tree/placement";
import { takeTrack } from "../tree/sweep";

/** Writes a time, or Infinity, for each of `count` queries of one QUERY kind. */
export function primitiveImpacts(
  kind: i32,
  queries: usize,
  count: u32,
  separation: f64,
  tolerance: f64,
  times: usize,
): void {
  const mark = scratchMark();
  const search = takeImpactSearch(separation, tolerance);
  const paths = takeBytes(4 * PATH_BYTES);
  for (let i: u32 = 0; i < count; i++) {
    let time: f64;
    if (kind === QUERY_TRIANGLES) {
      time = trianglesImpact(changetype<MovingTriangles>(queries + i * 4 * TRIANGLE_BYTES), search);
    } else {
      loadPaths(queries + i * 8 * VEC3_BYTES, 4, paths);
      time =
        kind === QUERY_EDGE_EDGE
          ? edgeEdgeImpact(pathAt(paths, 0), pathAt(paths, 1), pathAt(paths, 2), pathAt(paths, 3), search)
          : vertexFaceImpact(pathAt(paths, 0), pathAt(paths, 1), pathAt(paths, 2), pathAt(paths, 3), search);
    }
    store<f64>(times + i * sizeof<f64>(), time);
  }
  rewind(mark);
}

/** Each body is given at the start and at the end of the step. Fills the IMPACT slots, and returns a STATUS. */
export function timeOfImpact(
  startA: Body,
  endA: Body,
  startB: Body,
  endB: Body,
  separation: f64,
  tolerance: f64,
  impact: usize,
): i32 {
  const mark = scratchMark();
  const status = firstImpact(takeTrack(startA, endA), takeTrack(startB, endB), separation, tolerance, impact);
  rewind(mark);
  return status;
}
