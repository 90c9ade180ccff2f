import { type RayHit, raycast } from "carom";
import { createPool, type Pool } from "carom/parallel";
import * as THREE from "three";
import { fetchDragon } from "../gallery/dragon.js";
import { eachFrame } from "../gallery/frames.js";
import { Panel } from "../gallery/panel.js";
import { geometryOf, PALETTE, Stage } from "../gallery/stage.js";
import { onModelFiles } from "./files.js";
import { addMarkers } from "./markers.js";
import { cameraRays, race } from "./race.js";
import { Scoreboard } from "./scoreboard.js";
import { Lab } from "./simulation.js";
import { brush, lasso, sectionPlane, type Tool } from "./tools.js";

const DRAGONS = { "48k triangles": 3, "203k triangles": 2, "11k triangles": 4 } as const;

const stage = new Stage({ eye: [0.3, 0.5, 1.8], target: [0.14, -0.06, 0], radius: 1.5 });
const panel = new Panel(
  "Cross two copies of a model, or sculpt it, select from it and cut it. " +
    "Drop in your own OBJ, STL, PLY or glTF, and start the race.",
);
const mark = addMarkers(stage.scene);
const scoreboard = new Scoreboard();
const [first, second] = [PALETTE.ivory, PALETTE.teal].map((color) =>
  stage.add(new THREE.BufferGeometry(), color, { roughness: 0.45 }),
);
// Sculpting outgrows the bounding sphere that three.js keeps.
first.frustumCulled = second.frustumCulled = false;
second.position.set(0.3, 0, 0.05);
const floor = stage.add(new THREE.CircleGeometry(0.95, 96).rotateX(-Math.PI / 2), PALETTE.slate);
floor.castShadow = false;

let lab: Lab;
/** Big models are dear to draw, and would slow the race, so nothing is done in a frame where nothing has changed. */
let change: "pose" | "view" | null = null;
const moved = (): void => {
  change = "pose";
};
const redraw = (): void => {
  change ??= "view";
};
stage.controls.addEventListener("change", redraw);
addEventListener("resize", redraw);

// ---- Models ----

let latestLoad = 0;
/** The selector's index for the model on show, which is -1 for a file. */
let shownOption = -1;
async function load(name: string, open: () => Promise<Lab>, option: number): Promise<void> {
  const ticket = ++latestLoad;
  try {
    const opened = await open();
    if (ticket !== latestLoad) return opened.shape.dispose();
    lab?.shape.dispose();
    lab = opened;
    shownOption = option;
    first.geometry.dispose();
    first.geometry = second.geometry = geometryOf(lab.mesh);
    // A file may be open, or wound either way.
    const side = option < 0 ? THREE.DoubleSide : THREE.FrontSide;
    // A small model is likely to have sharp edges, which smooth normals would smear.
    for (const { material } of [first, second]) {
      Object.assign(material, { side, flatShading: lab.shape.triangleCount < 10_000, needsUpdate: true });
    }
    floor.position.set(0.1, lab.shape.bounds.min[1] - 0.002, 0);
    panel.clearFigures();
    scoreboard.clear();
    laps = 0;
    panel.show("Model", name);
    panel.show("Triangles", lab.shape.triangleCount);
    notice.textContent = lab.warnings.join(" ");
    // The first query compiles its kernels, which is no part of the time to show.
    lab.examine({ position: second.position });
    choose(tool);
  } catch (error) {
    if (ticket === latestLoad) report(name, error);
  }
  if (ticket === latestLoad) dragons.selectedIndex = shownOption;
}

function report(subject: string, error: unknown): void {
  notice.textContent = `${subject}: ${error instanceof Error ? error.message : error}`;
}

const sizes = Object.keys(DRAGONS) as (keyof typeof DRAGONS)[];
const loadDragon = (size: keyof typeof DRAGONS) =>
  load("Stanford dragon", async () => new Lab(await fetchDragon(DRAGONS[size])), sizes.indexOf(size));
const dragons = panel.choice("Dragon", sizes, loadDragon);
onModelFiles(panel, (name, open) => load(name, open, -1));
const notice = panel.controls.appendChild(Object.assign(document.createElement("div"), { role: "alert" }));
notice.style.cssText = "flex:1 0 100%;color:var(--accent);overflow-wrap:anywhere";

panel.choice("Tool", ["Move", "Sculpt", "Lasso", "Section"] as const, (name) => choose(tools[name]));
const hint = panel.controls.appendChild(document.createElement("div"));
hint.style.cssText = "flex:1 0 100%";

// ---- The second copy's pose ----

const angleSlider = panel.slider("Turn", { min: -180, max: 180, step: 1, value: 150 });
angleSlider.oninput = moved;

