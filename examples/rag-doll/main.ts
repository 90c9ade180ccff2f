import { Vector3 } from "three";
import { fixedSteps } from "../gallery/frames.js";
import { Panel } from "../gallery/panel.js";
import { Stage } from "../gallery/stage.js";
import { followPointer } from "./pointer.js";
import { STEP } from "./row.js";
import { drawBodies, drawLevel, Marks } from "./scenery.js";
import { RagDollSimulation, VASE_HOME } from "./simulation.js";

const simulation = new RagDollSimulation();
const { solver, doll, vase } = simulation;

const stage = new Stage({ eye: [3.5, 3.9, 5.9], target: [0.45, 1.25, -0.4], radius: 5.5 });
stage.controls.maxPolarAngle = Math.PI / 2;
stage.controls.maxDistance = 14;
drawLevel(stage);
const meshes = drawBodies(stage, simulation);
const marks = new Marks();
stage.scene.add(marks);
followPointer(stage, simulation);

const panel = new Panel(
  "Drag the doll by any limb, or click it to push it. Swing it at the vase, which only its contacts hold up.",
);
let throws = 0;
panel.button("Throw again", () => simulation.throwDoll(++throws));
panel.button("Put the vase back", () => simulation.standVase());
const speed = panel.slider("Speed", { min: 0, max: 1, step: 0.05, value: 1 });
const showContacts = panel.toggle("Show contacts", false);

/** The contacts that touch, to a millimetre. The solver also sees those that are about to. */
function touchingPoints(): Vector3[] {
  const { current, contacts } = solver.detection;
  const points: Vector3[] = [];
  for (let k = 0; k < contacts.offsets[current.count]; k++) {
    if (contacts.depth[k] > -1e-3) points.push(new Vector3().fromArray(contacts.pointA, 3 * k));
  }
  return points;
}

const advance = fixedSteps(STEP, () => {
  solver.step();
  panel.timing("Detection, a step", solver.milliseconds.detect);
  panel.timing("Solver, a step", solver.milliseconds.solve);
});

stage.run((seconds) => {
  advance(seconds * speed.valueAsNumber);
  for (const [body, mesh] of meshes) {
    mesh.position.copy(body.position);
    mesh.quaternion.copy(body.quaternion);
  }
  const points = touchingPoints();
  marks.show(showContacts.checked ? points : []);
  panel.show("Steps a second", Math.round(speed.valueAsNumber / STEP));
  panel.show("Contacts", points.length);
  panel.show("Hips above the floor", `${doll.limbs[0].body.position.y.toFixed(2)} m`);
  panel.show("Fastest limb", `${Math.max(...doll.limbs.map(({ body }) => body.velocity.length())).toFixed(3)} m/s`);
  panel.show("Vase off its spot", `${(1000 * vase.position.distanceTo(VASE_HOME)).toFixed(3)} mm`);
});
