import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readModule } from "../../scripts/wasm-binary.ts";
import { ROOT } from "../support/node-process.js";

const read = (path) => readFileSync(join(ROOT, path));

/** Notes that `from` stands for `to`, and returns whether that keeps the pairing one to one. */
function pairUp({ forward, backward }, from, to) {
  if (!forward.has(from) && !backward.has(to)) {
    forward.set(from, to);
    backward.set(to, from);
  }
  return forward.get(from) === to;
}
const newPairing = () => ({ forward: new Map(), backward: new Map() });

// The package's file is what the unpacker makes of the embedded text.
test.each([
  ["carom.wasm", "kernels"],
  ["carom-2d.wasm", "kernels-2d"],
])("%s is the compiler's module, but for the numbers of its functions and locals", (file, name) => {
  const [compiled, unpacked] = [`build/${name}.shipped.wasm`, `dist/${file}`].map((path) => readModule(read(path)));
  const numbers = JSON.parse(read(`build/${name}.json`));
  const functions = newPairing();
  const faults = [];
  for (const [kernel, index] of compiled.exports) {
    if (!pairUp(functions, index, unpacked.exports.get(`${numbers[kernel]}`))) faults.push(kernel);
  }
  compiled.table?.functions.forEach((index, i) => {
    if (!pairUp(functions, index, unpacked.table.functions[i])) faults.push(`table entry ${i}`);
  });
  // This goes on to the callees that it adds.
  for (const [from, to] of functions.forward) {
    if (from < compiled.importCount) continue;
    const [a, b] = [compiled.functions.get(from), unpacked.functions.get(to)];
    const locals = newPairing();
    for (let parameter = 0; parameter < compiled.types[a.type][1]; parameter++) pairUp(locals, parameter, parameter);
    const isSame = ({ bytes, kind, operand }, i) => {
      const other = b.instructions[i];
      if (bytes.length !== other.bytes.length || bytes.some((byte, k) => byte !== other.bytes[k])) return false;
      if (kind === "call") return pairUp(functions, operand, other.operand);
      if (kind !== "local") return operand === other.operand;
      return pairUp(locals, operand, other.operand) && a.locals[operand] === b.locals[other.operand];
    };
    if (a.type !== b.type || a.instructions.length !== b.instructions.length || !a.instructions.every(isSame)) {
      faults.push(`function ${from}`);
    }
  }
  expect(faults).toEqual([]);
  expect(functions.forward.size).toBeGreaterThanOrEqual(compiled.functions.size);
  // Types, imports, the table, globals and data.
  for (const id of [1, 2, 4, 6, 11]) expect(unpacked.sections.get(id)).toEqual(compiled.sections.get(id));
});
