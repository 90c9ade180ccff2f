// A robot arm among shelves, in seeded configurations anywhere within its joints' limits.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { mergeParts, readModelFile } from "carom/io";
import { type Body, bodyMatrices, type Robot, randomConfiguration } from "../../examples/arm/robot.js";
import { ARM } from "../../examples/arm/scene.js";
import { findData } from "./data.js";
import { seededRandom } from "./random.js";

export interface ArmJob {
  name: string;
  robot: Robot;
  /** The pairs to test, lower id first. The obstacles' ids follow the bodies'. */
  pairs: [number, number][];
  /** 16 numbers for each body of each configuration. */
  matrices: Float64Array;
}

async function readRobot(folder: string): Promise<Robot> {
  const description = JSON.parse(readFileSync(join(folder, "arm.json"), "utf8"));
  const bodies: Body[] = [];
  for (const { link, origin, file } of description.bodies)
    bodies.push({ link, origin, ...mergeParts(await readModelFile(join(folder, file))) });
  return { ...description, bodies };
}

/** The Panda if the data sets are present, and otherwise the arm of the examples. */
export async function armJob(count: number): Promise<ArmJob> {
  const folder = findData("jobs/arm");
  const robot = folder ? await readRobot(folder) : ARM;
  const { bodies, obstacles } = robot;
  const withObstacles = bodies.flatMap(({ link }, body) =>
    link === 0 ? [] : obstacles.map((_, i): [number, number] => [body, bodies.length + i]),
  );
  const random = seededRandom(17);
  const configurations = Array.from({ length: count }, () => randomConfiguration(robot, random));
  return {
    name: folder ? "the Panda" : "the examples' arm",
    robot,
    pairs: [...withObstacles, ...robot.pairs],
    matrices: bodyMatrices(robot, configurations),
  };
}
