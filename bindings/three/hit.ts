// A hit, with the fields that three.js gives one.
import { type Intersection, type Mesh, Triangle, Vector2, Vector3 } from "three";
import type { RayHit } from "../queries/rays.js";
import type { Numbers } from "../runtime/types.js";
import type { Source } from "./surface.js";

const corners = [new Vector3(), new Vector3(), new Vector3()] as const;
const value2 = new Vector2();
const value3 = new Vector3();

/** Releases of three.js that have `getVertexAttribute` deform a hit's normal and uv too. */
function readValue<V extends Vector2 | Vector3>(
  { geometry, deformer }: Source,
  name: string,
  vertex: number,
  out: V,
): V {
  if (deformer?.getVertexAttribute) deformer.getVertexAttribute(name, vertex, out);
  else if (deformer && name === "position") deformer.getVertexPosition(vertex, out as Vector3);
  else out.fromBufferAttribute(geometry.attributes[name] as never, vertex);
  return out;
}

type Face = NonNullable<Intersection["face"]>;

function blendUv(source: Source, name: string, { a, b, c }: Face, weights: Vector3): Vector2 {
  return new Vector2()
    .addScaledVector(readValue(source, name, a, value2), weights.x)
    .addScaledVector(readValue(source, name, b, value2), weights.y)
    .addScaledVector(readValue(source, name, c, value2), weights.z);
}

/** Whether a normal in the mesh's frame points along a direction in the world, by the sign of n · M⁻¹d. */
function pointsAlong({ x, y, z }: Vector3, m: Numbers, direction: Vector3): boolean {
  const [first, second, third] = corners;
  first.fromArray(m, 0);
  second.fromArray(m, 4);
  third.fromArray(m, 8);
  const determinant = value3.crossVectors(second, third).dot(first);
  const alongX = value3.dot(direction);
  const alongY = value3.crossVectors(third, first).dot(direction);
  const alongZ = value3.crossVectors(first, second).dot(direction);
  return (x * alongX + y * alongY + z * alongZ) * Math.sign(determinant) > 0;
}

export function describeHit(
  hit: RayHit,
  object: Mesh,
  source: Source,
  pose: Numbers,
  direction: Vector3,
): Intersection {
  const { runs, geometry } = source;
  let run = runs[0];
  let corner = 3 * hit.triangle;
  for (let i = 1; corner >= run.end - run.start; run = runs[i++]) corner -= run.end - run.start;
  corner += run.start;
  const { index, attributes } = geometry;
  const face: Face = {
    a: index ? index.getX(corner) : corner,
    b: index ? index.getX(corner + 1) : corner + 1,
    c: index ? index.getX(corner + 2) : corner + 2,
    normal: new Vector3(),
    materialIndex: run.materialIndex,
  };
  Triangle.getNormal(
    readValue(source, "position", face.a, corners[0]),
    readValue(source, "position", face.b, corners[1]),
    readValue(source, "position", face.c, corners[2]),
    face.normal,
  );
  const second = hit.barycentric[run.isFlipped ? 1 : 0];
  const third = hit.barycentric[run.isFlipped ? 0 : 1];
  const barycoord = new Vector3(1 - second - third, second, third);
  const point = new Vector3(hit.point[0], hit.point[1], hit.point[2]);
  const faceIndex = Math.floor(corner / 3);
  const result: Intersection = { distance: hit.distance, point, object, face, barycoord, faceIndex };
  if (attributes.uv) result.uv = blendUv(source, "uv", face, barycoord);
  if (attributes.uv1) result.uv1 = blendUv(source, "uv1", face, barycoord);
  if (attributes.normal) {
    const normal = new Vector3()
      .addScaledVector(readValue(source, "normal", face.a, value3), barycoord.x)
      .addScaledVector(readValue(source, "normal", face.b, value3), barycoord.y)
      .addScaledVector(readValue(source, "normal", face.c, value3), barycoord.z);
    result.normal = pointsAlong(normal, pose, direction) ? normal.negate() : normal;
  }
  return result;
}
