// Bounds for the fans of a mesh, such as the cap of a cylinder. All of a fan's triangles share its apex, so no volume
// can part them. But two of them meet beyond the apex only if they cover a common direction from it.
// So each slot of the BVH whose triangles all share a vertex gets that apex, and the AABB of their unit directions.
// These lie in an array laid out like the nodes, with the apexes' welded numbers in place of the links.
// A slot is one child's place in a node.

import { EMPTY, elementAt, isLeaf, leafSize } from "../bvh/link";
import { BOX_SLACK, LANE_BYTES, LINKS, ROOT_SLOT, ROW_BYTES, setAabb, setAabbAround } from "../bvh/node";
import { columnLanes } from "../bvh/relative-transform";
import { Mesh } from "../bvh/sources/mesh";
import { add4, max4, min4, sub4 } from "../math/lanes";
import { minus, Triangle } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";

export const APEXES: u32 = LINKS;
export const NO_APEX: u32 = 0xffffffff;

function weldedCorner(mesh: Mesh, element: u32, corner: u32): u32 {
  return mesh.weldedVertex(mesh.vertexAt(element, corner));
}

/** Which corner of a triangle is a vertex, or 3 if none is. */
function cornerAt(mesh: Mesh, element: u32, vertex: u32): u32 {
  let corner: u32 = 0;
  while (corner < 3 && weldedCorner(mesh, element, corner) !== vertex) corner++;
  return corner;
}

/** Whether every triangle below a link has a vertex. */
function allHave(mesh: Mesh, link: u32, vertex: u32): bool {
  if (link === EMPTY) return true;
  for (let lane: u32 = 0; lane < (isLeaf(link) ? leafSize(link) : ROW_BYTES / LANE_BYTES); lane++) {
    const has = isLeaf(link)
      ? cornerAt(mesh, elementAt(link, lane), vertex) < 3
      : allHave(mesh, load<u32>(mesh.nodes + link + lane * LANE_BYTES, LINKS), vertex);
    if (!has) return false;
  }
  return true;
}

function findApex(mesh: Mesh, link: u32): u32 {
  let leaf = link;
  while (!isLeaf(leaf) && leaf !== EMPTY) leaf = load<u32>(mesh.nodes + leaf, LINKS);
  for (let corner: u32 = 0; corner < 3 && leaf !== EMPTY; corner++) {
    const vertex = weldedCorner(mesh, elementAt(leaf, 0), corner);
    if (allHave(mesh, link, vertex)) return vertex;
  }
  return NO_APEX;
}

/**
 * A triangle covers the arc between the unit directions p and q of two edges. If its angle is 2a, that lies within
 * 1 - cos a ≤ sin² a = |p - q|² / 4 of its chord. The slack covers the rounding of unit vectors to f32.
 */
function fitDirections(mesh: Mesh, link: u32, apex: u32, out: usize): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let lane: u32 = 0, mark = scratchMark(); isLeaf(link) && lane < leafSize(link); lane++, rewind(mark)) {
    const triangle = take<Triangle>();
    const corner = cornerAt(mesh, elementAt(link, lane), apex);
    mesh.loadElement(elementAt(link, lane), triangle);
    const p = minus(triangle.corner((corner + 1) % 3), triangle.corner(corner));
    const q = minus(triangle.corner((corner + 2) % 3), triangle.corner(corner));
    // A triangle without area intersects nothing.
    if (!p.normalize() || !q.normalize()) continue;
    const chord = minus(p, q);
    const bulge = f32x4.splat(f32(chord.dot(chord) / 4) + BOX_SLACK);
    low = min4(low, sub4(min4(columnLanes(p), columnLanes(q)), bulge));
    high = max4(high, add4(max4(columnLanes(p), columnLanes(q)), bulge));
  }
  setAabb(out, low, high);
}

/** A slot keeps its parent's apex, since a small part of a fan may have other common vertices too. */
function fitSlot(mesh: Mesh, fans: usize, slot: u32, parentApex: u32): void {
  const link = load<u32>(mesh.nodes + slot, LINKS);
  const apex = parentApex === NO_APEX ? findApex(mesh, link) : parentApex;
  store<u32>(fans + slot, apex, APEXES);
  if (isLeaf(link) || link === EMPTY) {
    fitDirections(mesh, apex === NO_APEX ? EMPTY : link, apex, fans + slot);
    return;
  }
  for (let child = link; child < link + ROW_BYTES; child += LANE_BYTES) fitSlot(mesh, fans, child, apex);
  if (apex !== NO_APEX) setAabbAround(fans + slot, fans + link);
}

/** The mesh must be welded. `fans` has room for `nodeBytes`. */
export function fitFans(mesh: Mesh, fans: usize): void {
  fitSlot(mesh, fans, ROOT_SLOT, NO_APEX);
}
