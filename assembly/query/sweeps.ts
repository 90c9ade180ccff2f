// Balls on straight paths. A path is six f64: where it starts and where it ends. A single one is a batch of one.
import { vectorAt } from "../math/vector";
import { rewind, scratchMark } from "../memory/scratch";
import { takeSphereSweep } from "../mesh/sphere-sweep";
import { Body, takePlacement } from "../tree/placement";

/** `radii` is 0 if all paths have the one `radius`. */
export function sweepSphereBatch(
  body: Body,
  paths: usize,
  count: u32,
  radius: f64,
  radii: usize,
  times: usize,
  points: usize,
  normals: usize,
  triangles: usize,
  undecided: usize,
): void {
  const mark = scratchMark();
  const sweep = takeSphereSweep(takePlacement(body));
  const sweepMark = scratchMark();
  for (let i: u32 = 0; i < count; i++) {
    const size = radii ? load<f64>(radii + i * sizeof<f64>()) : radius;
    if (sweep.run(vectorAt(paths, i * 2), vectorAt(paths, i * 2 + 1), size)) {
      sweep.describe(vectorAt(points, i), vectorAt(normals, i));
    } else {
      vectorAt(normals, i).copy(vectorAt(points, i).set(NaN, NaN, NaN));
    }
    store<f64>(times + i * sizeof<f64>(), sweep.time);
    store<u32>(triangles + i * sizeof<u32>(), sweep.id);
    store<u8>(undecided + i, u8(sweep.undecided));
    rewind(sweepMark);
  }
  rewind(mark);
}
