// Reads positions, indices and draw ranges from a three.js BufferGeometry. A "corner" is an offset into the geometry's
// index, or a vertex number if it has no index. Three consecutive corners make a triangle.
import type { BufferAttribute, BufferGeometry, InterleavedBufferAttribute, Object3D } from "three";
import { type FloatArray, isArrayLike, newArray, typeName } from "../runtime/check.js";
import { CaromError, invalid } from "../runtime/error.js";
import type { Numbers } from "../runtime/types.js";
import { type Points, readLayout, readVertices } from "../shapes/points.js";

export type Attribute = BufferAttribute | InterleavedBufferAttribute;

/** Consecutive triangles, from the corner `start` to just before `end`. */
export interface IndexRange {
  start: number;
  end: number;
  /** Whether the winding is reversed, by swapping the second and third corners. */
  isFlipped: boolean;
  materialIndex: number;
}

export function checkRoot(root: Object3D): void {
  if (!root?.isObject3D) throw invalid("root", "a three.js Object3D", root);
}

/** The counter that setting `needsUpdate` increments. */
export function versionOf(attribute: Attribute | null | undefined): number {
  if (!attribute) return -1;
  return (attribute as BufferAttribute).version ?? (attribute as InterleavedBufferAttribute).data.version;
}

export function cornerCount({ index, attributes: { position } }: BufferGeometry): number {
  return position ? (index ?? position).count : 0;
}

/** The whole triangles between two corners. */
export function rangeBetween(start: number, end: number, isFlipped = false, materialIndex = 0): IndexRange {
  const length = end > start ? 3 * Math.floor((end - start) / 3) : 0;
  return { start: length ? start : 0, end: length ? start + length : 0, isFlipped, materialIndex };
}

export function drawnRange(geometry: BufferGeometry): IndexRange {
  const { start, count } = geometry.drawRange;
  return rangeBetween(Math.max(0, start), Math.min(cornerCount(geometry), start + count));
}

function checkReadable(name: string, attribute: Attribute): void {
  if (isArrayLike(attribute.array)) return;
  throw new CaromError("UNSUPPORTED", `${name} has no array: its numbers are only on the GPU`);
}

/** The vertices from `first` to just before `end`. Plain floats are not copied, and keep their stride and offset. */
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
  // three.js's `getX`, `getY` and `getZ` decode every encoding, and f64 holds what they return.
  const positions = newArray(Float64Array, 3 * count);
  for (let i = 0; i < count; i++) {
    positions[3 * i] = position.getX(first + i);
    positions[3 * i + 1] = position.getY(first + i);
    positions[3 * i + 2] = itemSize > 2 ? position.getZ(first + i) : 0;
  }
  return { positions };
}

/**
 * As `readPositions`, without a stride, since an attribute can be replaced by one of another layout. With `vertices`,
 * which count from `first`, only those are sure to be read.
 */
export function readPacked(geometry: BufferGeometry, first: number, end: number, vertices?: number[]): Numbers {
  const { position } = geometry.attributes;
  if (vertices && position?.itemSize >= 3) {
    const { positions, stride } = readPositions(geometry, first, first + 1);
    if (stride !== 3) {
      const packed = newArray<FloatArray>(
        typeName(positions) === "Float32Array" ? Float32Array : Float64Array,
        3 * (end - first),
      );
      for (const vertex of vertices) {
        packed[3 * vertex] = position.getX(first + vertex);
        packed[3 * vertex + 1] = position.getY(first + vertex);
        packed[3 * vertex + 2] = position.getZ(first + vertex);
      }
      return packed;
    }
  }
  const points = readPositions(geometry, first, end);
  return readVertices("positions", points.positions, readLayout(points)).values;
}

export function readIndices({ index }: BufferGeometry, ranges: readonly IndexRange[]): Uint32Array {
  if (index) checkReadable("geometry.index", index);
  const length = ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  const indices = newArray(Uint32Array, length);
  let at = 0;
  for (const { start, end, isFlipped } of ranges) {
    if (!Number.isInteger(start)) throw invalid("the start of a draw range or a group", "a whole number", start);
    const stop = at + end - start;
    if (index?.itemSize === 1 && !("data" in index)) indices.set(index.array.subarray(start, end), at);
    else for (let i = at, corner = start; i < stop; i++, corner++) indices[i] = index ? index.getX(corner) : corner;
    for (let i = at; isFlipped && i < stop; i += 3) [indices[i + 1], indices[i + 2]] = [indices[i + 2], indices[i + 1]];
    at = stop;
  }
  return indices;
}
