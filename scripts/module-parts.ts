// Cuts a compiled module into parts, so that a bundler can leave out those that a program does not reach.
// A part has the functions that some kernels call, directly or not, and that no earlier part has.
//
// The first part alone is for a program whose only shapes are meshes, since any other shape is made by a later kernel.
// So a function that is tagged `@notForMeshes` is put off from the first part to the second.
import { orderByLikeness } from "./function-order.js";
import { CALL_INDIRECT, type WasmFunction, type WasmModule } from "./wasm-binary.js";

export interface Layout {
  /** Each part's functions, by their index in the compiler's module. */
  parts: number[][];
  /** Each kernel's part, and the number under which it is exported. Numbers rise with the parts. */
  kernels: Map<string, { part: number; number: number }>;
}

function calleesOf(module: WasmModule, index: number): number[] {
  const { instructions } = module.functions.get(index) as WasmFunction;
  const callees = instructions.filter(({ kind }) => kind === "call").map(({ operand }) => operand);
  const isIndirect = instructions.some(({ bytes }) => bytes[0] === CALL_INDIRECT);
  return isIndirect ? callees.concat(module.table?.functions ?? []) : callees;
}

/** Makes a part for each list of kernels, and a last one for all that is left. */
export function layOut(module: WasmModule, kernelLists: string[][]): Layout {
  const left = new Set(module.functions.keys());
  const roots = kernelLists.map((names) => names.map((name) => module.exports.get(name) as number));
  roots.push([...left]);
  if (module.start !== undefined) roots[0].push(module.start);
  const parts = roots.map((pending, place) => {
    const part: number[] = [];
    for (const index of pending) {
      if (place === 0 && roots.length > 1 && module.notForMeshes.includes(index)) {
        roots[1].push(index);
        continue;
      }
      if (!left.delete(index)) continue;
      part.push(index);
      pending.push(...calleesOf(module, index));
    }
    part.sort((a, b) => a - b);
    return orderByLikeness(part.map((index) => module.functions.get(index) as WasmFunction)).map((at) => part[at]);
  });
  // Kernels with the same code are one function.
  const exported = new Set(module.exports.values());
  const order = parts.flat().filter((index) => exported.has(index));
  const kernels: Layout["kernels"] = new Map();
  for (const [name, index] of module.exports) {
    kernels.set(name, { part: parts.findIndex((part) => part.includes(index)), number: order.indexOf(index) });
  }
  return { parts, kernels };
}
