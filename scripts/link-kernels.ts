// Joins the compiled kernels to the bindings, so that a user's bundler drops the kernels that a program does not reach.
// 1. Find where the bindings name kernels (kernel-references.ts).
// 2. Bundle each of the module's `programs`, and see which of those names are left. That gives its parts (module-parts.ts).
// 3. Write `#embedded`, in which part n is a constant, PART_n. Its initialiser adds its text to PARTS, and is marked as
//    pure, so a bundler keeps it exactly if it is used. It uses the part before.
// 4. Replace each name by the kernel's number, written as a sum with its part's constant.
// So code that names a kernel keeps that kernel's part, whatever the bundler and the program.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { decode } from "../bindings/runtime/wasm-text.js";
import { encode } from "./encode-wasm.js";
import { compiledFile, KERNEL_MODULES, type KernelModule, sourcesOf, UNPACKER_FILE } from "./kernel-modules.js";
import { findReferences, pathOf, type References, rewrite } from "./kernel-references.js";
import { type Layout, layOut } from "./module-parts.js";
import { nameBytes, readModule, SECTION, section, type WasmModule, withNumberedExports } from "./wasm-binary.js";

export const WORKER_ENTRY = "bindings/parallel/worker.ts";

/** How many parts a program starts on. It is at least two, since the first calls into the second if that is there. */
const FIRST_PARTS = 2;

export interface Linked {
  /** The source of `#embedded`. */
  embedded: string;
  /** The source of a file of the bindings, with numbers for the kernels' names. */
  sourceOf(path: string): string;
}

