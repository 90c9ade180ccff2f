// Turns carom's ray hit into a three.js `Intersection`, with the fields that three.js would give it.
import { type Intersection, type Matrix4, type Mesh, type Raycaster, Triangle, Vector2, Vector3 } from "three";
import { determinant } from "../runtime/matrix.js";
import type { Numbers } from "../runtime/types.js";
import type { MeshShape } from "../shapes/mesh.js";
import { type KernelHit, raycastShape } from "./kernel-raycast.js";
import type { Side } from "./sides.js";
import type { TriangleSource } from "./tracked-shape.js";

const corners = [new Vector3(), new Vector3(), new Vector3()] as const;
const cross = new Vector3();

type Face = NonNullable<Intersection["face"]>;
type VertexSource = Pick<TriangleSource, "geometry" | "deformer">;

/**
 * Loads an attribute of the face's vertices into `corners`. Recent releases of three.js deform normals and uvs too, by
 * `getVertexAttribute`. Earlier supported releases, such as 0.160, lack it and deform only positions.
 * `deformer` is the mesh, if it is skinned or any of its attributes is morphed.
 */
function loadCorners({ geometry, deformer }: VertexSource, name: string, { a, b, c }: Face): void {
  const attribute = geometry.attributes[name];
  for (let i = 0; i < 3; i++) {
    const vertex = i === 0 ? a : i === 1 ? b : c;
    if (deformer?.getVertexAttribute) deformer.getVertexAttribute(name, vertex, corners[i]);
    else if (deformer && name === "position") deformer.getVertexPosition(vertex, corners[i]);
    else {
      const z = attribute.itemSize > 2 ? attribute.getZ(vertex) : 0;
      corners[i].set(attribute.getX(vertex), attribute.getY(vertex), z);
    }
  }
}

/** Interpolates an attribute by barycentric weights. The result is `corners[0]`, which the next call overwrites. */
function interpolate(source: VertexSource, name: string, face: Face, weights: Vector3): Vector3 {
  loadCorners(source, name, face);
  return corners[0]
    .multiplyScalar(weights.x)
    .addScaledVector(corners[1], weights.y)
    .addScaledVector(corners[2], weights.z);
}

/**
 * Whether a normal n in the mesh's frame points along a world direction d: n · M⁻¹d > 0, for the world matrix M. The
 * rows of M⁻¹ are the cross products of M's columns over its determinant, of which only the sign matters.
 */
function pointsAlong({ x, y, z }: Vector3, m: Numbers, direction: Vector3): boolean {
  const first = corners[0].fromArray(m, 0);
  const second = corners[1].fromArray(m, 4);
  const third = corners[2].fromArray(m, 8);
  const alongX = cross.crossVectors(second, third).dot(direction);
  const alongY = cross.crossVectors(third, first).dot(direction);
  const alongZ = cross.crossVectors(first, second).dot(direction);
  return (x * alongX + y * alongY + z * alongZ) * Math.sign(determinant(m)) > 0;
}

function toIntersection(
  hit: KernelHit,
  object: Mesh,
  source: TriangleSource,
  pose: Numbers,
  direction: Vector3,
): Intersection {
  const { ranges, geometry } = source;
  // The shape holds the triangles of `ranges`, spans of the geometry's index, end to end. Find the hit one's offset.
  let range = ranges[0];
  let corner = 3 * hit.triangle;
  for (let i = 1; corner >= range.end - range.start; range = ranges[i++]) corner -= range.end - range.start;
  corner += range.start;
  const { index, attributes } = geometry;
  const face: Face = {
    a: index ? index.getX(corner) : corner,
    b: index ? index.getX(corner + 1) : corner + 1,
    c: index ? index.getX(corner + 2) : corner + 2,
    normal: new Vector3(),
    materialIndex: range.materialIndex,
  };
  const { uv, uv1, normal } = attributes;
  // Morphs of only uvs or normals leave the shape as it is, but not the hit. A Raycaster does not morph instances.
  const isMorphed = object.morphTargetInfluences && !("isInstancedMesh" in object);
  const vertices = isMorphed ? { geometry, deformer: object } : source;
  loadCorners(source, "position", face);
  Triangle.getNormal(corners[0], corners[1], corners[2], face.normal);
  const { distance, point, weights } = hit;
  // A flipped range has its second and third corners swapped in the shape, so swap their weights back.
  if (range.isFlipped) weights.set(weights.x, weights.z, weights.y);
  const result: Intersection = { distance, point, object, face, barycoord: weights, faceIndex: Math.floor(corner / 3) };
  if (uv) result.uv = new Vector2().copy(interpolate(vertices, "uv", face, weights));
  if (uv1) result.uv1 = new Vector2().copy(interpolate(vertices, "uv1", face, weights));
  if (normal) {
    const { x, y, z } = interpolate(vertices, "normal", face, weights);
    result.normal = new Vector3(x, y, z);
    if (pointsAlong(result.normal, pose, direction)) result.normal.negate();
  }
  return result;
}

/** Adds the hits on a mesh or an instance. `shape` has the triangles of `source`. */
export function castAt(
  shape: MeshShape,
  source: TriangleSource,
  side: Side,
  object: Mesh,
  pose: Matrix4,
  raycaster: Raycaster,
  hits: Intersection[],
): void {
  if (pose.determinant() === 0) return;
  for (const hit of raycastShape(shape, pose.elements, raycaster, side)) {
    hits.push(toIntersection(hit, object, source, pose.elements, raycaster.ray.direction));
  }
}