const grip = { plane: new THREE.Plane(), offset: new THREE.Vector3() };
function pick(event: PointerEvent): RayHit | null {
  const { origin, direction } = stage.rayAt(event);
  return lab ? raycast(lab.shape.at(second.matrix), origin, direction) : null;
}
const mover: Tool = {
  hint: "Drag the green model through the white one to see where they cross, and away to see their closest points.",
  controls: [angleSlider],
  reset(isChosen) {
    second.visible = isChosen;
    if (isChosen) moved();
  },
  press(event) {
    const hit = pick(event);
    if (!hit) return false;
    const point = new THREE.Vector3(...hit.point);
    grip.plane.setFromNormalAndCoplanarPoint(stage.camera.getWorldDirection(new THREE.Vector3()), point);
    grip.offset.subVectors(second.position, point);
    return true;
  },
  drag(event) {
    if (!stage.rayAt(event).intersectPlane(grip.plane, second.position)) return;
    second.position.add(grip.offset);
    moved();
  },
};

// ---- Tools ----

const workspace = { stage, panel, model: first, lab: () => lab, mark, redraw };
const tools = { Move: mover, Sculpt: brush(workspace), Lasso: lasso(workspace), Section: sectionPlane(workspace) };
let tool = mover;
function choose(chosen: Tool): void {
  tool = chosen;
  hint.textContent = tool.hint;
  mark({ kind: "curve", count: 0, segments: new Float64Array() });
  for (const each of Object.values(tools)) {
    for (const control of each.controls)
      (control.parentElement as HTMLElement).style.display = each === tool ? "" : "none";
    if (lab) each.reset(each === tool);
  }
  // A section shows the inside.
  Object.assign(first.material, {
    side: tool === tools.Section ? THREE.DoubleSide : second.material.side,
    needsUpdate: true,
  });
  redraw();
}

let dragged: Tool | null = null;
function press(event: PointerEvent): void {
  if (!lab || dragged || event.button !== 0 || !tool.press?.(event)) return;
  dragged = tool;
  stage.canvas.setPointerCapture(event.pointerId);
  // The orbit controls must not see this press.
  event.stopImmediatePropagation();
}
stage.canvas.addEventListener("pointerdown", press, { capture: true });
stage.canvas.addEventListener("pointermove", (event) => {
  if (tool === mover) stage.canvas.style.cursor = dragged ? "grabbing" : pick(event) ? "grab" : "";
  else stage.canvas.style.cursor = tool.press ? "crosshair" : "";
  if (stage.canvas.hasPointerCapture(event.pointerId)) dragged?.drag?.(event);
});
stage.canvas.addEventListener("lostpointercapture", () => {
  dragged?.release?.();
  dragged = null;
});

// ---- The race ----

const rays = cameraRays(256);
let pool: Pool | undefined;
let laps = 0;
async function runLap(): Promise<void> {
  pool ??= await createPool();
  const raced = lab;
  let differences = 0;
  // A copy, since the model may be sculpted during the lap.
  const mesh = { ...raced.mesh, positions: raced.mesh.positions.slice() };
  for await (const heat of race(mesh, second.matrix.toArray(), rays, pool)) {
    if (raced !== lab) return;
    scoreboard.show(heat, pool.threads);
    differences += heat.differences ?? 0;
  }
  panel.show("Laps", ++laps);
  panel.show("Answers", differences === 0 ? "all three agree" : `${differences} differ`);
}

let racing = false;
const raceSwitch = panel.toggle("Race", false, async () => {
  if (racing) return;
  racing = true;
  try {
    while (raceSwitch.checked) await runLap();
  } catch (error) {
    raceSwitch.checked = false;
    report("The race", error);
  }
  racing = false;
});

const credit = document.createElement("footer");
credit.textContent =
  "The dragon comes from the Stanford 3D Scanning Repository, by the Stanford Computer Graphics Laboratory.";
document.querySelector("#panel")?.append(credit);

await loadDragon(sizes[0]);
eachFrame(() => {
  if (change === "pose" && lab && tool === mover) {
    second.rotation.y = THREE.MathUtils.degToRad(angleSlider.valueAsNumber);
    second.updateMatrix();
    const start = performance.now();
    const finding = lab.examine(second.matrix);
    panel.show("Query", `${(performance.now() - start).toFixed(2)} ms`);
    mark(finding);
    panel.show("Crossing pairs", finding.kind === "curve" ? finding.count : 0);
    panel.show("Gap", finding.kind === "gap" ? `${(100 * finding.gap.distance).toPrecision(3)}% of its size` : "none");
  }
  if (change) stage.renderer.render(stage.scene, stage.camera);
  change = null;
});
