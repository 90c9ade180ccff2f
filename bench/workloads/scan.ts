import { type Mesh, triangleCount } from "./meshes.js";
import { seededRandom } from "./random.js";

/** Points on random triangles of a mesh, in no order, as a merged or decimated scan has them. */
export function scan(mesh: Mesh, count: number): Float32Array {
  const random = seededRandom(3);
  const { positions, indices } = mesh;
  const points = new Float32Array(3 * count);
  for (let i = 0; i < count; i++) {
    const first = 3 * Math.floor(random() * triangleCount(mesh));
    const root = Math.sqrt(random());
    const share = random() * root;
    for (let axis = 0; axis < 3; axis++) {
      const corner = (k: number): number => positions[3 * indices[first + k] + axis];
      points[3 * i + axis] = (1 - root) * corner(0) + (root - share) * corner(1) + share * corner(2);
    }
  }
  return points;
}
