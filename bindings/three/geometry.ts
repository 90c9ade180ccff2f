// A BufferGeometry's attributes and ranges, as a mesh's data.
import type { BufferAttribute, BufferGeometry, InterleavedBufferAttribute, Object3D } from "three";
import { isArrayLike, newArray, typeName } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import { type MeshOptions, MeshShape } from "../shapes/mesh.js";
import type { Points } from "../shapes/points.js";

/** @internal */
export type Attribute = BufferAttribute | InterleavedBufferAttribute;

/**
 * Triangles that follow each other, from the corner `start` to just before `end`.
 * @internal
 */
export interface Run {
  start: number;
  end: number;
  /** The second and third corners change places. */
  isFlipped: boolean;
  materialIndex: number;
}

/** @internal */
export function checkRoot(root: Object3D): void {
  if (!root?.isObject3D) throw invalid("root", "a three.js Object3D", root);
}

/**
 * What `needsUpdate` counts up.
 * @internal
 */
export function versionOf(attribute: Attribute | null | undefined): number {
  if (!attribute) return -1;
  return (attribute as BufferAttribute).version ?? (attribute as InterleavedBufferAttribute).data.version;
}

/** @internal */
export function cornerCount({ index, attributes: { position } }: BufferGeometry): number {
  return position ? (index ?? position).count : 0;
}

/**
 * The whole triangles between two corners.
 * @internal
 */
export function runBetween(start: number, end: number, isFlipped = false, materialIndex = 0): Run {
  const length = end > start ? 3 * Math.floor((end - start) / 3) : 0;
  return length
    ? { start, end: start + length, isFlipped, materialIndex }
    : { start: 0, end: 0, isFlipped, materialIndex };
}

/** @internal */
export function drawnRun(geometry: BufferGeometry): Run {
  const { start, count } = geometry.drawRange;
  return runBetween(Math.max(0, start), Math.min(cornerCount(geometry), start + count));
}

function checkReadable(name: string, attribute: Attribute): void {
  if (isArrayLike(attribute.array)) return;
  throw new CaromError("UNSUPPORTED", `${name} has no array: its numbers are only on the GPU`);
}

/**
 * The vertices from `first` to just before `end`. Plain floats stay where they are, in their own layout.
 * @internal
 */
export function readPositions(geometry: BufferGeometry, first = 0, end?: number): Points {
  const { position } = geometry.attributes;
  if (!position) return { positions: new Float32Array() };
  checkReadable("geometry.attributes.position", position);
  const { array, itemSize, normalized } = position;
  if (!(itemSize >= 2)) throw invalid("geometry.attributes.position.itemSize", "2 or more", itemSize);
  const count = (end ?? Math.floor(position.count)) - first;
  const type = typeName(array);
  if (count > 0 && itemSize >= 3 && !normalized && (type === "Float32Array" || type === "Float64Array")) {
    const { stride, offset } =
      "data" in position ? { stride: position.data.stride, offset: position.offset } : { stride: itemSize, offset: 0 };
    return { positions: array.subarray(first * stride, (first + count) * stride), stride, offset };
  }
  // The getters know every encoding, and f64 holds what they return.
  const positions = newArray(Float64Array, 3 * count);
  for (let i = 0; i < count; i++) {
    positions[3 * i] = position.getX(first + i);
    positions[3 * i + 1] = position.getY(first + i);
    positions[3 * i + 2] = itemSize > 2 ? position.getZ(first + i) : 0;
  }
  return { positions };
}

/** @internal */
export function readIndices({ index }: BufferGeometry, runs: readonly Run[]): Uint32Array {
  if (index) checkReadable("geometry.index", index);
  const indices = newArray(
    Uint32Array,
    runs.reduce((sum, { start, end }) => sum + end - start, 0),
  );
  let at = 0;
  for (const { start, end, isFlipped } of runs) {
    if (!Number.isInteger(start)) throw invalid("the start of a draw range or a group", "a whole number", start);
    const stop = at + end - start;
    if (index?.itemSize === 1 && !("data" in index)) indices.set(index.array.subarray(start, end), at);
    else for (let i = at, corner = start; i < stop; i++, corner++) indices[i] = index ? index.getX(corner) : corner;
    for (let i = at; isFlipped && i < stop; i += 3) [indices[i + 1], indices[i + 2]] = [indices[i + 2], indices[i + 1]];
    at = stop;
  }
  return indices;
}

/**
 * A copy of the triangles in the geometry's draw range, numbered from the start of that range. The positions may be
 * interleaved, normalised or half floats. Morph targets and skinning play no part.
 */
export function shapeFromGeometry(geometry: BufferGeometry, options?: MeshOptions): MeshShape {
  if (!geometry?.isBufferGeometry) throw invalid("geometry", "a three.js BufferGeometry", geometry);
  return new MeshShape({ ...readPositions(geometry), indices: readIndices(geometry, [drawnRun(geometry)]) }, options);
}
