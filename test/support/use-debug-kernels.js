// A compiled module gets the memory that it asks for, so this runs the suite on plain memory, with assertions on.
import { readFileSync } from "node:fs";
import { init } from "carom";

await init({ module: new WebAssembly.Module(readFileSync(new URL("../../build/debug.wasm", import.meta.url))) });
