// Asserts all that traversals assume of a BVH. Only the build with assertions has it, and the fuzzer calls it.

import { Triangle } from "../math/vector";
import { hashCombine } from "../memory/id-table";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ElementSet, SOURCE_MESH_F64 } from "./element-set";
import { elementId, loadCorners } from "./elements";
import { EMPTY, elementAt, isLeaf, leafSize, WIDTH } from "./link";
import { MIN_FRAME_ERROR } from "./mesh-instance";
import { AXIS_BYTES, LANE_BYTES, LINKS, MAX_DEPTH, MAX_X, MIN_X, NODE_BYTES, ROOT_SLOT } from "./node";
import { asVoxels, isVoxels } from "./sources/voxels";

@unmanaged
class Validator {
  shape: ElementSet;
  corners: Triangle;
  /** Whether it has a mesh's BVH, with no gaps in its nodes or its ids. A source that edits its links has some. */
  isPacked: bool;
  // What has been passed so far.
  nodes: u32;
  leaves: u32;
  elements: u32;
  /** The sum of the hashes of the ids, less those of 0, 1, 2 and so on. It is 0 if each id appears once. */
  idBalance: u64;

  checkLeaf(link: u32, slot: usize): void {
    const shape = this.shape;
    this.leaves++;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      const id = elementId(shape, elementAt(link, lane));
      if (lane < leafSize(link)) this.idBalance += hashCombine(0, id) - hashCombine(0, this.elements++);
      else assert(id === elementId(shape, elementAt(link, lane - 1)), "an unused lane does not repeat an element");
      loadCorners(shape, elementAt(link, lane), this.corners);
      for (let k: u32 = 0; k < 9; k++) {
        const axis = k % 3;
        const value = this.corners.corner(k / 3).at(axis);
        assert(value >= shape.min.at(axis) && value <= shape.max.at(axis), "a corner is outside the shape's bounds");
        const framed = (value - shape.origin.at(axis)) * shape.scale;
        assert(abs(framed) <= 1, "a corner is outside the BVH's frame");
        const error = MIN_FRAME_ERROR; // What queries allow for underflow in f32.
        assert(spans(slot, axis, framed + error, framed - error), "a corner is outside its leaf's AABB");
      }
    }
  }

  /** `parent` addresses the slot (a child's place in a node) that links to the node, or 0 for the first node. */
  checkNode(link: u32, parent: usize, depth: u32): void {
    const isInOrder = link === this.nodes++ * NODE_BYTES || !this.isPacked;
    assert(isInOrder && link < this.shape.nodeCount * NODE_BYTES, "the nodes are not in preorder");
    assert(depth <= MAX_DEPTH, "the BVH is too deep");
    let children: u32 = 0;
    for (let lane: u32 = 0; lane < WIDTH; lane++) {
      const slot = this.shape.nodes + link + lane * LANE_BYTES;
      const child = load<u32>(slot, LINKS);
      for (let axis: u32 = 0; axis < 3; axis++) {
        const low = f64(load<f32>(slot + axis * AXIS_BYTES, MIN_X));
        const high = f64(load<f32>(slot + axis * AXIS_BYTES, MAX_X));
        if (child === EMPTY) assert(low === Infinity && high === -Infinity, "an empty slot has an AABB");
        else if (parent) assert(spans(parent, axis, low, high), "an AABB is outside its parent's");
      }
      if (child === EMPTY) continue;
      assert(lane === children++ || !this.isPacked, "an empty slot comes before a child");
      if (isLeaf(child)) this.checkLeaf(child, slot);
      else this.checkNode(child, slot, depth + 1);
    }
    const least: u32 = this.isPacked ? 2 : 1;
    assert(parent ? children >= least : children <= 1, "a node has too few children, or there are two roots");
  }
}

/** Whether a slot's AABB extends down to `low` and up to `high` on one axis. */
function spans(slot: usize, axis: u32, low: f64, high: f64): bool {
  return load<f32>(slot + axis * AXIS_BYTES, MIN_X) <= low && load<f32>(slot + axis * AXIS_BYTES, MAX_X) >= high;
}

export function validateBvh(shape: ElementSet): void {
  const mark = scratchMark();
  const validator = take<Validator>();
  validator.shape = shape;
  validator.isPacked = shape.source <= SOURCE_MESH_F64;
  validator.corners = take<Triangle>();
  validator.nodes = validator.leaves = validator.elements = 0;
  validator.idBalance = 0;
  validator.checkNode(ROOT_SLOT, 0, 0);
  if (isVoxels(shape)) assert(validator.nodes === asVoxels(shape).usedNodes, "a node is not reached");
  assert(!validator.isPacked || validator.nodes === shape.nodeCount, "a node is not reached");
  assert(validator.leaves === shape.leafCount, "a leaf is not reached");
  assert(validator.elements === shape.elementCount, "an element is missing");
  assert(!validator.isPacked || validator.idBalance === 0, "an element is repeated");
  rewind(mark);
}
