// Runs in each host, beside the installed package. Prints one line of JSON, which must be the same in all of them.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { readModelFile } from "carom/io";
import { createPool } from "carom/parallel";
import { flatten, hashEveryQuery, hashOf } from "../support/every-query.js";

const failureOf = (promise) => promise.then(String, ({ name, code, message }) => `${name} ${code} ${message}`);
const hashOfFile = async (path) => hashOf(flatten(await readModelFile(path)));

writeFileSync("a.obj.gz", gzipSync(readFileSync("a.obj")));
const checks = {
  "one thread": () => hashEveryQuery(),
  "a pool": () => hashEveryQuery(2),
  // It is never disposed of, and must not keep the host alive.
  "an idle pool": async () => (await createPool({ threads: 1 })).threads,
  "a file": () => hashOfFile("a.obj"),
  "a gzipped file": () => hashOfFile("a.obj.gz"),
  "a missing file": () => failureOf(readModelFile("missing.obj")),
};
const answers = {};
for (const [name, check] of Object.entries(checks))
  answers[name] = await check().catch((error) => ({ error: error.stack }));
console.log(JSON.stringify(answers));
