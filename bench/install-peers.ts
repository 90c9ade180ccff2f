// Installs this package's dependencies unless they are all there at their pinned versions. They are large, so the
// project's own install leaves them out.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const folder = new URL(".", import.meta.url);

function installedVersion(name: string): string | undefined {
  const manifest = new URL(`node_modules/${name}/package.json`, folder);
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : undefined;
}

const pins: Record<string, string> = JSON.parse(readFileSync(new URL("package.json", folder), "utf8")).dependencies;
if (Object.entries(pins).some(([name, version]) => installedVersion(name) !== version)) {
  console.error("Installing the benchmark's peers...");
  // The explicit options override those that the calling npm hands down, --silent among them.
  execSync("npm ci --prefix . --loglevel error --no-audit --no-fund", {
    cwd: fileURLToPath(folder),
    stdio: ["ignore", process.stderr, process.stderr],
  });
}
