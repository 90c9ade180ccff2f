// A wireframe of a target, to draw.
import { BVH_LEVELS } from "../../assembly/memory/records.js";
import { LINE_BYTES } from "../../assembly/memory/results.js";
import { checkCount, checkOptions } from "../runtime/check.js";
import { collectList } from "../runtime/list.js";
import { call } from "../runtime/runtime.js";
import type { Filter } from "../shared/base-world.js";
import { type Target, writeTarget } from "./target.js";

/** A line, and its share of the table that finds repeats. */
const ROOM_BYTES = LINE_BYTES + 12;

/**
 * Six numbers for each segment of a wireframe of the target's shapes, in world space. Half-spaces give none. No segment
 * comes twice. Triangles, boxes and hulls give their edges, round shapes their outlines along each axis, and lines
 * their segments. A cloud gives a cross as wide as each ball, or a segment of no length for a bare point.
 */
export function debugLines(
  target: Target,
  options?: Filter & {
    /**
     * Draws each shape's BVH instead: the boxes at this depth, and the leaves above it. The root is at 0. A node has up
     * to four children, and a convex shape gives its bounds.
     */
    depth?: number;
  },
): Float32Array<ArrayBuffer> {
  const depth = Math.min(checkCount("depth", checkOptions(options, "depth").depth, 0, -1), BVH_LEVELS);
  return call((scratch, kernels) => {
    const body = writeTarget(scratch, "target", target, options);
    const fill = (lines: number, capacity: number): number => kernels.writeWireframe(body, depth, lines, capacity);
    const { entries, count } = collectList(scratch, "lines", fill, ROOM_BYTES);
    return scratch.copyOut(Float32Array, entries, 6 * count);
  });
}
