// A sphere cast that lists every first contact: the traversals of sweeps.ts, with a deadline that stays at 1. A record
// of the list is an `Impact`, and then its STATUS.
import { elementIdByCall } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, NO_ELEMENT } from "../bvh/link";
import { takeMeshInstance } from "../bvh/mesh-instance";
import { isVoxels } from "../bvh/sources/voxels";
import { sphereTriangleImpact } from "../ccd/sphere-triangle";
import { Vec3, vectorAt } from "../math/vector";
import { pairKey } from "../memory/list";
import { KIND_SPHERE } from "../memory/records";
import { LISTED_IMPACT_SLOTS, LISTED_IMPACT_STATUS, STATUS_MISS } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { setSlot, slotAddress } from "../memory/slots";
import { takeSphereSweep } from "../mesh/sphere-sweep";
import { solidVoxelAt } from "../mesh/voxel-interior";
import { takeBodyPairs, takeSweptBody } from "../narrowphase/body-pairs";
import { takeImpactQuery } from "../narrowphase/first-impact";
import { childImpact } from "../narrowphase/impact";
import { Impact, takeReport } from "../shape/report";
import { Body, takeBodyAtOrigin } from "../shape/shape";
import { Solid, startSolid } from "../shape/solid";

/** It stores what fits, and counts all. */
@unmanaged
class ImpactList {
  records: usize;
  capacity: u32;
  count: u32;

  /** Does nothing for a miss. */
  append(impact: Impact, status: i32): void {
    if (status === STATUS_MISS || this.count++ >= this.capacity) return;
    const record = slotAddress(this.records, i32(this.count - 1) * LISTED_IMPACT_SLOTS);
    changetype<Impact>(record).copy(impact);
    setSlot(record, LISTED_IMPACT_STATUS, f64(status));
  }
}

function listElements(mesh: Body, from: Vec3, to: Vec3, radius: f64, list: ImpactList): void {
  const instance = takeMeshInstance(mesh);
  const sweep = takeSphereSweep(instance);
  const impact = takeReport<Impact>();
  if (isVoxels(mesh.shape) && solidVoxelAt(instance, from) !== NO_ELEMENT) listChildren(mesh, from, to, radius, list);
  sweep.start(from, to, radius);
  const mark = scratchMark();
  for (let link = sweep.pop(); link !== EMPTY; link = sweep.pop()) {
    if (!isLeaf(link)) {
      sweep.stepNode(instance.shape.nodes);
      continue;
    }
    sweep.gatherLeaf(instance.shape, 0);
    sweep.filterPacket(0);
    let lanes = sweep.refineCandidates();
    for (; lanes; lanes &= lanes - 1, rewind(mark)) {
      sweep.element = elementAt(link, ctz(lanes));
      instance.loadCorners(sweep.element, sweep.corners);
      sweep.time = sphereTriangleImpact(from, to, sweep.corners, sweep.search);
      if (sweep.time > 1) continue;
      const triangles = pairKey(NO_ELEMENT, elementIdByCall(instance.shape, sweep.element));
      sweep.describe(impact.point, impact.normal);
      list.append(impact, impact.finish(sweep.time, triangles, sweep.search.undecided));
    }
  }
}

function listChildren(target: Body, from: Vec3, to: Vec3, radius: f64, list: ImpactList): void {
  const sphere = take<Solid>();
  startSolid(sphere, KIND_SPHERE, 0, 0, 0, radius);
  const start = takeBodyAtOrigin(sphere);
  const end = takeBodyAtOrigin(sphere);
  start.pose.translation.copy(from);
  end.pose.translation.copy(to);
  const pairs = takeBodyPairs(takeSweptBody(start, end), takeSweptBody(target, target), 0, 1, false);
  const query = takeImpactQuery(0, 0, false);
  const candidate = takeReport<Impact>();
  const first = takeReport<Impact>();
  let status = STATUS_MISS;
  let id = -1;
  for (const mark = scratchMark(); pairs.next(); rewind(mark)) {
    // The parts of a world's body come in a row, and only the first contact among them is listed.
    if (id < 0 || pairs.b.id !== id) {
      list.append(first, status);
      status = STATUS_MISS;
      id = pairs.b.id;
      query.deadline = 1;
    }
    const found = childImpact(pairs, query, candidate);
    if (found === STATUS_MISS) continue;
    candidate.setBodies(pairs.a, pairs.b);
    if (status !== STATUS_MISS && !candidate.precedes(first)) continue;
    status = found;
    first.copy(candidate);
    query.deadline = first.value;
  }
  list.append(first, status);
}

/** `path` is six f64. Writes up to `capacity` records, in no order, and returns how many there are in all. */
export function sweepSphereAll(target: Body, path: usize, radius: f64, records: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const list = take<ImpactList>();
  list.records = records;
  list.capacity = capacity;
  list.count = 0;
  const from = vectorAt(path, 0);
  const to = vectorAt(path, 1);
  if (target.shape.isElementSet) listElements(target, from, to, radius, list);
  else listChildren(target, from, to, radius, list);
  rewind(mark);
  return list.count;
}
