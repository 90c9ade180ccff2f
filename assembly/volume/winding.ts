// The winding numbers of a point, kept up to date as it crosses faces, and whether they put it inside a solid by the rule
// "auto". A shell that is nested in another, such as a cavity, is counted apart and with a weight (mesh/shells.ts).
import { ElementSet } from "../bvh/element-set";
import { NO_ELEMENT } from "../bvh/link";
import { SOLID_BY_COUNT, SOLID_BY_PARITY } from "../memory/records";
import { solidityOf, weightOf } from "../mesh/solidity";
import { Shape } from "../shape/shape";

/** One of the SOLID codes. A box or a hull is like a clean mesh. */
export function solidKindOf(shape: Shape): i32 {
  return shape.isElementSet ? solidityOf(changetype<ElementSet>(shape)).kind : SOLID_BY_COUNT;
}

/** The weight of a triangle's shell, which is 0 unless that is nested in another. */
export function shellWeight(shape: Shape, id: u32): i32 {
  if (id === NO_ELEMENT) return 0;
  const solidity = solidityOf(changetype<ElementSet>(shape));
  return solidity.hasNestedShells ? weightOf(solidity, id) : 0;
}

@unmanaged
export class Winding {
  /** The winding number of the shells that are not nested, with the triangles that span their holes. */
  outer: i32;
  /** The weighted one of the nested shells. */
  carved: i32;

  /** `direction` is 1 for a step from a triangle's front to its back, and -1 for the reverse. */
  cross(direction: i32, weight: i32): void {
    if (weight === 0) this.outer += direction;
    else this.carved += direction * weight;
  }

  isInside(kind: i32): bool {
    if (kind === SOLID_BY_PARITY) return (this.outer & 1) !== 0;
    // A mesh with holes is a solid only if it faces outward.
    return (kind === SOLID_BY_COUNT ? abs(this.outer) : this.outer) > this.carved;
  }
}
