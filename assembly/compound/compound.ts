// Compounds, and snapshots of composites (compounds or worlds). Each is one block: the record, the bodies, and the
// nodes of the AABB tree over them. A compound's parts are fixed, and none is a composite. Threads read a snapshot
// while the original is edited.

import { isEmptySet } from "../bvh/element-set";
import { takePiece } from "../convex/piece";
import { unitAxis, Vec3, vector } from "../math/vector";
import { BODY_BYTES, COMPOSITE_BYTES, KIND_HALF_SPACE } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Composite, DYNAMIC_NODE_BYTES } from "../scene/composite";
import { rebuildTree, refitTree, startComposite } from "../scene/dynamic-tree";
import { Aabb } from "../shape/aabb";
import { Body } from "../shape/shape";
import { listCompoundFields } from "./height-fields";

export function compoundBytes(count: u32): u32 {
  return COMPOSITE_BYTES + count * (BODY_BYTES + 2 * DYNAMIC_NODE_BYTES);
}

/** A part's AABB for the public bounds. It is tight for a convex shape, and else holds the shape's posed bounds. */
export function findTightAabb(body: Body, out: Aabb): void {
  out.setPosed(changetype<Aabb>(body.shape), body.pose, 0);
  if (!body.shape.isConvex || body.shape.kind === KIND_HALF_SPACE) return;
  const mark = scratchMark();
  const piece = takePiece().setSolid(body, vector(0, 0, 0));
  const point = take<Vec3>();
  for (let axis: u32 = 0; axis < 3; axis++) {
    const unit = unitAxis(axis);
    piece.support(unit.x, unit.y, unit.z, point);
    out.max.setAt(axis, point.at(axis) + piece.radius);
    piece.support(-unit.x, -unit.y, -unit.z, point);
    out.min.setAt(axis, point.at(axis) - piece.radius);
  }
  rewind(mark);
}

/** Fits the tree and the bounds to the parts as they are now. */
function refitCompound(compound: Composite): void {
  const mark = scratchMark();
  const bounds = changetype<Aabb>(compound);
  const aabb = take<Aabb>();
  let isFirst = true;
  for (let index: u32 = 0; index < compound.count; index++) {
    const part = compound.body(index);
    compound.leaf(index).setAround(part);
    if (isEmptySet(part.shape)) continue;
    findTightAabb(part, aabb);
    bounds.setUnion(isFirst ? aabb : bounds, aabb);
    isFirst = false;
  }
  refitTree(compound, compound.root);
  rewind(mark);
}

/** The bodies must already follow the record. `workspace` has room for two list entries for each body. */
export function buildCompound(compound: Composite, count: u32, workspace: usize): void {
  startComposite(compound);
  compound.count = count;
  compound.bodies = changetype<usize>(compound) + COMPOSITE_BYTES;
  compound.nodes = compound.bodies + count * BODY_BYTES;
  refitCompound(compound);
  rebuildTree(compound, workspace);
  listCompoundFields(compound);
}

/** Leaves have the even node numbers, and inner nodes the odd ones below `unusedNode`. */
function usedNodeBytes(composite: Composite): u32 {
  return max(2 * composite.count, composite.unusedNode - 1) * DYNAMIC_NODE_BYTES;
}

export function bodyCount(composite: Composite): u32 {
  return composite.count;
}

export function snapshotBytes(composite: Composite): u32 {
  return COMPOSITE_BYTES + composite.count * BODY_BYTES + usedNodeBytes(composite);
}

/** The copy's bodies still point to the original's shapes. */
export function writeSnapshot(composite: Composite, copy: Composite): void {
  memory.copy(changetype<usize>(copy), changetype<usize>(composite), COMPOSITE_BYTES);
  copy.bodies = changetype<usize>(copy) + COMPOSITE_BYTES;
  copy.nodes = copy.bodies + composite.count * BODY_BYTES;
  memory.copy(copy.bodies, composite.bodies, composite.count * BODY_BYTES);
  memory.copy(copy.nodes, composite.nodes, usedNodeBytes(composite));
}
