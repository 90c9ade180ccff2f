// three.js's Raycaster, as each library accelerates it.
import { accelerateRaycast } from "carom/three";
import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Group,
  InstancedMesh,
  type Intersection,
  Mesh,
  MeshBasicMaterial,
  type Object3D,
  Raycaster,
  TorusGeometry,
} from "three";
import { checkSameLists } from "../harness/agreement.js";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import type { Row } from "../harness/row.js";
import type { Model, Models } from "../workloads/meshes.js";
import { randomVector, seededRandom } from "../workloads/random.js";
import { rays } from "../workloads/rays.js";

const COPIES = 1000;
const material = new MeshBasicMaterial({ side: DoubleSide });

function single(model: Model): Object3D {
  const { positions, indices } = model.load();
  const geometry = new BufferGeometry();
  geometry.setAttribute("position", new BufferAttribute(positions, 3));
  // A copy, because three-mesh-bvh reorders it.
  geometry.setIndex(new BufferAttribute(indices.slice(), 1));
  geometry.computeVertexNormals();
  return new Mesh(geometry, material);
}

function scattered(isInstanced: boolean): Object3D {
  const random = seededRandom(2);
  const geometry = new TorusGeometry(0.02, 0.008, 16, 32);
  const meshes = Array.from({ length: COPIES }, () => {
    const mesh = new Mesh(geometry, material);
    mesh.position.set(random() - 0.5, random() - 0.5, random() - 0.5);
    mesh.rotation.set(...(randomVector(random, Math.PI) as [number, number, number]));
    mesh.updateMatrixWorld();
    return mesh;
  });
  if (!isInstanced) return new Group().add(...meshes);
  const instances = new InstancedMesh(geometry, material, COPIES);
  for (const [id, { matrix }] of meshes.entries()) instances.setMatrixAt(id, matrix);
  return instances;
}

/** Instances go through the `raycast` of Mesh's prototype, so that is where the peer has to be. Returns the undo. */
async function accelerateByPeer(root: Object3D): Promise<() => void> {
  const { acceleratedRaycast, MeshBVH, SAH } = await import("three-mesh-bvh");
  root.traverse((object) => {
    if (!(object instanceof Mesh)) return;
    object.geometry.boundsTree ??= new MeshBVH(object.geometry, { strategy: SAH, targetLeafSize: 1 });
  });
  const { raycast } = Mesh.prototype;
  Mesh.prototype.raycast = acceleratedRaycast;
  return () => {
    Mesh.prototype.raycast = raycast;
  };
}

/** For each ray the number of hits, and for each hit its distance and its normal. */
function castAll(root: Object3D, input: Float32Array, firstHitOnly: boolean): number[] {
  const raycaster = Object.assign(new Raycaster(), { firstHitOnly });
  const hits: Intersection[] = [];
  const answers: number[] = [];
  for (let at = 0; at < input.length; at += 6) {
    raycaster.ray.origin.fromArray(input, at);
    raycaster.ray.direction.fromArray(input, at + 3).normalize();
    hits.length = 0;
    answers.push(raycaster.intersectObject(root, true, hits).length);
    for (const { distance, normal } of hits) answers.push(distance, normal?.y ?? NaN);
  }
  return answers;
}

function raycasterRow(name: string, makeScene: () => Object3D, rayCount: number, firstHitOnly: boolean): Row {
  return {
    name: `three.js Raycaster, ${name}`,
    unit: "ms",
    async run({ libraries, note }) {
      const input = rays(rayCount);
      const entrants = libraries
        .filter(({ name }) => name === "carom" || name === "three-mesh-bvh")
        .map(({ name }) => ({ name, root: makeScene() }));
      const undos = [accelerateRaycast(entrants[0].root)];
      try {
        if (entrants[1]) undos.push(await accelerateByPeer(entrants[1].root));
        return contest(
          entrants,
          ({ root }) => castAll(root, input, firstHitOnly),
          (answers) => {
            note(`${formatCount((answers[0].value.length - rayCount) / 2)} hits of ${formatCount(rayCount)} rays`);
            checkSameLists("number", answers, note);
          },
        );
      } finally {
        for (const undo of undos) undo();
      }
    },
  };
}

export const threeRows = ({ main }: Models): Row[] => [
  raycasterRow(`all hits, ${main.name}`, () => single(main), 50_000, false),
  raycasterRow(`first hit, ${main.name}`, () => single(main), 50_000, true),
  raycasterRow(`${formatCount(COPIES)} meshes`, () => scattered(false), 1000, false),
  raycasterRow(`${formatCount(COPIES)} instances`, () => scattered(true), 1000, false),
];
