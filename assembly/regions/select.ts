// `select`: the bodies, parts, elements or vertices of a target that touch a region, or are inside it.
// Parts, elements and vertices are marked in a bit set, which sorts them and drops repeats. A world's ids have no
// bound, so they are listed as they come. Voxels are listed too. Their BVH has only their surface, so they are found by
// halving the grid, which gives them in order.

import { elementSetOf, isEmptySet, SOURCE_MESH_F64 } from "../bvh/element-set";
import { elementIdByCall, idCountOf } from "../bvh/elements";
import { EMPTY, elementAt, isLeaf, LEAF_FLAG, LEAF_STEP } from "../bvh/link";
import { LANE_BYTES, LINKS, ROW_BYTES } from "../bvh/node";
import { asMesh } from "../bvh/sources/mesh";
import { asVoxels, isSolidVoxel, isVoxels } from "../bvh/sources/voxels";
import { takePiece, takePointPiece } from "../convex/piece";
import { vector } from "../math/vector";
import { MAX_LIST_LENGTH } from "../memory/limits";
import { SELECT_BOUNDS, SELECT_INSIDE, SELECT_VERTICES } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { NO_INDEX, U32Array } from "../memory/u32-array";
import { Composite } from "../scene/composite";
import { Body, takeBody } from "../shape/shape";
import { PLANE_BYTES, planeAt } from "./polyhedron";
import { CROSSING, INSIDE, OUTSIDE, TEST_LASSO, takeRegion } from "./region";
import { RegionTraversal, stateOfLane, takeBoundsPiece, takeBoxPiece } from "./traversal";

/** @inline */
function setBit(marks: usize, id: u32): void {
  store<u8>(marks + (id >> 3), u32(load<u8>(marks + (id >> 3))) | (1 << (id & 7)));
}

@unmanaged
class Selection extends RegionTraversal {
  /** One of the SELECT codes. */
  mode: i32;
  /** Whether elements are selected. If not, they only decide for their body. */
  listsElements: bool;
  /** The bit set, or 0. */
  marks: usize;
  ids: U32Array;
  capacity: u32;
  count: u32;
  /** The last id in the list. The parts of a world's body come in succession. */
  lastId: i32;

  /** @noinline */
  append(id: u32): void {
    if (this.count < this.capacity) this.ids.set(this.count, id);
    this.count++;
    this.lastId = id;
  }

  /** A convex target is its own element 0. @noinline */
  addBody(body: Body): void {
    if (body.id < 0) setBit(this.marks, max(body.part, 0));
    else this.append(body.id);
  }

  /** For a body without parts. If it `listsElements`, this marks them instead. @noinline */
  passes(body: Body, state: u32): bool {
    const region = this.region;
    const mustBeInside = this.mode === SELECT_INSIDE;
    if (state === INSIDE) return true;
    if (body.shape.isConvex) return region.passes(region.takeBodyPiece(body), state, mustBeInside);
    if (!this.listsElements) {
      if (this.mode === SELECT_BOUNDS) return region.passes(takeBoundsPiece(body.pose, body.shape), state, false);
      // One element that touches, or that is not inside, decides.
      if (mustBeInside) this.skipped = INSIDE;
    }
    const set = this.startElements(body).shape;
    this.takesSubtrees = this.listsElements && this.mode !== SELECT_VERTICES && set.source <= SOURCE_MESH_F64;
    // Solid voxels are inside if their surface is.
    if (isVoxels(set) && this.skipped === OUTSIDE) this.addVoxels(0, idCountOf(set), state);
    else this.visitElements(state);
    return !this.listsElements && this.isDone !== mustBeInside;
  }

