// The dots that mark clashes in the view.
import * as THREE from "three";
import { IN_FRONT } from "./models.js";
import type { ReportClash } from "./report.js";

/** The style sheet has the same two colours, for the check boxes. */
const COLOR_NEW = new THREE.Color(0xff5470);
/** For a pair that needs no fresh look: it is still there, or only touches. */
const COLOR_KNOWN = new THREE.Color(0xd9c58a);

/** Round dots, `size` pixels wide at any distance. */
export function dotMaterial(size: number): THREE.PointsMaterial {
  const image = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const context = image.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = "white";
  context.arc(32, 32, 28, 0, 2 * Math.PI);
  context.fill();
  return new THREE.PointsMaterial({ size, map: new THREE.CanvasTexture(image), sizeAttenuation: false, ...IN_FRONT });
}

/** Up to `capacity` dots, measured from `centre`. */
export class Dots extends THREE.Points<THREE.BufferGeometry, THREE.PointsMaterial> {
  readonly #centre: THREE.Vector3;

  constructor(capacity: number, centre: THREE.Vector3) {
    super(new THREE.BufferGeometry(), Object.assign(dotMaterial(1), { vertexColors: true }));
    this.#centre = centre;
    for (const name of ["position", "color"]) {
      this.geometry.setAttribute(name, new THREE.BufferAttribute(new Float32Array(3 * capacity), 3));
    }
    this.frustumCulled = false;
  }

  mark(clashes: ReportClash[]): void {
    const { position, color } = this.geometry.attributes;
    const { x, y, z } = this.#centre;
    let [first, end] = [0, clashes.length];
    for (const { point, status, relation } of clashes) {
      const isKnown = status === "still" || relation === "touching";
      // The new ones go last, to be drawn over the others.
      const i = isKnown ? first++ : --end;
      position.setXYZ(i, point[0] - x, point[1] - y, point[2] - z);
      (isKnown ? COLOR_KNOWN : COLOR_NEW).toArray(color.array, 3 * i);
    }
    position.needsUpdate = true;
    color.needsUpdate = true;
    this.geometry.setDrawRange(0, clashes.length);
    this.material.size = clashes.length > 200 ? 6 : 10;
  }
}
