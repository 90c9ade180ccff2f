import type { Library } from "./library.js";

/** Where a library's adapter is, and what a web page would import to use the library. */
interface Source {
  adapter: string;
  pageImport: string;
}

/** By name, carom first. Adapters load on demand, since the peers take seconds to start. */
export const SOURCES: Record<string, Source> = {
  carom: { adapter: "./carom.ts", pageImport: 'export * from "carom"' },
  "pure JS": { adapter: "./pure-js.ts", pageImport: 'export * from "../pure-js/index.js"' },
  "three-mesh-bvh": { adapter: "./three-mesh-bvh.ts", pageImport: 'export { MeshBVH } from "three-mesh-bvh"' },
  Rapier: { adapter: "./rapier.ts", pageImport: 'export * from "@dimforge/rapier3d-simd-compat"' },
  Jolt: { adapter: "./jolt.ts", pageImport: 'export { default } from "jolt-physics/wasm-compat-multithread"' },
};

export const adapterUrl = (name: string): URL => new URL(SOURCES[name].adapter, import.meta.url);

export async function loadLibrary(name: string): Promise<Library> {
  const adapter: { library: Library } = await import(adapterUrl(name).href);
  return adapter.library;
}
