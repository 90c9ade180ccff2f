// `#embedded`: the WebAssembly module as text. scripts/link-kernels.ts writes it for each of the two modules.

/** The first part, and those that the bundler has kept, in the form that wasm-text.ts decodes. */
export const PARTS: string[][];
/** The binary of assembly/unpack/. */
export const UNPACKER: number[];
/** How many parts a program starts on, and how many kernels those have. */
export const FIRST_PARTS: number;
export const FIRST_KERNELS: number;
/** The name of the custom section that marks this version's module. */
export const VERSION_SECTION: string;
export const MEMORY_FLAGS_OFFSET: number;
