// A shape that is made of bodies, with a binary tree of boxes over them.
import { takePiece } from "../convex/piece";
import { dominantAxis } from "../math/scalar";
import { unitAxis, Vec3, vector } from "../math/vector";
import {
  BODY_BYTES,
  COMPOSITE_BYTES,
  KIND_COMPOSITE,
  KIND_HALF_SPACE,
  KIND_MESH,
  LIST_ENTRY_BYTES,
} from "../memory/layout";
import { entryAt, orderedBits, sortEntries } from "../memory/list";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body, Shape } from "../shape/shape";
import { Mesh } from "../tree/mesh";
import { Box } from "./box";

/** The `left` of a leaf, and the root of an empty tree. */
export const NO_NODE: u32 = 0xffffffff;
/** No tree is deeper, so a walk's stack needs no checks. */
export const MAX_HEIGHT: u32 = 64;

@unmanaged
export class Branch extends Box {
  left: u32;
  /** For a leaf, the number of its body. */
  right: u32;
}
const BRANCH_BYTES: u32 = 64;

@unmanaged
export class Composite extends Shape {
  bodies: usize;
  count: u32;
  nodes: usize;
  root: u32;

  body(index: u32): Body {
    return changetype<Body>(this.bodies + index * BODY_BYTES);
  }

  node(index: u32): Branch {
    return changetype<Branch>(this.nodes + index * BRANCH_BYTES);
  }
}

/** The record, then the bodies, then the nodes. */
export function compoundBytes(count: u32): u32 {
  return COMPOSITE_BYTES + count * (BODY_BYTES + 2 * BRANCH_BYTES);
}

/** Plans a subtree at `index` by halving, and returns the index after it. An entry's `first` is a body's number. */
function planSubtree(compound: Composite, index: u32, entries: usize, count: u32, spare: usize): u32 {
  const node = compound.node(index);
  node.left = NO_NODE;
  node.right = entryAt(entries, 0).first;
  if (count === 1) return index + 1;
  const mark = scratchMark();
  const box = take<Box>();
  for (let i: u32 = 0; i < count; i++) {
    box.setAround(compound.body(entryAt(entries, i).first));
    box.min.addScaled(box.max, 1);
    box.max.copy(box.min);
    node.setUnion(i === 0 ? box : node, box);
  }
  const axis = dominantAxis(node.maxX - node.minX, node.maxY - node.minY, node.maxZ - node.minZ);
  for (let i: u32 = 0; i < count; i++) {
    box.setAround(compound.body(entryAt(entries, i).first));
    entryAt(entries, i).key = orderedBits(box.min.at(axis) + box.max.at(axis)) >> 32;
  }
  rewind(mark);
  sortEntries(entries, count, spare);
  const half = count / 2;
  node.left = index + 1;
  node.right = planSubtree(compound, node.left, entries, half, spare);
  return planSubtree(compound, node.right, entries + half * LIST_ENTRY_BYTES, count - half, spare);
}

export function isEmptyMesh(shape: Shape): bool {
  return shape.kind === KIND_MESH && changetype<Mesh>(shape).triangleCount === 0;
}

/** The bounds that the caller sees: those of a convex part itself, and of the posed bounds of any other. */
function boundTightly(body: Body, out: Box): void {
  const kind = body.shape.kind;
  out.setPosed(changetype<Box>(body.shape), body.pose, 0);
  if (kind === KIND_MESH || kind === KIND_HALF_SPACE) return;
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

/** Fits the tree and the bounds to the parts as they are now. Reverse preorder meets children before their parent. */
export function refitCompound(compound: Composite): void {
  const mark = scratchMark();
  const bounds = changetype<Box>(compound);
  const box = take<Box>();
  for (let index = i32(compound.count) * 2 - 2; index >= 0; index--) {
    const node = compound.node(index);
    if (node.left !== NO_NODE) {
      node.setUnion(compound.node(node.left), compound.node(node.right));
      continue;
    }
    const part = compound.body(node.right);
    node.setAround(part);
    boundTightly(part, box);
    bounds.setUnion(index === i32(compound.count) * 2 - 2 ? box : bounds, box);
  }
  rewind(mark);
}

/** The bodies must be in place, and none may be a composite. `workspace` has room for two list entries for each. */
export function buildCompound(compound: Composite, count: u32, workspace: usize): void {
  assert(offsetof<Composite>() <= usize(COMPOSITE_BYTES));
  memory.fill(changetype<usize>(compound), 0, COMPOSITE_BYTES);
  compound.kind = KIND_COMPOSITE;
  compound.bodies = changetype<usize>(compound) + COMPOSITE_BYTES;
  compound.nodes = compound.bodies + count * BODY_BYTES;
  for (let i: u32 = 0; i < count; i++) {
    if (!isEmptyMesh(compound.body(i).shape)) entryAt(workspace, compound.count++).first = i;
  }
  compound.root = compound.count > 0 ? 0 : NO_NODE;
  if (compound.count > 0) planSubtree(compound, 0, workspace, compound.count, workspace + count * LIST_ENTRY_BYTES);
  refitCompound(compound);
}
