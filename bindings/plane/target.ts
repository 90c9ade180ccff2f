// What a query is asked of.
import { checkOptions } from "../runtime/check.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Numbers } from "../runtime/types.js";
import { type Body, writeBody } from "./shape.js";

/** Which bodies of a World take part in a query. Other targets take no notice of it. */
export interface Filter {
  mask?: number;
  exclude?: Numbers;
}

export type Target = Body;

/** @internal */
export function writeTarget(scratch: Scratch, name: string, target: unknown, options: Filter | undefined): number {
  checkOptions(options);
  return writeBody(scratch, name, target);
}
