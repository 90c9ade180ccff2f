// One of the five queries that take a surface patch by patch. With this, the tessellation is compiled only once.
import { take } from "../memory/scratch";
import { CrossingQuery } from "./crossing-query";
import { DeepestPoint } from "./deepest-point";
import { SharedWallQuery } from "./duplicate";
import { ExtentQuery } from "./extent";
import { InLineQuery } from "./in-line";
import { Patch } from "./patch";
import { SurfaceQuery } from "./surface-query";

interface PatchQuery {
  deepest: DeepestPoint;
}

/** Exactly one of the queries is set. */
@unmanaged
export class PatchVisitor {
  surface: SurfaceQuery | null;
  crossing: CrossingQuery | null;
  inLine: InLineQuery | null;
  sharedWall: SharedWallQuery | null;
  extent: ExtentQuery | null;
  deepest: DeepestPoint;

  /** Patches that are further than this from the other body are of no use. */
  get limit(): f64 {
    return this.crossing || this.extent ? 0 : this.deepest.limit;
  }

  get isDone(): bool {
    const surface = this.surface;
    return this.deepest.isDone || (surface ? surface.isDone : false);
  }

  /** The patch is within `chordError` of the surface. Returns false if a finer one is needed. */
  visit(patch: Patch, chordError: f64): bool {
    const surface = this.surface;
    const crossing = this.crossing;
    const inLine = this.inLine;
    const extent = this.extent;
    if (extent) return extent.visit(patch, chordError);
    if (inLine) return inLine.visit(patch);
    if (surface) return surface.visit(patch, chordError);
    if (crossing) return crossing.visit(patch, chordError);
    return changetype<SharedWallQuery>(this.sharedWall).visit(patch, chordError);
  }
}

export function takePatchVisitor<Query extends PatchQuery>(query: Query): PatchVisitor {
  const visitor = take<PatchVisitor>();
  visitor.surface = query instanceof SurfaceQuery ? query : null;
  visitor.crossing = query instanceof CrossingQuery ? query : null;
  visitor.inLine = query instanceof InLineQuery ? query : null;
  visitor.sharedWall = query instanceof SharedWallQuery ? query : null;
  visitor.extent = query instanceof ExtentQuery ? query : null;
  visitor.deepest = query.deepest;
  return visitor;
}
