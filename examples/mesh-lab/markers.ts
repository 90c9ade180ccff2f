// Draws the intersection curve, or the closest points and the line between them.
import * as THREE from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import type { Finding } from "./simulation.js";

const COLOR = 0xff4a36;

/** Gives the function that shows a finding. The marks show through the models. */
export function addMarkers(scene: THREE.Scene): (finding: Finding) => void {
  const onTop = { color: COLOR, depthTest: false, transparent: true, toneMapped: false };
  const lines = new LineSegments2(new LineSegmentsGeometry(), new LineMaterial({ ...onTop, linewidth: 2.5 }));
  const dot = new THREE.Mesh(new THREE.SphereGeometry(0.01), new THREE.MeshBasicMaterial(onTop));
  const dots = [dot, dot.clone()];
  for (const mark of [lines, ...dots]) scene.add(Object.assign(mark, { renderOrder: 1 }));

  return (finding) => {
    const points = finding.kind === "gap" ? [finding.gap.pointA, finding.gap.pointB] : [];
    for (const [i, mark] of dots.entries()) {
      mark.visible = i < points.length;
      if (mark.visible) mark.position.set(...points[i]);
    }
    lines.geometry.dispose();
    const ends = finding.kind === "curve" ? finding.segments : points.flat();
    lines.geometry = new LineSegmentsGeometry().setPositions(Float32Array.from(ends));
  };
}
