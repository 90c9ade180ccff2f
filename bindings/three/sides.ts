// Which triangles of a mesh three.js's Raycaster tests, and from which side, by its groups, materials and draw range.
import { BackSide, type BufferGeometry, FrontSide, type GeometryGroup, type Material, type Mesh } from "three";
import type { RayOptions } from "../queries/rays.js";
import { isDeformed } from "./deformation.js";
import { cornerCount, type IndexRange, rangeBetween } from "./geometry.js";
import type { TriangleSource } from "./tracked-shape.js";

export type Side = NonNullable<RayOptions["side"]>;

export interface SidedSource extends TriangleSource {
  side: Side;
}

const WHOLE_GEOMETRY: GeometryGroup = { start: 0, count: Infinity, materialIndex: 0 };

export function sideOf({ side }: Material): Side {
  return side === FrontSide ? "front" : side === BackSide ? "back" : "both";
}

/** A group within the draw range. A Raycaster takes every triangle whose first index is in both ranges, hence + 2. */
function clippedRange(geometry: BufferGeometry, group: GeometryGroup, isFlipped: boolean): IndexRange {
  const { start, count } = geometry.drawRange;
  const end = Math.min(Math.min(group.start + group.count, start + count) + 2, cornerCount(geometry));
  return rangeBetween(Math.max(group.start, start), end, isFlipped, group.materialIndex);
}

/**
 * If the groups' sides differ, the ray tests only fronts: a back-sided group is listed with its winding reversed, and a
 * double-sided group both ways. Filtering hits afterwards could lose a hit on an edge between two groups, since it is
 * reported for only one of the two.
 */
export function readGroups(geometry: BufferGeometry, materials: Material[], deformer: Mesh | undefined): SidedSource {
  let common: Side | undefined;
  let isMixed = false;
  for (const { materialIndex = 0 } of geometry.groups) {
    if (!materials[materialIndex]) continue;
    common ??= sideOf(materials[materialIndex]);
    isMixed ||= sideOf(materials[materialIndex]) !== common;
  }
  const ranges: IndexRange[] = [];
  for (const group of geometry.groups) {
    const { materialIndex = 0 } = group;
    if (!materials[materialIndex]) continue;
    const side = isMixed ? sideOf(materials[materialIndex]) : "front";
    if (side !== "back") ranges.push(clippedRange(geometry, group, false));
    if (side !== "front") ranges.push(clippedRange(geometry, group, true));
  }
  return { geometry, ranges, deformer, side: isMixed ? "front" : (common ?? "front") };
}

export function readSides(mesh: Mesh): SidedSource {
  const { geometry, material } = mesh;
  // A Raycaster does not morph instances.
  const deformer = isDeformed(mesh) && !("isInstancedMesh" in mesh) ? mesh : undefined;
  if (Array.isArray(material)) return readGroups(geometry, material, deformer);
  return { geometry, ranges: [clippedRange(geometry, WHOLE_GEOMETRY, false)], deformer, side: sideOf(material) };
}
