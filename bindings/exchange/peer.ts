// Loads and starts an optional peer dependency, each of which is a WebAssembly module with a script around it.
import { CaromError, invalid } from "../runtime/error.js";

/** Node looks for a peer beside carom, so it must be installed in the way that carom is. */
export async function importPeer<T>(name: string, format: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const { code = "", message } = cause as Error & { code?: string };
    const state = /MODULE_NOT_FOUND/.test(code)
      ? "is not installed"
      : `could not be loaded (${message.split("\n")[0]})`;
    const advice = `install it beside carom with "npm install ${name}", and add --global if carom is global`;
    throw new CaromError("UNSUPPORTED", `reading ${format} needs the package ${name}, which ${state}: ${advice}`, {
      cause,
    });
  }
}

export function checkWasm(wasm: unknown): string | undefined {
  if (wasm === undefined || typeof wasm === "string") return wasm;
  const href = (wasm as URL | null)?.href;
  if (typeof href !== "string") throw invalid("wasm", "a string or a URL", wasm);
  return href;
}

/** For the rejection of a peer's start. `file` is its module, as a bundler is asked for it. */
export function notStarted(file: string, wasm: string | undefined): (cause: unknown) => never {
  return (cause) => {
    const reason = String((cause as Error)?.message ?? cause).replace(/^(?:Aborted\()+(.*?)\)+\. Build with.*/s, "$1");
    const problem = `${file} could not be loaded${wasm === undefined ? "" : ` from ${wasm}`} (${reason})`;
    throw new CaromError("INVALID_INPUT", `${problem}: set the option wasm to its URL`, { cause });
  };
}
