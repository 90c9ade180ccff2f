// The impact of a convex body that starts out crossing a height field, with its centre under it. The triangles would let
// it out only downward. Instead, the way up (push-out.ts) is its normal, and a sliding body goes on from there.

import { isHeightField } from "../bvh/sources/height-field";
import { Vec3, vector } from "../math/vector";
import { KIND_HALF_SPACE } from "../memory/records";
import { take } from "../memory/scratch";
import { hasCentreUnder } from "../mesh/field-side";
import { Impact } from "../shape/report";
import { BodyPairs } from "./body-pairs";
import { childImpact, ImpactQuery } from "./impact";
import { takeMovedBody, takeOverlaps } from "./overlaps";
import { crossesField, findMoveUp } from "./push-out";

/** As `childImpact`, which it is for any other pair. */
export function upperSideImpact(pairs: BodyPairs, query: ImpactQuery, out: Impact): i32 {
  const isFieldB = isHeightField(pairs.b.shape);
  const cursor = isFieldB ? pairs.cursorA : pairs.cursorB;
  const body = cursor.body;
  const field = isFieldB ? pairs.b : pairs.a;
  if (isHeightField(field.shape) && body.shape.kind < KIND_HALF_SPACE) {
    const zero = vector(0, 0, 0);
    if (hasCentreUnder(body, field, zero) && crossesField(body, field)) {
      const overlaps = takeOverlaps(body, field, 0, false);
      const lift = take<Vec3>();
      if (overlaps.find(zero, 0) && findMoveUp(overlaps, body, field, 1, field.pose.column(1), true, lift)) {
        if (query.slides) cursor.body = takeMovedBody(body, lift);
        const status = childImpact(pairs, query, out);
        cursor.body = body;
        // Adding to 0 turns -0 into 0.
        if (!query.slides) out.normal.copy(zero.addScaled(lift.toUnit(), isFieldB ? 1 : -1));
        return status;
      }
    }
  }
  return childImpact(pairs, query, out);
}
