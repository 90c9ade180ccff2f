// What holds each element of an IFC file: its assemblies, and its storey. And whether openings cut it.
import { type ExchangeFile, idOf, idsOf, textOf } from "../exchange/file.js";

// The places of attributes, which are the same in all schemas.
const NAME = 2;
const LONG_NAME = 7;

export class Structure {
  private readonly wholes = new Map<number, number>();
  private readonly containers = new Map<number, number>();
  private readonly holders = new Map<number, { name: string; type: string }>();
  private readonly voided: Set<number>;
  /** What is made of other elements, and so needs no body of its own. */
  readonly assemblies = new Set<number>();

  /** `elements` are all that are not spatial, with or without a body. */
  constructor(
    private readonly file: ExchangeFile,
    private readonly elements: Set<number>,
  ) {
    for (const [, , , , whole, parts] of [...file.all("IFCRELNESTS"), ...file.all("IFCRELAGGREGATES")]) {
      const holders = elements.has(idOf(whole)) ? this.wholes : this.containers;
      for (const part of idsOf(parts)) holders.set(part, idOf(whole));
      this.assemblies.add(idOf(whole));
    }
    this.voided = new Set(file.all("IFCRELVOIDSELEMENT").map(([, , , , element]) => idOf(element)));
    for (const [, , , , contents, container] of file.all("IFCRELCONTAINEDINSPATIALSTRUCTURE")) {
      for (const element of idsOf(contents)) this.containers.set(element, idOf(container));
    }
  }

  private holder(id: number): { name: string; type: string } {
    let holder = this.holders.get(id);
    if (!holder) {
      const { type, values } = this.file.get(id);
      holder = { type, name: textOf(values[NAME]) || (this.elements.has(id) ? "" : textOf(values[LONG_NAME])) };
      this.holders.set(id, holder);
    }
    return holder;
  }

  /** `id` and what holds it, innermost first. A cycle ends where it closes. */
  private chain(id: number, holders: Map<number, number>): number[] {
    const chain = new Set<number>();
    for (let at: number | undefined = id; at && !chain.has(at); at = holders.get(at)) chain.add(at);
    return [...chain];
  }

  /** An opening in a whole, such as a wall of layers, cuts its parts. */
  hasOpenings(element: number): boolean {
    return this.chain(element, this.wholes).some((id) => this.voided.has(id));
  }

  /** The storey, then the assemblies. In place of a storey there is the innermost spatial element, or else "". */
  pathOf(element: number): string[] {
    const chain = this.chain(element, this.wholes);
    const places = this.chain(chain.map((id) => this.containers.get(id)).find(Boolean) ?? 0, this.containers);
    const storey = places.find((id) => this.holder(id).type === "IFCBUILDINGSTOREY") ?? places[0] ?? 0;
    return [storey, ...chain.slice(1).reverse()].map((id) => this.holder(id).name);
  }
}