export const bindings3d = ({ embedded, sourceOf }: Linked): Plugin => ({
  name: "bindings-3d",
  setup(host) {
    const namespace = "3d";
    host.onResolve({ filter: /^#embedded$/ }, ({ path }) => ({ path, namespace, sideEffects: false }));
    host.onLoad({ filter: /./, namespace }, () => ({ contents: embedded }));
    host.onLoad({ filter: /\.ts$/, namespace: "file" }, ({ path }) => ({
      contents: sourceOf(pathOf(path)),
      loader: "ts",
    }));
  },
});

/** Step 2. */
async function kernelsReachedBy(entry: BuildOptions, references: References): Promise<string[]> {
  const embedded = "export let PARTS, FIRST_PARTS, FIRST_KERNELS, UNPACKER, VERSION_SECTION, MEMORY_FLAGS_OFFSET;";
  const sourceOf = (path: string): string => rewrite(references, path, ({ name }) => `KERNEL$${name}`);
  const { outputFiles } = await build({
    ...entry,
    bundle: true,
    format: "esm",
    packages: "external",
    write: false,
    plugins: [bindings3d({ embedded, sourceOf })],
  });
  return outputFiles[0].text.match(/(?<=KERNEL\$)\w+/g) ?? [];
}

/** The memory import's flags byte: 1 says that it has a maximum, and 3 that it is shared too. */
function memoryFlagsOffset(binary: Uint8Array): number {
  const entry = Buffer.from("\x03env\x06memory\x02\x01", "latin1");
  const offset = Buffer.from(binary).indexOf(entry);
  if (offset < 0) throw new Error("the kernels import no memory");
  return offset + entry.length - 1;
}

/** Step 3. The texts of one stream stand together, where gzip can make the most of them. */
function embeddedSource(parts: string[][], { kernels }: Layout, version: string, flagsOffset: number): string {
  const firstNumbers = [...kernels.values()].filter(({ part }) => part < FIRST_PARTS).map(({ number }) => number);
  const textsOf = (part: number): string => `[${parts[0].map((_, stream) => `TEXT_${part}_${stream}`)}]`;
  const addPart = (part: number): string =>
    `export const PART_${part} = /* @__PURE__ */ addPart(${part > 1 ? `PART_${part - 1}` : 0}, ${textsOf(part)});`;
  return [
    `export const UNPACKER = [${[...readFileSync(UNPACKER_FILE)]}];`,
    `export const FIRST_PARTS = ${FIRST_PARTS};`,
    `export const FIRST_KERNELS = ${Math.max(...firstNumbers) + 1};`,
    `export const VERSION_SECTION = "${version}";`,
    `export const MEMORY_FLAGS_OFFSET = ${flagsOffset};`,
    ...parts[0].flatMap((_, stream) =>
      parts.map((texts, part) => `const TEXT_${part}_${stream} = "${texts[stream]}";`),
    ),
    `export const PARTS = [${textsOf(0)}];`,
    // Its result depends on its effect, so that no minifier can keep the one and drop the other. PART_n comes to n.
    "function addPart(previous, texts) { PARTS[previous + 1] = texts; return PARTS.length - 1; }",
    ...parts.map((_, part) => (part > 0 ? addPart(part) : "")),
  ].join("\n");
}

/** Step 4. */
function linkedSource(references: References, { kernels }: Layout, path: string): string {
  const imports = new Set<string>();
  const source = rewrite(references, path, ({ name, object }) => {
    const kernel = kernels.get(name);
    if (!kernel) throw new Error(`${path} names ${name}, which only the other module has`);
    const { part, number } = kernel;
    if (part === 0) return object ? `${object}[${number}]` : `${number}`;
    imports.add(`import { PART_${part} } from "#embedded";`);
    const sum = `(PART_${part} + ${number - part})`;
    if (!object) return sum;
    if (part < FIRST_PARTS) return `${object}[${sum}]`;
    const runtime = posix.relative(posix.dirname(path), "bindings/runtime/module.js");
    imports.add(`import { linkWholeTable, wholeTable } from "./${runtime}";`);
    // The same text at every call costs gzip next to nothing.
    return `(wholeTable ?? linkWholeTable())[${sum}]`;
  });
  return [source, ...imports].join("\n");
}

/** For tests: the kernels' numbers, and the module with assertions, which has them as well as the names. */
function writeTestFiles(module: KernelModule, { kernels }: Layout, version: string): void {
  const numbers = new Map([...kernels].map(([name, { number }]) => [name, number]));
  writeFileSync(`build/${module.name}.json`, JSON.stringify(Object.fromEntries(numbers)));
  const output = `build/debug-${module.file}`;
  rmSync(output, { force: true });
  if (!existsSync(compiledFile(module, "debug"))) return;
  const binary = withNumberedExports(readFileSync(compiledFile(module, "debug")), numbers);
  writeFileSync(output, Buffer.concat([binary, Uint8Array.from(section(SECTION.custom, nameBytes(version)))]));
}

async function link(module: KernelModule, compiled: WasmModule, references: References): Promise<Linked> {
  const entries = module.programs.map((program) => {
    const lines = Object.entries(program).map(
      ([file, names]) => `export ${names === "*" ? names : `{ ${names} }`} from "./bindings/${file}";`,
    );
    return { stdin: { contents: lines.join("\n"), resolveDir: process.cwd() } };
  });
  const reached = await Promise.all(entries.map((entry) => kernelsReachedBy(entry, references)));
  // A worker is bundled on its own and is sent the program's module, so what it calls goes into the first part.
  reached[0]?.push(...(await kernelsReachedBy({ entryPoints: [WORKER_ENTRY] }, references)));
  const layout = layOut(compiled, reached);
  // The numbers depend on the bindings too.
  const hash = createHash("sha256").update(JSON.stringify([...layout.kernels]));
  for (const path of sourcesOf(module)) hash.update(readFileSync(path));
  const version = `carom ${hash.digest("hex").slice(0, 16)}`;
  const parts = encode(compiled, layout, version);
  // The file is what the text decodes to, so the two cannot differ.
  const binary = decode(new WebAssembly.Module(readFileSync(UNPACKER_FILE)), parts);
  // This throws if the module has outgrown the unpacker's memory.
  new WebAssembly.Module(binary);
  writeFileSync(`build/${module.file}`, binary);
  writeTestFiles(module, layout, version);
  const embedded = embeddedSource(parts, layout, version, memoryFlagsOffset(binary));
  return { embedded, sourceOf: (path) => linkedSource(references, layout, path) };
}

/** Links each of KERNEL_MODULES, and writes its file to build/. */
export function linkKernels(): Promise<Linked[]> {
  const compiled = KERNEL_MODULES.map((module) => readModule(readFileSync(compiledFile(module, "shipped"))));
  const references = findReferences(new Set(compiled.flatMap(({ exports }) => [...exports.keys()])));
  return Promise.all(KERNEL_MODULES.map((module, i) => link(module, compiled[i], references)));
}
