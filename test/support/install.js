// Installs the package as a user does.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./node-process.js";

export const INSTALL_TIMEOUT = 400_000;

// The settings that `npm test` hands down describe this checkout, not the user's project.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);
export const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

export function installInNewProject(project, source) {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  run(project, "npm", "install", "--prefer-offline", "--no-audit", source);
  return project;
}

/** Packs the build into `folder`, and returns a new project there that has it installed. */
export function installTarball(folder) {
  const [{ filename }] = JSON.parse(
    run(ROOT, "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", folder),
  );
  return installInNewProject(join(folder, "from-tarball"), join(folder, filename));
}
