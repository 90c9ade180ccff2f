import { readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import type { Score } from "./row.js";

interface Manifest {
  version: string;
  dependencies: Record<string, string>;
}

const readManifest = (path: string): Manifest => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));

export const formatCount = (count: number): string => count.toLocaleString("en-US");

function formatFigure(value: number): string {
  const digits = value >= 100 ? 0 : value >= 10 ? 1 : 2;
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function printSetting(withPeers: boolean): void {
  // The peers are pinned, and are installed afresh whenever they differ from their pins.
  const peers = Object.entries(readManifest("../package.json").dependencies).filter(
    ([name]) => !name.startsWith("@types/"),
  );
  const processors = cpus();
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`carom ${readManifest("../../package.json").version}`);
  if (withPeers) console.log(peers.map((peer) => peer.join(" ")).join(", "));
  console.log(`Node ${process.versions.node} (V8 ${process.versions.v8}), ${process.platform} ${process.arch}`);
  console.log(`${processors[0]?.model.trim() ?? "Unknown processor"}, ${processors.length} threads, ${memory}`);
  console.log("Times are the best of interleaved rounds on one thread. A ratio is the peer's figure over carom's.");
}

/** The first score is carom's. */
export function printScores(scores: Score[], unit: string): void {
  scores.forEach(({ name, value }, i) => {
    const ratio = i === 0 ? "" : `${formatFigure(value / scores[0].value).padStart(9)}x`;
    console.log(`  ${name.padEnd(16)}${formatFigure(value).padStart(8)} ${unit.padEnd(6)}${ratio}`.trimEnd());
  });
}
