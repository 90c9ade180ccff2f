import { CaromError } from "./error.js";

const INITIAL_PAGES = 64;
/** 4 GiB. Some phones refuse to set that many addresses aside, and get less. */
const MAXIMUM_PAGES = [65536, 16384, 4096];

export function createMemory(shared: boolean): WebAssembly.Memory {
  let cause: unknown;
  for (const maximum of MAXIMUM_PAGES) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (error) {
      cause = error;
    }
  }
  throw new CaromError("TOO_LARGE", `there is no room for a WebAssembly memory (${cause})`, { cause });
}
