import { readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";

interface Manifest {
  version: string;
  dependencies: Record<string, string>;
}

const readManifest = (path: string): Manifest => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));

export function printSetting(
  withPeers: boolean,
  engine = `Node ${process.versions.node} (V8 ${process.versions.v8})`,
): void {
  // The peers are pinned, and are installed afresh whenever they differ from their pins.
  const peers = Object.entries(readManifest("../package.json").dependencies).filter(
    ([name]) => !name.startsWith("@types/"),
  );
  const processors = cpus();
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`carom ${readManifest("../../package.json").version}`);
  if (withPeers) console.log(peers.map((peer) => peer.join(" ")).join(", "));
  console.log(`${engine}, ${process.platform} ${process.arch}`);
  console.log(`${processors[0]?.model.trim() ?? "Unknown processor"}, ${processors.length} threads, ${memory}`);
  console.log("Times are the best of interleaved rounds on one thread. A ratio is the peer's figure over carom's.");
}
