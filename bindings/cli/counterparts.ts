// Finds what has become of the baseline's files and parts. Paths, indices and even names may have changed.
import { posix } from "node:path";
import type { Assembly, ModelFile, PartId, PlacedPart } from "./assembly.js";
import type { Baseline } from "./baseline.js";
import { groupBy } from "./group.js";
import type { Bounds } from "./measure.js";

/** Relative to a part's size: how far a clash may shift and still be at the same place. */
export const PLACE_MARGIN = 0.01;

export interface Counterpart {
  /** The file that the part's file is now. */
  model: ModelFile;
  /** The indices in `model.source` of all the parts that it may be. */
  candidates: number[];
  /** The only candidate, or else the one that has its index. */
  index?: number;
}

type Named = { id?: string | null; name: string };

/** Systems differ in whether they write an accent as a character of its own. */
const nameOf = ({ name }: Named): string => name.normalize();

/** What a part is known by. */
export const tagOf = (part: Named): string => part.id || nameOf(part);

/** By ids if both have one, and else by names. A format without ids may carry them as names. */
export function isSamePart(earlier: Named, now: Named): boolean {
  if (earlier.id && now.id) return earlier.id === now.id;
  return nameOf(earlier) === nameOf(now) || tagOf(earlier) === tagOf(now);
}

/** Looks up the baseline's parts in one file. */
class PartIndex {
  readonly model: ModelFile;
  readonly #byId: Map<string, number[]>;
  readonly #byName: Map<string, number[]>;
  readonly #withoutId: Map<string, number[]>;
  readonly #placed: Map<number, PlacedPart>;

  constructor(model: ModelFile) {
    const { source, parts } = model;
    this.model = model;
    this.#byId = groupBy(source.keys(), (index) => source[index].id ?? "");
    this.#byName = groupBy(source.keys(), (index) => nameOf(source[index]));
    this.#withoutId = groupBy(this.#byId.get("") ?? [], (index) => nameOf(source[index]));
    this.#byId.delete("");
    this.#placed = new Map(parts.map((part) => [part.id.index, part]));
  }

  find(earlier: PartId): Counterpart {
    const { model } = this;
    const { id, index } = earlier;
    const name = nameOf(earlier);
    const found = id
      ? (this.#byId.get(id) ?? this.#withoutId.get(name) ?? this.#withoutId.get(id))
      : (this.#byName.get(name) ?? this.#byId.get(name));
    const candidates = found ?? [];
    if (candidates.length === 1) return { model, candidates, index: candidates[0] };
    const hasStayed = index in model.source && isSamePart(earlier, model.source[index]);
    return { model, candidates, index: hasStayed ? index : undefined };
  }

  /**
   * Above 0 if this is the file of these parts, renamed, and higher the more of them it has. One part with its id, or
   * with its name at the place of its clash, is enough. Names alone may be common words, so half of them must be there.
   */
  likenessTo(sides: [PartId, Bounds][]): number {
    let [sure, named] = [0, 0];
    for (const [part, { min, max }] of sides) {
      const { candidates, index = -1 } = this.find(part);
      const isAtPlace = ({ bounds, size }: PlacedPart): boolean =>
        min.every((least, i) => Math.max(least - bounds.max[i], bounds.min[i] - max[i]) <= PLACE_MARGIN * size);
      const placed = this.#placed.get(index);
      sure += Number(this.#byId.has(part.id ?? "")) + Number(placed !== undefined && isAtPlace(placed));
      named += Number(part.name !== "" && candidates.length > 0);
    }
    return sure > 0 || named > (sides.length - 1) / 2 ? (sure + named) / (sides.length || 1) : 0;
  }
}

/** The baseline may have been made on another system. */
const fileNameOf = (path: string): string => posix.basename(path.replaceAll("\\", "/")).normalize();

/**
 * Makes the function that finds a part of the baseline, which gives undefined if the part's file is not given now. A
 * file is known by its path, or else by its name, or else by its parts. The baseline must be in the assembly's frame.
 */
export function counterpartFinder(
  { files, findings }: Baseline,
  { models }: Assembly,
): (part: PartId) => Counterpart | undefined {
  const sides = findings.flatMap(({ a, b, bounds }) => [a, b].map((part): [PartId, Bounds] => [part, bounds]));
  const sidesByFile = groupBy(sides, ([{ file }]) => file);
  const earlierFiles = [...new Set([...files, ...sidesByFile.keys()])];
  const namesakes = groupBy(earlierFiles, fileNameOf);
  const matches = new Map<string, PartIndex>();
  const free = new Set(models.map((model) => new PartIndex(model)));
  const matchBy = (scoreOf: (file: string, now: PartIndex) => number): void => {
    const offers = earlierFiles
      .filter((file) => !matches.has(file))
      .flatMap((file) =>
        [...free].map((now) => ({ file, now, score: scoreOf(file, now) })).filter(({ score }) => score > 0),
      );
    for (const { file, now } of offers.sort((x, y) => y.score - x.score)) {
      if (!matches.has(file) && free.delete(now)) matches.set(file, now);
    }
  };
  const likeness = (file: string, now: PartIndex): number => now.likenessTo(sidesByFile.get(file) ?? []);
  matchBy((file, { model }) => Number(file === model.file));
  // A name that several files had, such as model.ifc in each trade's folder, tells nothing.
  matchBy((file, now) => {
    const same = namesakes.get(fileNameOf(now.model.file));
    return same?.length === 1 && same[0] === file ? 1 + likeness(file, now) : 0;
  });
  matchBy(likeness);
  return (part) => matches.get(part.file)?.find(part);
}