  /** @noinline */
  addElement(element: u32, state: u32): void {
    const instance = this.instance;
    const set = instance.shape;
    const mustBeInside = this.mode === SELECT_INSIDE;
    if (this.mode === SELECT_VERTICES) {
      for (let k: u32 = 0; k < set.cornerCount; k++) {
        const vertex = asMesh(set).vertexAt(element, k);
        if ((load<u8>(this.marks + (vertex >> 3)) >> u8(vertex & 7)) & 1) continue;
        if (state !== INSIDE) {
          instance.loadCorners(element, this.corners);
          if (!this.region.passes(takePointPiece(this.corners.corner(k)), state & ~CROSSING, false)) continue;
        }
        setBit(this.marks, vertex);
      }
      return;
    }
    let passes: bool = state & CROSSING ? !mustBeInside : state === INSIDE;
    if (state !== INSIDE && state < CROSSING)
      passes = this.region.passes(
        instance.loadPiece(element, vector(0, 0, 0), this.corners, takePiece()),
        state,
        mustBeInside,
      );
    if (!this.listsElements) this.isDone = this.isDone || passes !== mustBeInside;
    else if (passes) setBit(this.marks, elementIdByCall(set, element));
  }

  /** For the voxels from the number `first` on, which are whole layers, whole rows of one, or a part of one row. */
  addVoxels(first: u32, count: u32, state: u32): void {
    const mark = scratchMark();
    const region = this.region;
    const edgesEnd = region.edgesEnd;
    const set = asVoxels(this.instance.shape);
    const row = u32(set.sizeX);
    const layer = row * set.sizeY;
    const x = first % row;
    const y = (first % layer) / row;
    const z = first / layer;
    if (count <= row) {
      // Skip what is empty, a byte at a time where it can.
      let at = x;
      while (at < x + count && !isSolidVoxel(set, at, y, z)) at = set.bitsAt(at >> 3, y, z) ? at + 1 : (at | 7) + 1;
      if (at >= x + count) return;
    }
    if (state !== INSIDE) {
      const half = vector(min(count, row), max(min(count, layer) / row, 1), max(count / layer, 1));
      const centre = vector(x, y, z);
      for (let axis: u32 = 0; axis < 3; axis++) {
        half.setAt(axis, 0.5 * half.at(axis) * set.cell.at(axis));
        centre.setAt(axis, centre.at(axis) * set.cell.at(axis) + half.at(axis));
      }
      const box = takeBoxPiece(this.instance.pose, centre, half);
      if (count > 1) state = region.narrow(box, state);
      else state = region.passes(box, state, this.mode === SELECT_INSIDE) ? INSIDE : OUTSIDE;
      rewind(mark);
    }
    if (state === INSIDE && count <= row) {
      for (let k: u32 = 0; k < count && this.listsElements; k++)
        if (isSolidVoxel(set, x + k, y, z)) this.append(first + k);
      this.isDone = !this.listsElements || this.count > u32(MAX_LIST_LENGTH);
    } else if (state !== OUTSIDE) {
      const step = count > layer ? layer : count > row ? row : 1;
      const lower = (count / step / 2) * step;
      this.addVoxels(first, lower, state);
      if (!this.isDone) this.addVoxels(first + lower, count - lower, state);
    }
    region.edgesEnd = edgesEnd;
  }

  /** A compound in a world, and one that is a part of another, is inside only if all its children are. */
  addInsideParts(parent: Body, state: u32): void {
    const compound = changetype<Composite>(parent.shape);
    const child = takeBody();
    const mark = scratchMark();
    let hasAny = false;
    let areInside: bool = true;
    for (let i: u32 = 0; i < compound.count; i++, rewind(mark)) {
      if (!isEmptySet(child.compose(parent, compound.body(i)).shape)) {
        hasAny = true;
        areInside = areInside && this.passes(child, state);
      }
      if (i + 1 < compound.count && (child.id >= 0 || compound.body(i + 1).part === child.part)) continue;
      if (hasAny && areInside) this.addBody(child);
      hasAny = false;
      areInside = true;
    }
  }
}

function selectBody(traversal: RegionTraversal, body: Body, state: u32): void {
  const self = changetype<Selection>(traversal);
  if (!body.shape.isComposite) {
    if ((body.id < 0 || body.id !== self.lastId) && self.passes(body, state)) self.addBody(body);
  } else if (self.mode === SELECT_INSIDE && !changetype<Composite>(body.shape).isWorld) {
    self.addInsideParts(body, state);
  } else self.visitChildren(body, state);
}

