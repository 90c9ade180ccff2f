import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
export const findProgram = (...names) => names.flatMap(onPath).find(existsSync);
const executablePath = process.env.CAROM_CHROMIUM ?? findProgram("chromium", "chromium-browser");

/** Without a browser its tests are skipped, except in CI, where that would hide a broken install. */
export const hasNoBrowser = !executablePath && !process.env.CI;

export const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

export const launchChromium = () => chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
