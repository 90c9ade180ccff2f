// `shapeFromGeometry`: a MeshShape from a three.js BufferGeometry.
import type { BufferGeometry } from "three";
import { invalid } from "../runtime/error.js";
import { type MeshOptions, MeshShape } from "../shapes/mesh.js";
import { drawnRange, readIndices, readPositions } from "./geometry.js";

/**
 * A copy of the triangles in the geometry's draw range, numbered from the start of that range. The positions may be
 * interleaved, normalised or half floats. Morph targets and skinning play no part.
 *
 * The shape is in the geometry's frame, has its vertex numbers, and takes no notice of groups. If the positions are
 * plain 32-bit or 64-bit floats with an x, a y and a z, interleaved or not, `shape.update` takes the attribute's
 * `array`. Otherwise it takes three decoded numbers for each vertex.
 * @throws CaromError UNSUPPORTED for an attribute that is only on the GPU.
 */
export function shapeFromGeometry(geometry: BufferGeometry, options?: MeshOptions): MeshShape {
  if (!geometry?.isBufferGeometry) throw invalid("geometry", "a three.js BufferGeometry", geometry);
  return new MeshShape({ ...readPositions(geometry), indices: readIndices(geometry, [drawnRange(geometry)]) }, options);
}
