// All that a query can ask of the leaves of an element set, which is a shape of many convex pieces under a BVH. These
// are the only switches on the set's source: the way in which it stores its elements.
//
// Traversals see nodes and links. They hand a leaf's link, or an element (see link.ts), to a function here, which
// passes it to the source's file in sources/. A new source adds a line to each function. The mesh comes last, and
// `asMesh` asserts that no other source has fallen through to it.
//
// Each inlined copy of a switch adds to the download. So code that does much other work for each leaf or element uses
// the forms that end in `ByCall`, and code that has only meshes asks the mesh.

import { Triangle } from "../math/vector";
import { ElementSet, SOURCE_HEIGHT_FIELD, SOURCE_MESH_F32, SOURCE_MESH_F64, SOURCE_VOXELS } from "./element-set";
import * as fields from "./sources/height-field";
import { asHeightField } from "./sources/height-field";
import * as meshes from "./sources/mesh";
import { asMesh } from "./sources/mesh";
import * as voxels from "./sources/voxels";
import { asVoxels } from "./sources/voxels";

/**
 * Writes a leaf's packet: its corners in the BVH's f32 coordinates, with a lane for each element. Unused lanes repeat
 * an element, and a point or segment repeats a corner. Storing packets would double the BVH, and be no faster.
 * @inline
 */
export function gather(set: ElementSet, link: u32, packet: usize): void {
  if (set.source === SOURCE_MESH_F32) meshes.gatherF32(asMesh(set), link, packet);
  else gatherOther(set, link, packet);
}

/** One call for all but the commonest source keeps the traversals' inner loops short. @noinline */
function gatherOther(set: ElementSet, link: u32, packet: usize): void {
  if (set.source === SOURCE_HEIGHT_FIELD) fields.gather(asHeightField(set), link, packet);
  else if (set.source === SOURCE_VOXELS) voxels.gather(asVoxels(set), link, packet);
  else meshes.gatherF64(asMesh(set), link, packet);
}

/** @noinline */
export function gatherByCall(set: ElementSet, link: u32, packet: usize): void {
  gather(set, link, packet);
}

/** Writes the AABB of a leaf's corners to its slot, the leaf's place in its parent node. @inline */
export function fitLeaf(set: ElementSet, link: u32, slot: usize): void {
  if (set.source === SOURCE_MESH_F64) meshes.fitLeaf<f64>(asMesh(set), link, slot);
  else if (set.source === SOURCE_VOXELS) voxels.fitLeaf(asVoxels(set), link, slot);
  else meshes.fitLeaf<f32>(asMesh(set), link, slot);
}

/** An element's exact corners, in the shape's own coordinates. A point or a segment repeats a corner. @inline */
export function loadCorners(set: ElementSet, element: u32, out: Triangle): void {
  if (set.source === SOURCE_MESH_F64) meshes.loadCorners<f64>(asMesh(set), element, out);
  else if (set.source === SOURCE_HEIGHT_FIELD) fields.loadTriangle(asHeightField(set), fields.triangleId(element), out);
  else if (set.source === SOURCE_VOXELS) voxels.loadCorners(asVoxels(set), element, out);
  else meshes.loadCorners<f32>(asMesh(set), element, out);
}

/** @noinline */
export function loadCornersByCall(set: ElementSet, element: u32, out: Triangle): void {
  loadCorners(set, element, out);
}

/** The caller's number for an element, which results report and which breaks ties. Unused lanes repeat one. @inline */
export function elementId(set: ElementSet, element: u32): u32 {
  return set.source <= SOURCE_MESH_F64 ? asMesh(set).triangleId(element) : gridElementId(set, element);
}

/** @noinline */
function gridElementId(set: ElementSet, element: u32): u32 {
  return set.source === SOURCE_HEIGHT_FIELD ? fields.triangleId(element) : voxels.elementId(asVoxels(set), element);
}

/** @noinline */
export function elementIdByCall(set: ElementSet, element: u32): u32 {
  return elementId(set, element);
}

/** One more than the greatest id that an element can have, which holes and empty voxels count towards. */
export function idCountOf(set: ElementSet): u32 {
  if (set.source === SOURCE_HEIGHT_FIELD) return 2 * asHeightField(set).across * asHeightField(set).down;
  if (set.source === SOURCE_VOXELS) return asVoxels(set).numberOf(0, 0, asVoxels(set).sizeZ);
  return set.elementCount;
}
