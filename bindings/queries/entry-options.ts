// `invalid` and `excludeEach`, for any batch of rays, points or paths. Each wraps a planned Batch, so a batch without
// them runs as it is. The kernels never see a bad entry: a sound one stands in for it, whose answer is overwritten.
import { ENTRY_VIEW_BYTES } from "../../assembly/memory/records.js";
import { type Batch, type ChunkCheck, type Input, input, type Output } from "../runtime/batch.js";
import { checkChoice, checkOptions, newArray } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import type { Numbers } from "../runtime/types.js";

/** For the batches of rays, points and paths, in a pool too. `carom/2d` refuses these options. */
export interface EntryOptions {
  /**
   * With "miss", an entry that is not finite, or a ray with no direction, is a miss (NaN as a signed distance). So is
   * one whose own `radius` is not finite, or whose own `maxDistance` is NaN. The default is "throw". A finite number
   * that is out of range still throws.
   */
  invalid?: "throw" | "miss";
  /** For each entry, one more body of the World to leave out, or -1: a shooter's own. */
  excludeEach?: Numbers;
}

/** Whether the `width` numbers from `at` on make their entry a miss. */
type MissTest = (numbers: Float64Array, at: number, width: number) => boolean;

const isNotFinite: MissTest = (numbers, at, width) => {
  for (let i = at; i < at + width; i++) if (!Number.isFinite(numbers[i])) return true;
  return false;
};

/** By the input's name, where that is not `isNotFinite`. */
const MISS_TESTS: Record<string, MissTest | undefined> = {
  rays: (numbers, at, width) =>
    isNotFinite(numbers, at, width) || (numbers[at + 3] === 0 && numbers[at + 4] === 0 && numbers[at + 5] === 0),
  maxDistance: (numbers, at) => Number.isNaN(numbers[at]),
};

/** An input whose check first marks its bad entries in `isMiss`, and replaces all that are marked. */
function withStandIns(column: Input, isMiss: Uint8Array): Input {
  const { width } = column;
  const isBad = MISS_TESTS[column.name] ?? isNotFinite;
  const check: ChunkCheck = (scratch, checked, address, first, count) => {
    const numbers = scratch.view(Float64Array, address, count * width);
    const marks = isMiss.subarray(first, first + count);
    for (let i = 0; i < count; i++) {
      if (isBad(numbers, i * width, width)) marks[i] = 1;
      // Ones make a valid ray, point or path, and 0 is the cheapest radius or limit.
      if (marks[i]) for (let k = 0; k < width; k++) numbers[i * width + k] = width > 1 ? 1 : 0;
    }
    column.check(scratch, checked, address, first, count);
    if (!marks.includes(1)) return;
    // A sound neighbour is a better stand-in: it costs what the batch's own entries do, and its nodes are in the cache.
    for (let i = 0, sound = marks.indexOf(0); i < count && sound >= 0; i++) {
      if (!marks[i]) sound = i;
      else for (let k = 0; k < width; k++) numbers[i * width + k] = numbers[sound * width + k];
    }
    if (checked.isCopy) checked.values.set(numbers, first * width);
  };
  return { ...column, check };
}

function missOf({ type, width }: Output, distance: number): number {
  if (type === Float64Array) return width > 1 ? NaN : distance;
  return type === Int32Array ? -1 : 0;
}

function withMisses<Result>(batch: Batch<Result>, missDistance: number): Batch<Result> {
  const [items, ...others] = batch.inputs;
  const isMiss = newArray(Uint8Array, items.count);
  return {
    ...batch,
    inputs: [withStandIns(items, isMiss), ...others.map((column) => column && withStandIns(column, isMiss))],
    finish(first, count) {
      const marks = isMiss.subarray(first, first + count);
      for (const output of marks.includes(1) ? batch.outputs : []) {
        if (!output) continue;
        const { values, width } = output;
        const miss = missOf(output, missDistance);
        for (let i = first; i < first + count; i++) {
          if (isMiss[i]) for (let k = 0; k < width; k++) values[i * width + k] = miss;
        }
      }
    },
  };
}

const checkIds: ChunkCheck = (scratch, { name }, address, first, count) => {
  for (let i = 0; i < count; i++) {
    const id = scratch.slot(address, i);
    if ((id | 0) !== id) throw invalid(`${name}[${first + i}]`, "a body's id, or -1", id);
  }
};

/** The kernel's target becomes a view (assembly/compound/entry-view.ts), at the start of the workspace. */
function withExclusions<Result>(batch: Batch<Result>, excludeEach: Numbers): Batch<Result> {
  const [items, ...others] = batch.inputs;
  const ids = input("excludeEach", excludeEach, 1, checkIds);
  if (ids.count !== items.count) throw invalid("excludeEach.length", `${items.count}, one for each entry`, ids.count);
  return {
    ...batch,
    // A world's points are not sorted, and a chunk for sorting would leave no room in the arena for the ids.
    inputs: [{ ...items, chunk: undefined }, ...others, ids],
    workspaceBytes: (count) => ENTRY_VIEW_BYTES + (batch.workspaceBytes?.(count) ?? 0),
    prelude: (target, from, view) => ["writeEntryView", target, from[batch.inputs.length], view],
    kernel: (_, count, from, to, view) => batch.kernel(view, count, from, to, view + ENTRY_VIEW_BYTES),
  };
}

/** `missDistance` is the distance or the time of a bad entry. @internal */
export function withEntryOptions<Result>(
  options: EntryOptions | undefined,
  batch: Batch<Result>,
  missDistance = Infinity,
): Batch<Result> {
  const { invalid: policy, excludeEach } = checkOptions(options, "invalid excludeEach");
  const allowsMisses = policy !== undefined && checkChoice("invalid", policy, ["throw", "miss"]) === "miss";
  const tolerant = allowsMisses ? withMisses(batch, missDistance) : batch;
  return excludeEach === undefined ? tolerant : withExclusions(tolerant, excludeEach);
}
