import { eachFrame, fixedSteps } from "../gallery/frames.js";
import { heldKeys } from "../gallery/keys.js";
import { Panel } from "../gallery/panel.js";
import { canvas, draw } from "./drawing.js";
import { Platformer, STEP } from "./simulation.js";

let game = new Platformer();

Object.assign(canvas.style, { objectFit: "contain", imageRendering: "pixelated" });
document.querySelector("#stage")?.append(canvas);

const panel = new Panel(
  "Run with ← →, jump with ↑, drop through a platform with ↓, and fire with the space bar. Shoot the bricks to reach every gem. Slip under a bat's wing: only its pixels bite.",
);
const keys = heldKeys(panel, { "←": "ArrowLeft", "→": "ArrowRight", "↑": "ArrowUp", "↓": "ArrowDown", Fire: "Space" });
const boxes = panel.toggle("Show the sprites' boxes", false);
panel.button("Restart", () => {
  game.dispose();
  game = new Platformer();
});

const advance = fixedSteps(STEP, () => {
  const input = {
    left: keys.has("ArrowLeft") || keys.has("KeyA"),
    right: keys.has("ArrowRight") || keys.has("KeyD"),
    jump: keys.has("ArrowUp") || keys.has("KeyW"),
    drop: keys.has("ArrowDown") || keys.has("KeyS"),
    fire: keys.has("Space"),
  };
  panel.time("Step", () => game.step(input));
});

eachFrame((seconds) => {
  advance(seconds);
  panel.time("Drawing", () => draw(game, boxes.checked));
  panel.show("Position", game.hero.position.map(Math.round).join(", "));
  panel.show("Gems left", game.gems.length);
  panel.show("Bats left", game.bats.length);
  panel.show("Bites", game.bites);
});
