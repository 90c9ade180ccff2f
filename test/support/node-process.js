import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

// Node would parse these certificates at every start, and no such module uses the network.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

/** Runs an ES module in a new process, in which carom has not been started, and returns what it prints. */
export function runModule(source, { cwd = ROOT, flags = [] } = {}) {
  const options = { cwd, env, input: source, encoding: "utf8", stdio: "pipe" };
  return execFileSync(process.execPath, [...flags, "--input-type=module"], options).trim();
}
