// RRT-Connect (Kuffner and LaValle, 2000). A tree grows from each end of the path. In turn, one takes a step towards a
// random configuration, and the other steps towards the new node until it arrives or is blocked.
import { type EdgeChecker, interpolate } from "./edges.js";
import { type Configuration, randomConfiguration } from "./robot.js";

/** The longest edge, in radians. */
const STEP = 0.5;
const MOST_ROUNDS = 5000;

interface TreeNode {
  angles: Configuration;
  parent?: TreeNode;
}

function separation(a: Configuration, b: Configuration): number {
  let sum = 0;
  for (let j = 0; j < a.length; j++) sum += (a[j] - b[j]) ** 2;
  return Math.sqrt(sum);
}

const nearest = (tree: TreeNode[], target: Configuration): TreeNode =>
  tree.reduce((best, node) => (separation(node.angles, target) < separation(best.angles, target) ? node : best));

/** The new node, unless the step is blocked. */
function extend(checker: EdgeChecker, tree: TreeNode[], parent: TreeNode, target: Configuration): TreeNode | null {
  const length = separation(parent.angles, target);
  const angles = length <= STEP ? target : interpolate(parent.angles, target, STEP / length);
  if (!checker.isFree(parent.angles, angles)) return null;
  const node = { angles, parent };
  tree.push(node);
  return node;
}

function connect(checker: EdgeChecker, tree: TreeNode[], target: Configuration): TreeNode | null {
  let node: TreeNode | null = nearest(tree, target);
  while (node && node.angles !== target) node = extend(checker, tree, node, target);
  return node;
}

function toRoot(last: TreeNode | undefined): Configuration[] {
  const path: Configuration[] = [];
  for (let node = last; node; node = node.parent) path.push(node.angles);
  return path;
}

/** Waypoints with a certified edge from each to the next. Null if an end is not free, or no path was found in time. */
export function plan(
  checker: EdgeChecker,
  start: Configuration,
  goal: Configuration,
  random: () => number,
): Configuration[] | null {
  if (!checker.isFree(start, start) || !checker.isFree(goal, goal)) return null;
  const trees: TreeNode[][] = [[{ angles: start }], [{ angles: goal }]];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const [growing, following] = [trees[round % 2], trees[1 - (round % 2)]];
    const target = randomConfiguration(checker.robot, random);
    const added = extend(checker, growing, nearest(growing, target), target);
    const joined = added && connect(checker, following, added.angles);
    if (!added || !joined) continue;
    const [ofStart, ofGoal] = round % 2 === 0 ? [added, joined] : [joined, added];
    return [...toRoot(ofStart).reverse(), ...toRoot(ofGoal.parent)];
  }
  return null;
}
