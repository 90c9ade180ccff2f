// The report's parts as three.js objects. Matrices stay f64 until they are relative to the camera or to the model's
// centre, so a model far from the origin is drawn as sharply as any.
import * as THREE from "three";
import { fromBase64 } from "../../io/gltf/base64.js";
import type { Bounds, Geometry } from "../measure.js";
import type { Report, ReportBody } from "./report.js";

/** For the `merged` model, with every instance counted. Beyond it, the parts with most triangles are drawn as boxes. */
const MAX_SURROUNDING_TRIANGLES = 2_000_000;
/** Finding a larger part's creases (edges bent by over `CREASE_DEGREES`) would delay the camera's move. */
const MAX_OUTLINED_TRIANGLES = 50_000;
const CREASE_DEGREES = 25;
const { attributes, index } = new THREE.BoxGeometry();
const UNIT_BOX = { positions: attributes.position.array as Float32Array, indices: new Uint32Array(index?.array ?? []) };
/** The settings of a material that is drawn in front of everything. */
export const IN_FRONT = { transparent: true, depthTest: false };

export const boxOf = ({ min, max }: Bounds): THREE.Box3 =>
  new THREE.Box3(new THREE.Vector3().fromArray(min), new THREE.Vector3().fromArray(max));

function geometryOf({ positions, indices }: Geometry): THREE.BufferGeometry {
  const geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(positions, 3));
  return geometry.setIndex(new THREE.BufferAttribute(indices, 1));
}

/** What is inside a part shows through it. */
export function translucent(color: number, opacity: number): THREE.MeshLambertMaterial {
  const blending = { transparent: true, depthWrite: false, side: THREE.DoubleSide, forceSinglePass: true };
  return new THREE.MeshLambertMaterial({ color, opacity, flatShading: true, ...blending });
}

export class Models {
  readonly #bodies: ReportBody[];
  readonly #geometries: Geometry[];
  /** The three.js geometries that `painter` has made, keyed by the mesh's index array. */
  readonly #painted = new Map<Uint32Array, { surface: THREE.BufferGeometry; creases?: THREE.BufferGeometry }>();

  constructor({ bodies, geometries }: Report) {
    this.#bodies = bodies;
    this.#geometries = geometries.map(({ positions, indices }) => ({
      positions: new Float32Array(fromBase64(positions).buffer),
      indices: new Uint32Array(fromBase64(indices).buffer),
    }));
  }

  /** The body's triangles at its pose, or else the unit box stretched to its AABB. */
  #meshOf({ geometry, matrix, min, max }: ReportBody, isBox = geometry < 0): Geometry & { matrix: number[] } {
    const { positions, indices } = isBox ? UNIT_BOX : this.#geometries[geometry];
    if (!isBox) return { positions, indices, matrix };
    const [x, y, z] = max.map((end, axis) => end - min[axis]);
    const centre = max.map((end, axis) => (end + min[axis]) / 2);
    return { positions, indices, matrix: [x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, ...centre, 1] };
  }

  /** All bodies as one geometry about `centre`: one draw call, however many they are. */
  merged(centre: THREE.Vector3): THREE.BufferGeometry {
    let indicesLeft = 3 * MAX_SURROUNDING_TRIANGLES;
    const meshes = this.#bodies
      .map((body) => ({ body, mesh: this.#meshOf(body) }))
      .sort((a, b) => a.mesh.indices.length - b.mesh.indices.length)
      .map(({ body, mesh }) => {
        indicesLeft -= mesh.indices.length;
        return indicesLeft >= 0 ? mesh : this.#meshOf(body, true);
      });
    const lengthOf = (array: keyof Geometry): number => meshes.reduce((sum, mesh) => sum + mesh[array].length, 0);
    const all = { positions: new Float32Array(lengthOf("positions")), indices: new Uint32Array(lengthOf("indices")) };
    const origin = centre.toArray();
    let [positionsAt, indicesAt] = [0, 0];
    for (const { positions: p, indices, matrix: m } of meshes) {
      for (let i = 0; i < indices.length; i++) all.indices[indicesAt++] = positionsAt / 3 + indices[i];
      for (let i = 0; i < p.length; i += 3) {
        for (let row = 0; row < 3; row++) {
          const turned = m[row] * p[i] + m[4 + row] * p[i + 1] + m[8 + row] * p[i + 2];
          all.positions[positionsAt++] = turned + (m[12 + row] - origin[row]);
        }
      }
    }
    return geometryOf(all);
  }

  /** Makes the function that gives one part in this colour, with its creases drawn. */
  painter(color: number): (body: ReportBody) => THREE.Group {
    const fill = translucent(color, 0.42);
    const line = new THREE.LineBasicMaterial({ color, ...IN_FRONT });
    return (body) => {
      const mesh = this.#meshOf(body);
      const painted = this.#painted.get(mesh.indices) ?? { surface: geometryOf(mesh) };
      this.#painted.set(mesh.indices, painted);
      const matrix = new THREE.Matrix4().fromArray(mesh.matrix);
      const group = Object.assign(new THREE.Group(), { matrix, matrixAutoUpdate: false, renderOrder: 1 });
      group.add(new THREE.Mesh(painted.surface, fill));
      if (mesh.indices.length > 3 * MAX_OUTLINED_TRIANGLES) return group;
      painted.creases ??= outlineOf(painted.surface);
      return group.add(Object.assign(new THREE.LineSegments(painted.creases, line), { renderOrder: 1 }));
    };
  }
}

/** EdgesGeometry joins vertices that agree to four decimals, so it is given the part scaled to a radius of 100. */
function outlineOf(geometry: THREE.BufferGeometry): THREE.BufferGeometry {
  geometry.computeBoundingSphere();
  const size = (geometry.boundingSphere?.radius || 1) / 100;
  const scaled = geometry.clone().scale(1 / size, 1 / size, 1 / size);
  return new THREE.EdgesGeometry(scaled, CREASE_DEGREES).scale(size, size, size);
}
