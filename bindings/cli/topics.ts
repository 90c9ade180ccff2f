// The GUID of each pair's BCF topic. It is a hash of what identifies the two parts, so every run gives the same one.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { Assembly, PlacedPart } from "./assembly.js";
import type { EarlierFinding } from "./baseline.js";
import { tagOf } from "./counterparts.js";
import type { Finding } from "./findings.js";
import { groupBy } from "./group.js";
import { posedPositions } from "./measure.js";

/** Drawn at random, once. Another would change every topic. */
const NAMESPACE = Buffer.from("5b0e7c1a93d44f6e8a27c4f1d96b30e5", "hex");

/** A UUID of version 5, as in RFC 9562. */
export function uuidOf(name: string): string {
  const bytes = createHash("sha1").update(NAMESPACE).update(name).digest();
  bytes[6] = (bytes[6] & 0x0f) | 0x50;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * Makes the function that identifies a part: by its id or else its name. If other files have that too, its file's name
 * is added, and if its own file repeats it, its place there. Neither depends on the order of files or parts.
 */
function identifier({ models }: Assembly): (part: PlacedPart) => unknown[] {
  const inFile = models.map(({ source }) => groupBy(source, tagOf));
  const files = groupBy(
    inFile.flatMap((parts) => [...parts.keys()]),
    (tag) => tag,
  );
  return ({ id, model, localBounds: { min, max } }) => {
    const tag = tagOf(id);
    const identity: unknown[] = [tag];
    if (tag === "" || files.get(tag)?.length !== 1) identity.push(basename(id.file));
    if (inFile[model].get(tag)?.length !== 1) {
      identity.push(...posedPositions([...min, ...max], models[model].source[id.index].matrix));
    }
    return identity;
  };
}

/** Gives a topic to each pair that has none from the baseline. No two get the same. */
export function assignTopics(clashes: Finding[], resolved: EarlierFinding[], assembly: Assembly): void {
  const taken = new Set<string>();
  for (const pair of [...clashes, ...resolved]) {
    if (pair.topic && taken.has(pair.topic)) pair.topic = null;
    if (pair.topic) taken.add(pair.topic);
  }
  const repeats = new Map<string, number>();
  const assign = (pair: Finding | EarlierFinding, identities: unknown[][]): void => {
    const name = identities
      .map((identity) => JSON.stringify(identity))
      .sort()
      .join();
    do {
      const repeat = repeats.get(name) ?? 0;
      repeats.set(name, repeat + 1);
      pair.topic = uuidOf(`${name},${repeat}`);
    } while (taken.has(pair.topic));
    taken.add(pair.topic);
  };
  const identify = identifier(assembly);
  for (const pair of clashes) if (!pair.topic) assign(pair, [pair.a, pair.b].map(identify));
  for (const pair of resolved) if (!pair.topic) assign(pair, [[tagOf(pair.a)], [tagOf(pair.b)]]);
}
