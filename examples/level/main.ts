import { raycast, type Vec3 } from "carom";
import { fixedSteps } from "../gallery/frames.js";
import { heldKeys } from "../gallery/keys.js";
import { Panel } from "../gallery/panel.js";
import { Stage } from "../gallery/stage.js";
import { BRICKS, WALL } from "./layout.js";
import { Scenery } from "./scenery.js";
import { type Controls, Level, STEP } from "./simulation.js";

/** A fast run is over in a few steps, so it is shown at no more than this many metres a second. */
const FASTEST_SHOWN = 45;
const OUTCOMES = { ready: "ready", driving: "driving", stopped: "stopped", through: "went through" };

const level = new Level();
const stage = new Stage({ eye: [-27, 28, 32], target: [-2.2, -0.5, -3.5], radius: 26 });
const scenery = new Scenery(stage, level);
const panel = new Panel(
  "Walk with WASD or the arrows, jump with Space, ride the lift, climb the hills, and click to fire. " +
    "Bullets dig into the bricks. " +
    "Drive at the 4 cm wall, in slow motion, then switch the continuous test off and try again.",
);

function fire(target: Vec3): void {
  const bullet = level.fire(target);
  if (!bullet) return;
  scenery.trace(bullet);
  scenery.face(bullet.velocity[0], bullet.velocity[2]);
}

panel.toggle("Continuous test", true, (isOn) => {
  level.continuous = isOn;
});
const speed = panel.slider("Car speed", { min: 20, max: 600, step: 20, value: 360 });
panel.button("Drive", () => level.drive(speed.valueAsNumber));
panel.button("Fire at the wall", () => fire([WALL.x, 1.4 + 1.5 * Math.random(), 0.5 + 6.5 * Math.random()]));
panel.button("Fire at the bricks", () => {
  const { position, size, cellSize } = BRICKS;
  const along = (axis: number): number => position[axis] + size[axis] * cellSize * (0.2 + 0.6 * Math.random());
  fire([along(0), along(1), along(2)]);
});
const held = heldKeys(panel, { "←": "KeyA", "↑": "KeyW", "↓": "KeyS", "→": "KeyD", Jump: "Space" });

// A drag orbits the camera, and only a click that stays in place fires.
let pressed: PointerEvent | undefined;
stage.canvas.addEventListener("pointerdown", (event) => {
  pressed = event;
});
stage.canvas.addEventListener("click", (event) => {
  if (!pressed || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 5) return;
  const { origin, direction } = stage.rayAt(event);
  fire(raycast(level.world, origin, direction)?.point ?? origin.addScaledVector(direction, 200).toArray());
});

/** Up on the keys is away from the camera. */
function controls(): Controls {
  const any = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
  const right = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
  const back = any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp");
  const angle = stage.controls.getAzimuthalAngle();
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { walk: [right * cos + back * sin, back * cos - right * sin], jump: held.has("Space") };
}

const advance = fixedSteps(STEP, () => {
  const now = controls();
  scenery.face(...now.walk);
  panel.time("Step", () => level.step(now));
});

stage.run((seconds) => {
  const { car, hero, shots } = level;
  advance(seconds * Math.min(1, FASTEST_SHOWN / Math.abs(car.speed)));
  scenery.update();
  panel.show("Car", OUTCOMES[car.outcome]);
  panel.show("Speed", `${speed.value} m/s`);
  panel.show("In one step", `${(speed.valueAsNumber * STEP).toFixed(1)} m`);
  panel.show("Bullets stopped", shots.stopped);
  panel.show("Bullets through", shots.through);
  panel.show("Voxels dug", level.dug);
  panel.show("Height", `${hero.position[1].toFixed(1)} m`);
});
