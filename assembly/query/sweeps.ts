// Balls on straight paths. A path is six f64: where it starts and where it ends. A single one is a batch of one.
import { vectorAt } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { SphereSweep, takeSphereSweep } from "../mesh/sphere-sweep";
import { Body } from "../shape/shape";
import { Mesh } from "../tree/mesh";
import { EMPTY, NO_TRIANGLE } from "../tree/node";
import { Placement, takePlacement } from "../tree/placement";

/** Each gets one step a round, so that their cache misses overlap. */
const SWEEPS_IN_FLIGHT: u32 = 8;

@unmanaged
class SweepBatch {
  paths: usize;
  count: u32;
  radius: f64;
  radii: usize;
  times: usize;
  points: usize;
  normals: usize;
  triangles: usize;
  undecided: usize;
  /** The first path that has not been started. */
  next: u32;

  finish(sweep: SphereSweep): void {
    const mark = scratchMark();
    const index = sweep.index;
    if (sweep.id !== NO_TRIANGLE) sweep.describe(vectorAt(this.points, index), vectorAt(this.normals, index));
    else vectorAt(this.normals, index).copy(vectorAt(this.points, index).set(NaN, NaN, NaN));
    store<f64>(this.times + index * sizeof<f64>(), sweep.time);
    store<u32>(this.triangles + index * sizeof<u32>(), sweep.id);
    store<u8>(this.undecided + index, u8(sweep.undecided));
    rewind(mark);
  }

  /** Starts the next path that comes near the mesh. Returns false if there is none. */
  launch(sweep: SphereSweep): bool {
    while (this.next < this.count) {
      const index = this.next++;
      const radius = this.radii ? load<f64>(this.radii + index * sizeof<f64>()) : this.radius;
      sweep.index = index;
      sweep.start(vectorAt(this.paths, index * 2), vectorAt(this.paths, index * 2 + 1), radius);
      if (sweep.link !== EMPTY) return true;
      this.finish(sweep);
    }
    return false;
  }

  /** Gives each sweep of a list a step, and returns the list's new end. */
  runRound(mesh: Mesh, first: usize, end: usize): usize {
    for (let at = first; at < end; at += sizeof<usize>()) load<SphereSweep>(at).touchNext(mesh);
    for (let at = first; at < end; at += sizeof<usize>()) load<SphereSweep>(at).touchNextVertices(mesh);
    let kept = first;
    for (let at = first; at < end; at += sizeof<usize>()) {
      const sweep = load<SphereSweep>(at);
      sweep.step();
      if (sweep.link === EMPTY) this.finish(sweep);
      if (sweep.link === EMPTY && !this.launch(sweep)) continue;
      store<SphereSweep>(kept, sweep);
      kept += sizeof<usize>();
    }
    return kept;
  }

  run(placement: Placement): void {
    const first = takeBytes(SWEEPS_IN_FLIGHT * sizeof<usize>());
    let end = first;
    for (let i: u32 = 0; i < SWEEPS_IN_FLIGHT && this.next < this.count; i++) {
      store<SphereSweep>(end, takeSphereSweep(placement));
      if (this.launch(load<SphereSweep>(end))) end += sizeof<usize>();
    }
    while (end > first) end = this.runRound(placement.mesh, first, end);
  }
}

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
  const batch = take<SweepBatch>();
  batch.paths = paths;
  batch.count = count;
  batch.radius = radius;
  batch.radii = radii;
  batch.times = times;
  batch.points = points;
  batch.normals = normals;
  batch.triangles = triangles;
  batch.undecided = undecided;
  batch.next = 0;
  batch.run(takePlacement(body));
  rewind(mark);
}
