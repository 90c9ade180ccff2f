// A compiler transform for the functions and methods whose doc comment ends in `@inline`, `@noinline` or
// `@notForMeshes`. The last is a `@noinline` that is exported too, so that the linker can find it (module-parts.ts).
// A decorator on a function is not valid TypeScript, so linters could not read the kernels otherwise.
import { type ClassDeclaration, type FunctionDeclaration, Node, NodeKind, type Parser } from "assemblyscript";
import binaryen from "assemblyscript/binaryen";
import { NOT_FOR_MESHES } from "./kernel-modules.js";

const ENDS_IN_TAG = /@(inline|noinline|notForMeshes)\s*\*\/\s*$/;
/** Enough text before a declaration to hold the tag, the comment's end and the indentation. */
const LOOK_BACK = 40;

export class InliningTags {
  /** The optimiser's names of the functions that must stay calls. */
  readonly #calls: string[] = [];
  readonly #notForMeshes = new Set<string>();
  readonly #coldFiles: string[];

  /** In `coldFiles`, which no hot path of the module uses, `@inline` stands for `@noinline`. */
  constructor(coldFiles: string[]) {
    this.#coldFiles = coldFiles;
  }

  #read(node: Node, text: string, prefix: string): void {
    const { kind, range } = node;
    if (kind === NodeKind.ClassDeclaration) {
      const { members, name } = node as ClassDeclaration;
      for (const member of members) this.#read(member, text, `${prefix}${name.text}#`);
    } else if (kind === NodeKind.FunctionDeclaration || kind === NodeKind.MethodDeclaration) {
      const tag = ENDS_IN_TAG.exec(text.slice(Math.max(0, range.start - LOOK_BACK), range.start))?.[1];
      const declaration = node as FunctionDeclaration;
      if (!tag) return;
      if (tag === "notForMeshes") this.#notForMeshes.add(prefix + declaration.name.text);
      if (tag !== "inline" || this.#coldFiles.includes(range.source.normalizedPath)) {
        this.#calls.push(prefix + declaration.name.text);
        return;
      }
      declaration.decorators ??= [];
      declaration.decorators.push(Node.createDecorator(Node.createIdentifierExpression(tag, range), null, range));
    }
  }

  afterParse(parser: Parser): void {
    for (const { isLibrary, statements, text, internalPath } of parser.sources) {
      if (!isLibrary) for (const statement of statements) this.#read(statement, text, `${internalPath}/`);
    }
  }

  afterCompile(module: binaryen.Module): void {
    for (let i = 0; i < module.getNumFunctions(); i++) {
      const { name } = binaryen.getFunctionInfo(module.getFunctionByIndex(i));
      // An instance of a generic function has its types after its name.
      if (!this.#notForMeshes.has(name.replace(/<.*>/, ""))) continue;
      module.addFunctionExport(name, NOT_FOR_MESHES + name);
      this.#calls.push(name);
    }
    for (const name of new Set(this.#calls)) {
      binaryen.setPassArgument("no-inline", name);
      module.runPasses(["no-inline"]);
    }
  }
}
