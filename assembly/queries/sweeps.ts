// The entry point of sphere casts. A path is six f64: its start, at time 0, and its end, at time 1. A single path is a
// batch of one. An element set has an interleaved traversal (mesh/sphere-sweep.ts). Other targets use
// the general CCD, as does a sphere that `slides`: one that ignores what it touches but would not sink into.

import { traverseInterleaved } from "../bvh/interleaved-traversal";
import { NO_ELEMENT } from "../bvh/link";
import { MeshInstance, takeMeshInstance } from "../bvh/mesh-instance";
import { isHeightField } from "../bvh/sources/height-field";
import { isVoxels } from "../bvh/sources/voxels";
import { selectEntry } from "../compound/entry-view";
import { vectorAt } from "../math/vector";
import { pairKey } from "../memory/list";
import { DEFAULT_TOLERANCE, KIND_SPHERE } from "../memory/records";
import { REPORT_B, STATUS_MISS, STATUS_UNDECIDED, WHERE_BODY, WHERE_TRIANGLE } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { isUnderField } from "../mesh/field-side";
import { SphereSweep, takeSphereSweep } from "../mesh/sphere-sweep";
import { solidVoxelAt } from "../mesh/voxel-interior";
import { takeSweptBody } from "../narrowphase/body-pairs";
import { firstBodyImpact, takeImpactQuery } from "../narrowphase/first-impact";
import { Impact } from "../shape/report";
import { Body, takeBodyAtOrigin } from "../shape/shape";
import { Solid, startSolid } from "../shape/solid";

const INTERLEAVED_SWEEPS: u32 = 32;

@unmanaged
class SweepBatch {
  paths: usize;
  radius: f64;
  radii: usize;
  // The arrays of the result. They are 0 for a single path, whose answer stays in `impact`.
  times: usize;
  points: usize;
  normals: usize;
  triangles: usize;
  bodies: usize;
  undecided: usize;
  impact: Impact;
  status: i32;
  instance: MeshInstance;

  radiusOf(index: u32): f64 {
    return this.radii ? load<f64>(this.radii + index * sizeof<f64>()) : this.radius;
  }

  writeResult(index: u32, status: i32): void {
    const impact = this.impact;
    this.status = status;
    if (!this.times) return;
    if (status === STATUS_MISS) {
      impact.setValue(Infinity, pairKey(NO_ELEMENT, NO_ELEMENT));
      impact.point.copy(impact.normal.set(NaN, NaN, NaN));
    }
    vectorAt(this.points, index).copy(impact.point);
    vectorAt(this.normals, index).copy(impact.normal);
    store<f64>(this.times + index * sizeof<f64>(), impact.value);
    store<i32>(this.triangles + index * sizeof<i32>(), i32(impact.slot(REPORT_B + WHERE_TRIANGLE)));
    store<i32>(this.bodies + index * sizeof<i32>(), i32(impact.slot(REPORT_B + WHERE_BODY)));
    store<u8>(this.undecided + index, u8(status === STATUS_UNDECIDED));
  }

  takeTraversal(): SphereSweep {
    return takeSphereSweep(this.instance);
  }

  start(first: SphereSweep, second: SphereSweep): void {
    this.startOne(first);
    if (second !== first) this.startOne(second);
  }

  startOne(sweep: SphereSweep): void {
    const index = sweep.index;
    sweep.start(vectorAt(this.paths, index * 2), vectorAt(this.paths, index * 2 + 1), this.radiusOf(index));
  }

  finish(sweep: SphereSweep): void {
    const mark = scratchMark();
    let status = STATUS_MISS;
    if (sweep.id !== NO_ELEMENT) {
      sweep.describe(this.impact.point, this.impact.normal);
      status = this.impact.finish(sweep.time, pairKey(NO_ELEMENT, sweep.id), sweep.undecided);
    }
    this.writeResult(sweep.index, status);
    rewind(mark);
  }

  /** After the interleaved traversal: whether a path starts in voxels, or crossing a height field from under it. */
  startsInside(target: Body, index: u32): bool {
    const from = vectorAt(this.paths, index * 2);
    if (isVoxels(target.shape)) return solidVoxelAt(this.instance, from) !== NO_ELEMENT;
    const time = this.times ? load<f64>(this.times + index * sizeof<f64>()) : this.impact.value;
    return time === 0 && (this.times !== 0 || this.status !== STATUS_MISS) && isUnderField(target, from);
  }

  /** For any target: the time of impact of a moving sphere shape. `onlyInside` is for the paths that start so. */
  runGeneral(target: Body, count: u32, slides: bool, onlyInside: bool): void {
    const sphere = take<Solid>();
    const start = takeBodyAtOrigin(sphere);
    const end = takeBodyAtOrigin(sphere);
    const sweptTarget = takeSweptBody(target, target);
    const query = takeImpactQuery(0, slides ? DEFAULT_TOLERANCE : 0, slides);
    const mark = scratchMark();
    for (let index: u32 = 0; index < count; index++, rewind(mark)) {
      if (onlyInside && !this.startsInside(target, index)) continue;
      selectEntry(target, index);
      startSolid(sphere, KIND_SPHERE, 0, 0, 0, this.radiusOf(index));
      start.pose.translation.copy(vectorAt(this.paths, index * 2));
      end.pose.translation.copy(vectorAt(this.paths, index * 2 + 1));
      this.writeResult(index, firstBodyImpact(takeSweptBody(start, end), sweptTarget, query, this.impact));
    }
  }
}

/** `radii` is 0 if all paths have the one `radius`. For a single path, returns its STATUS and fills `impact`. */
export function sweepSphereBatch(
  body: Body,
  paths: usize,
  count: u32,
  radius: f64,
  radii: usize,
  slides: bool,
  impact: Impact,
  times: usize,
  points: usize,
  normals: usize,
  triangles: usize,
  bodies: usize,
  undecided: usize,
): i32 {
  const mark = scratchMark();
  const batch = take<SweepBatch>();
  batch.paths = paths;
  batch.radius = radius;
  batch.radii = radii;
  batch.times = times;
  batch.points = points;
  batch.normals = normals;
  batch.triangles = triangles;
  batch.undecided = undecided;
  batch.bodies = bodies;
  batch.impact = impact;
  if (body.shape.isElementSet && !slides) {
    batch.instance = takeMeshInstance(body);
    traverseInterleaved<SphereSweep, SweepBatch>(batch.instance.shape, batch, count, INTERLEAVED_SWEEPS);
    if (isVoxels(body.shape) || isHeightField(body.shape)) batch.runGeneral(body, count, false, true);
  } else {
    batch.runGeneral(body, count, slides, false);
  }
  rewind(mark);
  return batch.status;
}
