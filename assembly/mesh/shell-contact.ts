// Whether two shells (connected components) of one mesh may touch: whether any of their triangles have AABBs within
// rounding of each other. It traverses the BVH against itself. If no shells touch, the costlier tests for overlapping
// shells can be skipped.

import { elementAt, leafSize } from "../bvh/link";
import { AXIS_BYTES, MAX_X, MIN_X, ROOT_SLOT } from "../bvh/node";
import { takeSelfTraversal, traverseSelf } from "../bvh/pair-traversal";
import { Mesh } from "../bvh/sources/mesh";
import { loadSplat, max4, sub4 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { Triangle } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { roundingOf, solidityOf } from "./solidity";

function least(triangle: Triangle, axis: u32): f64 {
  return lesser(lesser(triangle.a.at(axis), triangle.b.at(axis)), triangle.c.at(axis));
}

function greatest(triangle: Triangle, axis: u32): f64 {
  return greater(greater(triangle.a.at(axis), triangle.b.at(axis)), triangle.c.at(axis));
}

/** A PairVisitor that stops at the first such pair. */
@unmanaged
class ShellContact {
  rounding: f64;
  mesh: Mesh;
  first: Triangle;
  second: Triangle;
  isFound: bool;

  isOrdered(): bool {
    return false;
  }

  isDone(): bool {
    return this.isFound;
  }

  bound(): f32 {
    return 0;
  }

  children(_nodeIsA: bool, slot: u32, node: u32, _keys: usize): u32 {
    let gaps = f32x4.splat(0);
    for (let rows = this.mesh.nodes, end = rows + 3 * AXIS_BYTES; rows < end; rows += AXIS_BYTES) {
      gaps = max4(gaps, sub4(loadSplat(rows + slot + MIN_X), v128.load(rows + node, MAX_X)));
      gaps = max4(gaps, sub4(v128.load(rows + node, MIN_X), loadSplat(rows + slot + MAX_X)));
    }
    return i32x4.bitmask(f32x4.le(gaps, f32x4.splat(f32(2 * this.rounding * this.mesh.scale))));
  }

  areNear(a: u32, b: u32): bool {
    const mesh = this.mesh;
    const shells = solidityOf(mesh).shells;
    if (shells.at(mesh.triangleId(a)) === shells.at(mesh.triangleId(b))) return false;
    mesh.loadElement(a, this.first);
    mesh.loadElement(b, this.second);
    for (let axis: u32 = 0; axis < 3; axis++) {
      if (least(this.first, axis) - greatest(this.second, axis) > this.rounding) return false;
      if (least(this.second, axis) - greatest(this.first, axis) > this.rounding) return false;
    }
    return true;
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    for (let a: u32 = 0; a < leafSize(linkA); a++) {
      for (let b: u32 = 0; b < leafSize(linkB) && !this.isFound; b++)
        this.isFound = this.areNear(elementAt(linkA, a), elementAt(linkB, b));
    }
  }
}

/** For a solid with several shells. */
export function shellsMayMeet(mesh: Mesh): bool {
  const mark = scratchMark();
  const contact = take<ShellContact>();
  contact.rounding = roundingOf(mesh);
  contact.mesh = mesh;
  contact.first = take<Triangle>();
  contact.second = take<Triangle>();
  contact.isFound = false;
  traverseSelf<ShellContact>(contact, takeSelfTraversal(mesh), mesh.nodeCount, ROOT_SLOT);
  rewind(mark);
  return contact.isFound;
}
