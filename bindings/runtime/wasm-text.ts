// Turns the text that is embedded in the bundle into the WebAssembly binary, by the unpacker of assembly/unpack/.
import { TEXT_ADDRESS } from "../../assembly/unpack/format.js";
import { createMemory } from "./memory.js";

/** `parts` are the first few of a module's, each with its piece of every stream. */
export function decode(unpacker: WebAssembly.Module, parts: string[][]): Uint8Array<ArrayBuffer> {
  const memory = createMemory(false);
  const bytes = new Uint8Array(memory.buffer);
  const lines = parts[0].map((_, stream) => parts.map((texts) => texts[stream]).join(""));
  bytes.set(new TextEncoder().encode(lines.join("\n")), TEXT_ADDRESS);
  const { unpack } = new WebAssembly.Instance(unpacker, { env: { memory } }).exports;
  return bytes.slice(TEXT_ADDRESS, (unpack as () => number)());
}
