// The fuzzer writes each call as JavaScript and runs that text, so what it prints for a fault is what it did.

/** An argument that is already source text, such as a variable's name. */
export class Code {
  constructor(text, facts) {
    Object.assign(this, facts, { text });
  }
}

export function sourceOf(value) {
  if (value instanceof Code) return value.text;
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(", ")}]`;
  if (ArrayBuffer.isView(value)) return `new ${value.constructor.name}(${sourceOf([...value])})`;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{ ${fields.map(([key, field]) => `${key}: ${sourceOf(field)}`).join(", ")} }`;
}

/** What `text` means as a method's receiver or as an argument, with its arguments written out. */
export const applied = (callee, ...args) => `${callee}(${args.map(sourceOf).join(", ")})`;
