// No peer has this query. For the blocks, the oracle is their cubes, which stand to each other as the blocks do. The
// steel's overlaps are proved by test/clash/buildings.test.js.
import { join } from "node:path";
import { MeshShape, World } from "carom";
import { type Part, readModelFile } from "carom/io";
import { contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { Disagreement, type Row } from "../harness/row.js";
import { assembly, type Block } from "../workloads/assembly.js";
import { findData } from "../workloads/data.js";

const PARTS = 5000;
const TOLERANCE = 1e-4;

function expectedClashes(blocks: Block[]): string[] {
  const expected: string[] = [];
  blocks.forEach(({ corner: [x, y, z] }, a) => {
    for (let b = a + 1; b < blocks.length; b++) {
      const other = blocks[b].corner;
      const offset = Math.max(Math.abs(other[0] - x), Math.abs(other[1] - y), Math.abs(other[2] - z));
      if (offset > 1 + TOLERANCE) continue;
      expected.push(`${a} ${b} ${offset === 0 ? "same" : offset < 1 - TOLERANCE ? "crossing" : "touching"}`);
    }
  });
  return expected;
}

/** Building the meshes and the world is part of the work. */
function findClashes(blocks: Block[]): string[] {
  const world = new World();
  for (const block of blocks) {
    const shape = new MeshShape(block);
    world.add(shape);
    shape.dispose();
  }
  const clashes = world.clashes({ tolerance: TOLERANCE });
  world.dispose();
  return clashes.map(({ a, b, relation }) => `${a} ${b} ${relation}`);
}

const clashRow: Row = {
  name: `clashes, ${formatCount(PARTS)} parts`,
  unit: "ms",
  run({ note }) {
    const blocks = assembly(PARTS);
    const expected = expectedClashes(blocks);
    const triangles = blocks.reduce((sum, { positions }) => sum + positions.length / 9, 0);
    const faults = expected.filter((line) => !line.endsWith("touching")).length;
    note(
      `${formatCount(triangles)} triangles; ${formatCount(expected.length - faults)} pairs touch, ${faults} overlap`,
    );
    return contest(
      [{ name: "carom" }],
      () => findClashes(blocks),
      ([{ value }]) => {
        const wrong = [...expected, undefined].findIndex((line, i) => line !== value[i]);
        if (wrong >= 0) throw new Disagreement(`found "${value[wrong]}" in place of "${expected[wrong]}"`);
      },
    );
  },
};

const STEEL_TOLERANCE = 0.002;
const STEEL_OVERLAPS = 375;

function countOverlapsBetween(files: Part[][]): number {
  using world = new World();
  const [first, second] = files.map((parts) =>
    parts.map((part) => {
      using shape = new MeshShape(part);
      return world.add(shape.at(part.matrix));
    }),
  );
  return world.clashes({ tolerance: STEEL_TOLERANCE, between: [first, second] }).filter(({ depth }) => depth > 0)
    .length;
}

const steelRow: Row = {
  name: "clashes, between two steel models",
  unit: "ms",
  async run({ note }) {
    const folder = findData("jobs/building");
    if (!folder) {
      note("skipped: jobs/building is not in the folder that CAROM_DATA names");
      return [];
    }
    const read = async (name: string): Promise<Part[]> => (await readModelFile(join(folder, `${name}.obj.gz`))).parts;
    const files = [await read("steel-design"), await read("steel-fabricator")];
    note(`${files.map(({ length }) => formatCount(length)).join(" and ")} parts, with the building of their meshes`);
    return contest(
      [{ name: "carom" }],
      () => countOverlapsBetween(files),
      ([{ value }]) => {
        if (value !== STEEL_OVERLAPS) throw new Disagreement(`found ${value} overlaps in place of ${STEEL_OVERLAPS}`);
      },
    );
  },
};

export const clashRows = (): Row[] => [clashRow, steelRow];
