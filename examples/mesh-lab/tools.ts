// The tools that work on the white model alone: a sculpting brush, a lasso and a section plane.
import * as THREE from "three";
import type { Panel } from "../gallery/panel.js";
import { PALETTE, type Stage } from "../gallery/stage.js";
import type { Finding, Lab, Stroke } from "./simulation.js";

/** What the tools share with the page. */
export interface Workspace {
  stage: Stage;
  panel: Panel;
  model: THREE.Mesh<THREE.BufferGeometry, THREE.MeshStandardMaterial>;
  lab(): Lab;
  mark(finding: Finding): void;
  redraw(): void;
}

export interface Tool {
  hint: string;
  controls: HTMLInputElement[];
  /** Called when the tool is chosen or put away, and again for a new model. */
  reset(isChosen: boolean): void;
  /** Returns whether the tool takes this drag. If not, the camera does. */
  press?(event: PointerEvent): boolean;
  drag?(event: PointerEvent): void;
  release?(): void;
}

/** Copies a stroke's vertices to the geometry, and sums their normals anew. */
function showStroke(geometry: THREE.BufferGeometry, { mesh }: Lab, { vertices, triangles }: Stroke): void {
  const { position, normal } = geometry.attributes;
  const sums = new Map(Array.from(vertices, (vertex) => [vertex, new THREE.Vector3()]));
  const [a, b, c] = [0, 1, 2].map(() => new THREE.Vector3());
  for (const triangle of triangles) {
    const corners = mesh.indices.subarray(3 * triangle, 3 * triangle + 3);
    for (const [k, point] of [a, b, c].entries()) point.fromArray(mesh.positions, 3 * corners[k]);
    b.sub(a).cross(c.sub(a));
    for (const vertex of corners) sums.get(vertex)?.add(b);
  }
  for (const [vertex, sum] of sums) {
    a.fromArray(mesh.positions, 3 * vertex).toArray(position.array, 3 * vertex);
    sum.normalize().toArray(normal.array, 3 * vertex);
  }
  position.needsUpdate = normal.needsUpdate = true;
}

export function brush({ stage, panel, model, lab, redraw }: Workspace): Tool {
  const size = panel.slider("Brush", { min: 0.02, max: 0.3, step: 0.01, value: 0.07 });
  const carves = panel.toggle("Carve", false);
  function dab(event: PointerEvent): boolean {
    const { origin, direction } = stage.rayAt(event);
    const radius = size.valueAsNumber;
    const height = (carves.checked ? -0.1 : 0.1) * radius;
    const stroke = panel.time("Query", () => lab().sculpt(origin.toArray(), direction.toArray(), radius, height));
    if (!stroke) return false;
    panel.show("Vertices moved", stroke.vertices.length);
    showStroke(model.geometry, lab(), stroke);
    redraw();
    return true;
  }
  return { hint: "Drag over the model to sculpt it.", controls: [size, carves], reset() {}, press: dab, drag: dab };
}

export function lasso({ stage, panel, lab, redraw }: Workspace): Tool {
  const overlay = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const outline = overlay.appendChild(document.createElementNS(overlay.namespaceURI, "polygon") as SVGElement);
  overlay.setAttribute("viewBox", "-1 -1 2 2");
  overlay.setAttribute("preserveAspectRatio", "none");
  overlay.style.cssText = "position:absolute;inset:0;width:100%;height:100%;scale:1 -1;pointer-events:none";
  outline.style.cssText = "fill:#fff2;fill-rule:evenodd;stroke:#fff;vector-effect:non-scaling-stroke";
  stage.canvas.after(overlay);
  const inFront = { side: THREE.DoubleSide, polygonOffset: true, polygonOffsetFactor: -1, polygonOffsetUnits: -1 };
  const selection = stage.add(new THREE.BufferGeometry(), PALETTE.amber, { ...inFront, flatShading: true });
  selection.castShadow = false;
  let polygon: number[] = [];

  function show(triangles: Int32Array): void {
    const { positions, indices } = lab().mesh;
    const corners = new Float32Array(9 * triangles.length);
    for (let i = 0; i < corners.length; i++) {
      const vertex = indices[3 * triangles[Math.floor(i / 9)] + (Math.floor(i / 3) % 3)];
      corners[i] = positions[3 * vertex + (i % 3)];
    }
    selection.geometry.dispose();
    selection.geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(corners, 3));
    redraw();
  }
  function extend({ clientX, clientY }: PointerEvent): boolean {
    const { left, top, width, height } = stage.canvas.getBoundingClientRect();
    polygon.push((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
    outline.setAttribute("points", polygon.join(" "));
    const view = stage.camera.projectionMatrix.clone().multiply(stage.camera.matrixWorldInverse);
    const triangles = panel.time("Query", () => lab().lasso(view.elements, polygon));
    panel.show("Selected", triangles.length);
    show(triangles);
    return true;
  }
  return {
    hint: "Draw round a part of the model to select its triangles, the hidden ones too.",
    controls: [],
    reset: () => show(new Int32Array()),
    press: extend,
    drag: extend,
    release() {
      polygon = [];
      outline.removeAttribute("points");
    },
  };
}

export function sectionPlane({ stage, panel, model, lab, mark, redraw }: Workspace): Tool {
  const depth = panel.slider("Cut", { min: 0, max: 1, step: 0.002, value: 0.5 });
  const tilt = panel.slider("Tilt", { min: -90, max: 90, step: 1, value: 0 });
  stage.renderer.localClippingEnabled = true;
  function cut(): void {
    const angle = THREE.MathUtils.degToRad(tilt.valueAsNumber);
    const normal = new THREE.Vector3(0, Math.sin(angle), Math.cos(angle));
    const { min, max } = lab().shape.bounds;
    const low = normal.dot(new THREE.Vector3(0, (angle < 0 ? max : min)[1], min[2]));
    const high = normal.dot(new THREE.Vector3(0, (angle < 0 ? min : max)[1], max[2]));
    const level = THREE.MathUtils.lerp(low, high, depth.valueAsNumber);
    const finding = panel.time("Query", () => lab().cut([...normal.toArray(), level]));
    panel.show("Contours", finding.count);
    mark(finding);
    // three.js draws what is in front of a clipping plane.
    model.material.clippingPlanes = [new THREE.Plane(normal.negate(), level)];
    redraw();
  }
  depth.oninput = tilt.oninput = cut;
  return {
    hint: "Move the plane through the model to see its contours.",
    controls: [depth, tilt],
    reset(isChosen) {
      model.material.clippingPlanes = null;
      if (isChosen) cut();
    },
  };
}
