// The options and the status of time-of-impact queries, for 2D and 3D.
import { DEFAULT_TOLERANCE } from "../../assembly/memory/records.js";
import { STATUS_INITIAL, STATUS_UNDECIDED } from "../../assembly/memory/results.js";
import { checkFlag, checkOptionalSize, checkOptions } from "../runtime/check.js";

export interface ImpactOptions {
  /** Coming this close counts as contact. The default is 0. */
  separation?: number;
  /**
   * A distance. At the reported time the gap is at most `separation + tolerance`, or as near as rounding allows, unless
   * the result is undecided. The default is 1e-9 of the longest edge for bare coordinates, and 1e-9 of the smaller
   * shape for shapes. In 3D, rounding allows 2^-43 of the largest distance between the two features during the step.
   */
  tolerance?: number;
}

export interface Slide {
  /**
   * Lets things slide along each other, or move apart. A triangle or convex piece that starts at the gap g counts as
   * hit only if it would be passed through, or if the gap would fall below both g and `separation - tolerance` by more
   * than rounding error. The time is then that of the first contact with that piece.
   *
   * Something that already rests nearer than that to a surface may come as near to an edge or a corner, so the
   * surface's inner edges do not stop it. In 3D, a sunk convex shape that does not turn also slides along the surface's
   * outer edge, and two meshes have one gap g, their least.
   */
  slide?: boolean;
}

/** @internal */
export function readImpactOptions(options: ImpactOptions | undefined): Required<ImpactOptions> {
  const { separation, tolerance } = checkOptions(options, "separation tolerance");
  return {
    separation: checkOptionalSize("separation", separation, 0),
    tolerance: checkOptionalSize("tolerance", tolerance, DEFAULT_TOLERANCE),
  };
}

/** @internal */
export function readSlide(options: Slide | undefined): boolean {
  return checkFlag("slide", checkOptions(options, "slide").slide, false);
}

/** @internal */
export function statusName(status: number): "hit" | "initial" | "undecided" {
  return status === STATUS_UNDECIDED ? "undecided" : status === STATUS_INITIAL ? "initial" : "hit";
}
