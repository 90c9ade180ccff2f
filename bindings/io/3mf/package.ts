// A 3MF's container: a zip whose entries refer to each other by name, under the Open Packaging Conventions (OPC).
import { describe, tooLarge } from "../../runtime/error.js";
import { badFile, MAX_PARTS, notAModel, readElsewhere } from "../model.js";
import type { ZipEntry } from "../zip.js";
import { SECURE_CONTENT, unsupported } from "./extensions.js";
import { readXml } from "./xml.js";

const RELATIONSHIPS = "_rels/.rels";
const START_RELATIONSHIP = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel";
/** A slicer writes two objects, a component, an item and two records of settings for each part. */
const MAX_RECORDS = 6 * MAX_PARTS;

/** OPC ignores case and wants percent-escapes, which slicers leave out. Some writers use backslashes. */
function keyOf(name: string): string {
  const key = name.replaceAll("\\", "/").replace(/^\.?\//, "");
  try {
    return decodeURIComponent(key).toLowerCase();
  } catch {
    return key.toLowerCase();
  }
}

export class Package {
  readonly warnings = new Set<string>();
  private readonly byKey: Map<string, ZipEntry>;
  private records = 0;

  constructor(private readonly entries: ZipEntry[]) {
    this.byKey = new Map(entries.map((entry) => [keyOf(entry.filename), entry]));
  }

  find(name: string): ZipEntry | undefined {
    return this.byKey.get(keyOf(name));
  }

  /** Counts an element that is kept as an object, which takes far more memory than its XML. */
  countRecord(): void {
    if (++this.records > MAX_RECORDS)
      throw tooLarge("the 3MF", this.records, MAX_RECORDS, "objects, components and items or more");
  }

  /** The entry that has the build. */
  async startEntry(): Promise<ZipEntry> {
    const relationships = this.find(RELATIONSHIPS);
    let start: ZipEntry | undefined;
    if (relationships) {
      await readXml(relationships, () => (element) => {
        const type = element.text("Type");
        if (/3dmanufacturing\/.*\/keystore$/.test(type)) throw unsupported(SECURE_CONTENT);
        if (type !== START_RELATIONSHIP) return;
        const target = element.text("Target");
        const entry = this.find(target);
        if (!entry) throw element.error(`the model ${describe(target)} is not in the file`);
        if (start && start !== entry) throw element.error("it names a second model to start from");
        start = entry;
      });
    }
    if (start) return start;
    const has = (ending: RegExp): boolean => this.entries.some(({ filename }) => ending.test(filename));
    if (has(/\.model$/i)) throw badFile("3MF", RELATIONSHIPS, relationships ? "it names no model" : "it is missing");
    if (has(/\.ifc$/i)) throw readElsewhere("IFC", "a ZIP archive with IFC in it");
    if (has(/\.ste?p$/i)) throw readElsewhere("STEP", "a ZIP archive with STEP in it");
    throw notAModel("a ZIP archive that is no 3MF");
  }
}
