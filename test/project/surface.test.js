// What is released is kept for good. A line that leaves surface.txt, or changes in it, breaks somebody's program.
// After a deliberate addition, write the file anew with `npx vitest run surface --update`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { ROOT } from "../support/node-process.js";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const entries = Object.entries(manifest.exports).map(([path, { types }]) => ({
  name: join(manifest.name, path),
  types: types && join(ROOT, types),
}));
const typed = entries.filter(({ types }) => types);
const program = ts.createProgram(
  typed.map(({ types }) => types),
  { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const exportsOf = ({ types }) => {
  const module = checker.getSymbolAtLocation(program.getSourceFile(types));
  return module ? checker.getExportsOfModule(module) : [];
};

/** The declarations of the entry's exports, and of all of the package's own types that they mention. */
function declarationsOf(entry) {
  const exported = exportsOf(entry).map(resolved);
  const symbols = new Set(exported);
  const lines = [];
  const isOwn = (symbol) =>
    symbol.declarations?.some(
      (node) => ts.isSourceFile(node.parent) && node.getSourceFile().fileName.startsWith(join(ROOT, "dist")),
    );
  const isExportedElsewhere = (symbol) => exportsOf(typed[0]).map(resolved).includes(symbol);
  function visit(node) {
    const found = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (found && isOwn(resolved(found)) && !isExportedElsewhere(resolved(found))) symbols.add(resolved(found));
    ts.forEachChild(node, visit);
  }
  for (const symbol of symbols) {
    const texts = symbol.declarations.map((node) => {
      visit(node);
      return printer
        .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
        .replace(/^(export )?(declare )?/, "");
    });
    lines.push([symbol.name, texts.map((text) => (exported.includes(symbol) ? `export ${text}` : text)).join("\n")]);
  }
  return lines.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, text]) => text);
}

test("the entry points and their declarations are as recorded", async () => {
  const sections = entries.map((entry) =>
    [`## ${entry.name}`, ...(entry.types ? declarationsOf(entry) : [])].join("\n"),
  );
  await expect(`${sections.join("\n\n")}\n`).toMatchFileSnapshot("surface.txt");
});

test.each(typed.filter(({ name }) => name !== "carom/worker"))(
  "$name exports at run time just what it declares",
  async (entry) => {
    const values = exportsOf(entry).filter((symbol) => resolved(symbol).flags & ts.SymbolFlags.Value);
    const file = manifest.exports[entry.name.replace(manifest.name, ".")].default;
    expect(Object.keys(await import(join(ROOT, file))).sort()).toEqual(values.map(({ name }) => name).sort());
  },
);

test.each([typed[0], typed.find(({ name }) => name === "carom/2d")])(
  "the classes of $name have no undeclared methods",
  async (entry) => {
    const values = await import(join(ROOT, manifest.exports[entry.name.replace(manifest.name, ".")].default));
    const namesOf = (object) =>
      object === Object.prototype || object === Function.prototype
        ? []
        : [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
    const classes = exportsOf(entry).filter(
      ({ name }) => /^[A-Z]/.test(name) && name in values && name !== "CaromError",
    );
    const leaks = classes.flatMap((symbol) => {
      const types = [checker.getTypeOfSymbol(resolved(symbol)), checker.getDeclaredTypeOfSymbol(resolved(symbol))];
      const declared = [
        "constructor",
        "length",
        "name",
        "prototype",
        ...types.flatMap((type) => type.getProperties().map(({ name }) => name)),
      ];
      const found = [...namesOf(values[symbol.name]), ...namesOf(values[symbol.name].prototype)];
      return found.filter((name) => !declared.includes(name)).map((name) => `${symbol.name}.${name}`);
    });
    expect(classes.length).toBeGreaterThan(10);
    expect(leaks).toEqual([]);
  },
);
