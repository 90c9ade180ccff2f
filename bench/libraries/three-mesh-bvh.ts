import { BufferAttribute, BufferGeometry, DoubleSide, Matrix4, Ray } from "three";
import { type BVHOptions, MeshBVH, SAH } from "three-mesh-bvh";
import { eachRay, type Library, type Purpose } from "./library.js";

/** For everything else the defaults are best. */
const SETTINGS: Partial<Record<Purpose, BVHOptions>> = {
  rays: { strategy: SAH, targetLeafSize: 1 },
  intersections: { strategy: SAH, targetLeafSize: 2 },
};

const ray = new Ray();
const matrix = new Matrix4();

function cast(bvh: MeshBVH, rays: Float32Array): Float64Array {
  return eachRay(rays, (at) => {
    ray.origin.fromArray(rays, at);
    ray.direction.fromArray(rays, at + 3);
    return bvh.raycastFirst(ray, DoubleSide)?.distance ?? Infinity;
  });
}

export const library: Library<MeshBVH> = {
  name: "three-mesh-bvh",
  build({ positions, indices }, purpose) {
    // Copies, because the tree keeps both arrays and reorders the indices.
    const geometry = new BufferGeometry();
    geometry.setAttribute("position", new BufferAttribute(positions.slice(), 3));
    geometry.setIndex(new BufferAttribute(indices.slice(), 1));
    return new MeshBVH(geometry, SETTINGS[purpose]);
  },
  bytesHeld(mesh) {
    const { roots } = MeshBVH.serialize(library.build(mesh, "memory"), { cloneBuffers: false });
    return [...roots, mesh.positions, mesh.indices].reduce((bytes, array) => bytes + array.byteLength, 0);
  },
  raycastBatch: cast,
  raycastEach: cast,
  intersects: (a, b, pose) =>
    a.bvhcast(b, matrix.fromArray(pose.matrix), { intersectsTriangles: (s, t) => s.intersectsTriangle(t) }),
  countIntersections(a, b, pose) {
    let count = 0;
    a.bvhcast(b, matrix.fromArray(pose.matrix), {
      intersectsTriangles(s, t) {
        if (s.intersectsTriangle(t)) count++;
        return false;
      },
    });
    return count;
  },
};