/** The first leaf under a link of a mesh, or with a `flip` of all ones, the last. A node's own leaves come first. */
function outerLeaf(nodes: usize, link: u32, flip: u32): u32 {
  while (!isLeaf(link)) {
    let least = NO_INDEX;
    for (let at = nodes + link, end = at + ROW_BYTES; at < end; at += LANE_BYTES) {
      const child = load<u32>(at, LINKS);
      if (child !== EMPTY) least = min(least, rotr(child ^ LEAF_FLAG, 1) ^ flip);
    }
    link = rotl(least ^ flip, 1) ^ LEAF_FLAG;
  }
  return link;
}

function selectInLeaf(traversal: RegionTraversal, link: u32, lanes: u32, states: u32): void {
  const self = changetype<Selection>(traversal);
  if (states === INSIDE && self.takesSubtrees) {
    // Most of a large selection. A subtree's leaves are consecutive, and their unused lanes repeat an element.
    const mesh = asMesh(self.instance.shape);
    const marks = self.marks;
    const end = mesh.leaf(outerLeaf(mesh.nodes, link, NO_INDEX) + LEAF_STEP);
    for (let packed = mesh.leaf(outerLeaf(mesh.nodes, link, 0)); packed < end; packed += mesh.laneBytes)
      setBit(marks, mesh.unpackId(packed));
  } else
    for (; lanes; lanes &= lanes - 1) self.addElement(elementAt(link, ctz(lanes)), stateOfLane(states, ctz(lanes)));
}

/** The size of the bit set that `selectInRegion` needs, in whole u64. */
export function selectionMarkBytes(target: Body, mode: i32): u32 {
  const composite = changetype<Composite>(target.shape);
  let count: u32 = 1;
  // Parts that are empty compounds have numbers, but no children.
  if (composite.isComposite && !composite.isWorld && composite.count > 0)
    count += composite.body(composite.count - 1).part;
  if (target.shape.isElementSet && !isVoxels(target.shape)) {
    const set = elementSetOf(target);
    count = mode === SELECT_VERTICES ? asMesh(set).vertexCount : idCountOf(set);
  }
  return ((count + 63) >> 6) * sizeof<u64>();
}

/**
 * The region is `solid`, unless that is 0. Otherwise it is the planes, narrowed to the polygon if there are `rows`
 * (lasso.ts). `room` has 64 bytes for each plane and ten more, and 32 for each point and one more. Writes up to
 * `capacity` ids, ascending unless they are a world's, and returns how many there are in all.
 */
export function selectInRegion(
  target: Body,
  mode: i32,
  solid: Body,
  planes: usize,
  planeCount: u32,
  rows: usize,
  polygon: usize,
  pointCount: u32,
  room: usize,
  marks: usize,
  ids: U32Array,
  capacity: u32,
): u32 {
  const mark = scratchMark();
  const planeBytes = (planeCount + 10) * PLANE_BYTES;
  const markBytes = selectionMarkBytes(target, mode);
  const region = takeRegion(room);
  for (let i: u32 = 0; i < planeCount; i++) region.addPlane(planeAt(planes, i), planeAt(planes, i).w);
  if (changetype<usize>(solid)) region.setSolid(solid);
  if (rows) region.setPolygon(rows, polygon, pointCount, room + 2 * planeBytes);
  memory.fill(marks, 0, markBytes);
  const selection = take<Selection>();
  selection.region = region;
  selection.framePlanes = room + planeBytes;
  selection.onBody = selectBody;
  selection.onLeaf = selectInLeaf;
  selection.skipped = OUTSIDE;
  selection.mode = mode;
  selection.listsElements = target.shape.isElementSet;
  selection.marks = marks;
  selection.ids = ids;
  selection.capacity = capacity;
  selection.count = 0;
  selection.lastId = -1;
  selection.visitBody(target, region.untested | (rows ? TEST_LASSO : 0));
  let count = selection.count;
  for (let at: u32 = 0; at < markBytes; at += sizeof<u64>()) {
    for (let bits = load<u64>(marks + at); bits; bits &= bits - 1, count++)
      if (count < capacity) ids.set(count, 8 * at + u32(ctz(bits)));
  }
  rewind(mark);
  return count;
}
