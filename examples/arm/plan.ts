// Plans the arm's way from one shelf to the next. Run it with `npm run arm`.
import { EdgeChecker } from "./edges.js";
import { plan } from "./rrt-connect.js";
import { ARM, GOAL, START } from "./scene.js";

const CLEARANCE = 0.002;

const checker = new EdgeChecker(ARM, CLEARANCE);
const began = performance.now();
const path = plan(checker, START, GOAL, Math.random);
console.log(`Measured ${checker.samples} configurations in ${(performance.now() - began).toFixed(0)} ms.`);
checker.dispose();

if (path) {
  console.log(
    `This path, in radians, keeps ${1000 * CLEARANCE} mm from the shelves and from the arm itself all the way:`,
  );
  console.log(path.map((angles) => angles.map((angle) => angle.toFixed(4).padStart(9)).join("")).join("\n"));
} else {
  console.log("Found no path.");
  process.exitCode = 1;
}
