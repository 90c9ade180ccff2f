import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, runModule } from "../support/node-process.js";

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
const samples = pages.flatMap((page) =>
  [...readFileSync(join(ROOT, page), "utf8").matchAll(/```js\n([^`]*)```/g)].map(([, code], i) => [i + 1, page, code]),
);

// A sample says what it prints in a comment after each `console.log`.
test.each(samples)("sample %d of %s runs, and prints what it says", (_, __, code) => {
  const promised = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => line);
  expect(runModule(code)).toBe(promised.join("\n"));
});
