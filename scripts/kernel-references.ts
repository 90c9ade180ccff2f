// Finds where the bindings name a kernel, and has esbuild write something else there. The type checker decides what
// names one: a member of `Kernels`, or a string where one of several kernels' names is expected, as in a KernelCall.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import ts from "typescript";

export interface Reference {
  name: string;
  start: number;
  end: number;
  /** For a member, the source of the object that has it. */
  object?: string;
}

/** By the path of the file, from the project's root. */
export type References = Map<string, Reference[]>;

/** Both modules export it, and no other object has it. */
const ANY_KERNEL = "heapStart";

export const pathOf = (file: string): string => relative(".", file).replaceAll("\\", "/");

function findIn(file: ts.SourceFile, checker: ts.TypeChecker, names: ReadonlySet<string>): Reference[] {
  const references: Reference[] = [];
  const isKernels = (node: ts.Node): boolean =>
    checker.getTypeAtLocation(node).getNonNullableType().getProperty(ANY_KERNEL) !== undefined;
  const isKernelName = (type?: ts.Type): boolean => {
    const union = type?.getNonNullableType();
    return !!union?.isUnion() && union.types.every((member) => member.isStringLiteral() && names.has(member.value));
  };
  /** What a string is compared with, or is the key of. */
  const partnerOf = (node: ts.Node): ts.Node | undefined => {
    const { parent } = node;
    if (ts.isBinaryExpression(parent)) return parent.left === node ? parent.right : parent.left;
    if (ts.isElementAccessExpression(parent)) return parent.expression;
    return ts.isCaseClause(parent) ? parent.parent.parent.expression : undefined;
  };
  const refuse = (node: ts.Node): never => {
    const { line } = file.getLineAndCharacterOfPosition(node.getStart());
    const forms = "as `kernels.name`, or as a string that goes into a KernelCall";
    throw new Error(`${pathOf(file.fileName)}:${line + 1}: the build can follow a kernel only ${forms}`);
  };
  const visit = (node: ts.Node): void => {
    if (ts.isPropertyAccessExpression(node) && names.has(node.name.text) && isKernels(node.expression)) {
      // Its source is copied, so it must be a plain path.
      const object = node.expression.getText();
      if (!/^[\w.#]+$/.test(object) || ts.isOptionalChain(node)) refuse(node);
      references.push({ name: node.name.text, start: node.getStart(), end: node.end, object });
    } else if (ts.isStringLiteralLike(node) && names.has(node.text) && !ts.isLiteralTypeNode(node.parent)) {
      const partner = partnerOf(node);
      const isCompared = partner && (isKernels(partner) || isKernelName(checker.getTypeAtLocation(partner)));
      if (isKernelName(checker.getContextualType(node)))
        references.push({ name: node.text, start: node.getStart(), end: node.end });
      else if (isCompared) refuse(node);
    } else if (ts.isBindingElement(node) && names.has((node.propertyName ?? node.name).getText())) {
      if (isKernels(node.parent)) refuse(node);
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
  return references;
}

/** Without the types of other libraries and of the DOM, which would take several times as long to read. */
function readBindings(): ts.Program {
  const { config } = ts.readConfigFile("tsconfig.build.json", ts.sys.readFile);
  const lib = { lib: ["lib.es2022.d.ts"] };
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd(), lib);
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.fileExists = (path) => !pathOf(path).includes("node_modules/") && ts.sys.fileExists(path);
  return ts.createProgram(fileNames, options, host);
}

/** `names` are the kernels of both modules. One program serves both, since only the type `Kernels` matters. */
export function findReferences(names: ReadonlySet<string>): References {
  const program = readBindings();
  const checker = program.getTypeChecker();
  const files = program.getRootFileNames().map((name) => program.getSourceFile(name) as ts.SourceFile);
  return new Map(files.map((file) => [pathOf(file.fileName), findIn(file, checker, names)]));
}

/** The file's source, with `replacement` for each reference. */
export function rewrite(references: References, path: string, replacement: (reference: Reference) => string): string {
  let text = readFileSync(path, "utf8");
  for (const reference of [...(references.get(path) ?? [])].reverse()) {
    text = text.slice(0, reference.start) + replacement(reference) + text.slice(reference.end);
  }
  return text;
}
