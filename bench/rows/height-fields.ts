// A large height field: rays, and the memory that it takes.
import { HeightFieldShape, memoryUsage } from "carom";
import { type Answer, contest } from "../harness/contest.js";
import { formatCount } from "../harness/report.js";
import { type Context, Disagreement, type Row, type Score } from "../harness/row.js";
import type { Library } from "../libraries/library.js";
import { groundAt, type Hills, hills, raysOver } from "../workloads/hills.js";
import { RAY_COUNT } from "./rays.js";

const SIDE = 2049;
/** Jolt rounds heights to 8 bits within a block, so a ray that grazes a crest may pass it in one library only. */
const MOST_DIFFERING = 0.01;

interface Entrant {
  name: string;
  library: Library;
  shape: unknown;
  bytes: number;
  /** Puts rays in the library's frame. */
  adapt(rays: Float32Array): Float32Array;
}

async function entrantsFor(terrain: Hills, { libraries }: Context): Promise<Entrant[]> {
  const before = memoryUsage().usedBytes;
  const shape = new HeightFieldShape(terrain);
  const bytes = memoryUsage().usedBytes - before;
  const entrants: Entrant[] = [{ name: "carom", library: libraries[0], shape, bytes, adapt: (rays) => rays }];
  const library = libraries.find(({ name }) => name === "Jolt");
  if (!library) return entrants;
  const { buildHeightField, mirrored } = await import("../libraries/jolt-height-field.js");
  return [...entrants, { name: "Jolt", library, ...buildHeightField(terrain), adapt: mirrored }];
}

/** carom's hits must lie on the ground, and nearly all of a peer's within a cell of them. */
function check(terrain: Hills, rays: Float32Array, [own, ...peers]: Answer<Float64Array>[], { note }: Context): void {
  own.value.forEach((distance, ray) => {
    const [x, y, z, ...direction] = rays.subarray(6 * ray, 6 * ray + 6);
    const [dx, dy, dz] = direction.map((value) => (value * distance) / Math.hypot(...direction));
    if (Math.abs(y + dy - groundAt(terrain, x + dx, z + dz)) > 1e-12 && distance < Infinity)
      throw new Disagreement(`ray ${ray} does not end on the ground`);
  });
  note(`${formatCount(own.value.filter(Number.isFinite).length)} of ${formatCount(RAY_COUNT)} hit`);
  for (const { name, value } of peers) {
    const { length } = value.filter((distance, ray) => Math.abs(distance - own.value[ray]) > terrain.cellSize);
    if (length > MOST_DIFFERING * RAY_COUNT) throw new Disagreement(`${name} differs on ${length} rays`);
    note(`${name}, whose heights are rounded, differs by over a cell on ${formatCount(length)}`);
  }
}

function row(
  name: string,
  unit: string,
  score: (terrain: Hills, entrants: Entrant[], context: Context) => Score[],
): Row {
  return {
    name: `${name}, height field of ${formatCount(SIDE)} squared`,
    unit,
    async run(context) {
      const terrain = hills(SIDE);
      const entrants = await entrantsFor(terrain, context);
      try {
        return score(terrain, entrants, context);
      } finally {
        for (const { library, shape } of entrants) library.dispose?.(shape);
      }
    },
  };
}

const rayRow = (manner: string, job: "raycastBatch" | "raycastEach"): Row =>
  row(`rays ${manner}`, "ms", (terrain, entrants, context) => {
    const rays = raysOver(terrain, RAY_COUNT);
    return contest(
      entrants.map((entrant) => ({ ...entrant, input: entrant.adapt(rays) })),
      ({ library, shape, input }) => library[job]?.(shape, input) as Float64Array,
      (answers) => check(terrain, rays, answers, context),
    );
  });

export const heightFieldRows = (): Row[] => [
  rayRow("batch", "raycastBatch"),
  rayRow("one by one", "raycastEach"),
  row("memory a triangle", "bytes", (_, entrants) =>
    entrants.map(({ name, bytes }) => ({ name, value: bytes / (2 * (SIDE - 1) ** 2) })),
  ),
];
