// three.js's Raycaster, as each library accelerates it.
import { accelerateRaycast } from "carom/three";
import {
  BatchedMesh,
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Group,
  InstancedMesh,
  type Intersection,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  type Object3D,
  Points,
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
const MANY_COPIES = 50_000;
/** Of a model whose size is about 1: a few pixels on a screen. */
const THRESHOLD = 0.002;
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

function scattered(kind: "meshes" | "instances" | "batch", count = COPIES): Object3D {
  const random = seededRandom(2);
  // A ray meets about as many, whatever their number.
  const scale = Math.sqrt(COPIES / count);
  const geometry = new TorusGeometry(0.02 * scale, 0.008 * scale, 16, 32);
  const meshes = Array.from({ length: count }, () => {
    const mesh = new Mesh(geometry, material);
    mesh.position.set(random() - 0.5, random() - 0.5, random() - 0.5);
    mesh.rotation.set(...(randomVector(random, Math.PI) as [number, number, number]));
    mesh.updateMatrixWorld();
    return mesh;
  });
  if (kind === "meshes") return new Group().add(...meshes);
  if (kind === "instances") {
    const instances = new InstancedMesh(geometry, material, count);
    for (const [id, { matrix }] of meshes.entries()) instances.setMatrixAt(id, matrix);
    return instances;
  }
  const batch = new BatchedMesh(count, 2000, 8000, material);
  const ids = [geometry, new TorusGeometry(0.015 * scale, 0.01 * scale, 8, 16)].map((one) => batch.addGeometry(one));
  for (const [i, { matrix }] of meshes.entries()) batch.setMatrixAt(batch.addInstance(ids[i % 2]), matrix);
  return batch;
}

/** The model's vertices as a scan, or an edge of each of its triangles as a wireframe. */
function elements(model: Model, type: typeof Points | typeof LineSegments): Object3D {
  const { positions, indices } = model.load();
  const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
  if (type === LineSegments)
    geometry.setIndex(
      new BufferAttribute(
        indices.filter((_, i) => i % 3 < 2),
        1,
      ),
    );
  return type === Points ? new Points(geometry, material) : new LineSegments(geometry, material);
}

/**
 * Instances go through the `raycast` of Mesh's prototype, so that is where the peer has to be. For very many it has an
 * ObjectBVH over them, which stands in for the root's own `raycast`. Returns the undo.
 */
async function accelerateByPeer(root: Object3D): Promise<() => void> {
  const peer = await import("three-mesh-bvh");
  const options = { strategy: peer.SAH, targetLeafSize: 1 };
  root.traverse((object) => {
    if (object instanceof BatchedMesh) peer.computeBatchedBoundsTree.call(object, -1, options);
    else if (object instanceof Mesh) object.geometry.boundsTree ??= new peer.MeshBVH(object.geometry, options);
    else if (object instanceof Points) object.geometry.boundsTree = new peer.PointsBVH(object.geometry);
    else if (object instanceof LineSegments) object.geometry.boundsTree = new peer.LineSegmentsBVH(object.geometry);
    if (object instanceof Points || object instanceof LineSegments || object instanceof BatchedMesh) {
      object.raycast = peer.acceleratedRaycast;
    }
  });
  if (Math.max((root as InstancedMesh).count ?? 0, (root as BatchedMesh).instanceCount ?? 0) > COPIES) {
    const tree = new peer.ObjectBVH(root);
    root.raycast = (raycaster, hits) => void tree.raycast(raycaster, hits);
  }
  const { raycast } = Mesh.prototype;
  Mesh.prototype.raycast = peer.acceleratedRaycast;
  return () => {
    Mesh.prototype.raycast = raycast;
  };
}

/** For each ray the number of hits, and for each hit its distance and its normal, if it has one. */
function castAll(root: Object3D, input: Float32Array, firstHitOnly: boolean): number[] {
  const raycaster = Object.assign(new Raycaster(), { firstHitOnly });
  raycaster.params.Points.threshold = raycaster.params.Line.threshold = THRESHOLD;
  const hits: Intersection[] = [];
  const answers: number[] = [];
  for (let at = 0; at < input.length; at += 6) {
    raycaster.ray.origin.fromArray(input, at);
    raycaster.ray.direction.fromArray(input, at + 3).normalize();
    hits.length = 0;
    answers.push(raycaster.intersectObject(root, true, hits).length);
    for (const { distance, normal } of hits) answers.push(distance, normal?.y ?? 0);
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
  raycasterRow(`${formatCount(COPIES)} meshes`, () => scattered("meshes"), 1000, false),
  raycasterRow(`${formatCount(COPIES)} instances`, () => scattered("instances"), 1000, false),
  raycasterRow(`${formatCount(MANY_COPIES)} instances`, () => scattered("instances", MANY_COPIES), 5000, false),
  raycasterRow(`a batch of ${formatCount(MANY_COPIES)}`, () => scattered("batch", MANY_COPIES), 5000, false),
  raycasterRow(`all points, ${main.name}`, () => elements(main, Points), 10_000, false),
  raycasterRow(`first point, ${main.name}`, () => elements(main, Points), 10_000, true),
  raycasterRow(`all lines, ${main.name}`, () => elements(main, LineSegments), 5000, false),
];
