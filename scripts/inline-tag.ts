// A compiler transform that gives `@inline` to each function and method whose doc comment ends in that tag.
// A decorator on a function is not valid TypeScript, so linters could not read the kernels otherwise.
import { type ClassDeclaration, type FunctionDeclaration, Node, NodeKind, type Parser } from "assemblyscript";

const ENDS_IN_TAG = /@inline\s*\*\/\s*$/;
/** Enough text before a declaration to hold the tag, the comment's end and the indentation. */
const LOOK_BACK = 40;

function tag(node: Node, text: string): void {
  const { kind, range } = node;
  if (kind === NodeKind.ClassDeclaration) {
    for (const member of (node as ClassDeclaration).members) tag(member, text);
  } else if (kind === NodeKind.FunctionDeclaration || kind === NodeKind.MethodDeclaration) {
    if (!ENDS_IN_TAG.test(text.slice(Math.max(0, range.start - LOOK_BACK), range.start))) return;
    const declaration = node as FunctionDeclaration;
    declaration.decorators ??= [];
    declaration.decorators.push(Node.createDecorator(Node.createIdentifierExpression("inline", range), null, range));
  }
}

export const inlineTag = {
  afterParse(parser: Parser): void {
    for (const source of parser.sources) {
      if (!source.isLibrary) for (const statement of source.statements) tag(statement, source.text);
    }
  },
};
