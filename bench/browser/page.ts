// Runs in the browser.
import { runRows } from "../harness/run.js";
import type { Library } from "../libraries/library.js";
import { portableRows } from "../rows/portable.js";
import type { Model } from "../workloads/meshes.js";

/** What the page is to run. The server has each model's arrays at /main/positions and the like. */
export interface Order {
  rows: string[];
  main: string;
  large?: string;
  isDouble: boolean;
}

/** Returns the names of the rows whose answers disagree. */
export async function runOrder({ rows, main, large, isDouble }: Order, libraries: Library[]): Promise<string[]> {
  const bytesAt = async (path: string): Promise<ArrayBuffer> => (await fetch(path)).arrayBuffer();
  async function fetchModel(role: string, name: string): Promise<Model> {
    const mesh = {
      positions: new (isDouble ? Float64Array : Float32Array)(await bytesAt(`/${role}/positions`)),
      indices: new Uint32Array(await bytesAt(`/${role}/indices`)),
    };
    return { name, load: () => mesh };
  }
  const models = { main: await fetchModel("main", main), large: large ? await fetchModel("large", large) : undefined };
  return runRows(
    portableRows(models).filter(({ name }) => rows.includes(name)),
    libraries,
  );
}
