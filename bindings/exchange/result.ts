// Collects the parts of a model and what went wrong with them, within the limits of every reader.
import { MAX_PARTS, MAX_TRIANGLES, type Model, type Part } from "../io/model.js";
import { tooLarge } from "../runtime/error.js";
import type { ExchangeFile } from "./file.js";

/** One fault in an exporter can spoil thousands of parts. */
const MAX_NAMED_PARTS = 50;

export class ModelBuilder {
  private readonly parts: Part[] = [];
  private readonly faults: string[] = [];
  private triangleCount = 0;

  constructor(private readonly file: ExchangeFile) {}

  add(part: Part): void {
    this.triangleCount += part.indices.length / 3;
    if (this.parts.push(part) > MAX_PARTS) throw tooLarge("the model", MAX_PARTS + 1, MAX_PARTS, "parts or more");
    if (this.triangleCount > MAX_TRIANGLES)
      throw tooLarge("the model", this.triangleCount, MAX_TRIANGLES, "triangles or more");
  }

  /** A warning about one part. */
  warn(sentence: string): void {
    this.faults.push(sentence);
  }

  finish(): Model {
    const { parts, faults } = this;
    const warnings = [...this.file.warnings, ...faults.slice(0, MAX_NAMED_PARTS)];
    if (faults.length > MAX_NAMED_PARTS)
      warnings.push(`In all, ${faults.length} parts are left out or may be incomplete.`);
    if (parts.length === 0) warnings.push("The file has no triangles.");
    return { parts, warnings };
  }
}
