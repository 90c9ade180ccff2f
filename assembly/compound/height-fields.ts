// The height fields in a composite. What lies under one is inside it but not within its AABB, so the dynamic tree cannot
// find it, and a composite lists them instead.

import { isHeightField } from "../bvh/sources/height-field";
import { Vec3 } from "../math/vector";
import { COMPOSITE_BYTES } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { isUnderField } from "../mesh/field-side";
import { Composite } from "../scene/composite";
import { World } from "../scene/world";
import { Body, takeBody } from "../shape/shape";
import { takeAabbQuery, takeBodyCursor } from "./body-cursor";
import { isExcludedByEntry } from "./entry-view";

/** It takes the unused end of the composite's record, which starts out as zeros. */
@unmanaged
class FieldList {
  /** A range of a compound's parts that has all its fields, or a range of `slots`. */
  first: u32;
  end: u32;
  /** In a query's view of a world: the slots of the bodies that have a field. */
  slots: U32Array;
}

function fieldsOf(composite: Composite): FieldList {
  assert(offsetof<World>() + offsetof<FieldList>() <= usize(COMPOSITE_BYTES));
  return changetype<FieldList>(changetype<usize>(composite) + COMPOSITE_BYTES - offsetof<FieldList>());
}

export function listCompoundFields(compound: Composite): void {
  const fields = fieldsOf(compound);
  for (let index: u32 = 0; index < compound.count; index++) {
    if (!isHeightField(compound.body(index).shape)) continue;
    if (fields.end === 0) fields.first = index;
    fields.end = index + 1;
  }
}

/** For a world that has been written as a query's target. */
export function listWorldFields(target: Body, slots: U32Array, count: u32): void {
  const fields = fieldsOf(changetype<Composite>(target.shape));
  fields.slots = slots;
  fields.end = count;
}

/** Whether a point is under a body that is a field, or under one in it that passes the filter. */
export function isUnderAnyField(body: Body, point: Vec3): bool {
  const mark = scratchMark();
  let isUnder = isHeightField(body.shape) && isUnderField(body, point);
  const composite = changetype<Composite>(body.shape);
  const fields = fieldsOf(composite);
  if (body.shape.isComposite && fields.end > 0) {
    const posed = takeBody();
    const cursor = takeBodyCursor(body, takeAabbQuery()).startAround(point, 0);
    for (let i = fields.first; i < fields.end && !isUnder; i++) {
      const index = composite.isWorld ? fields.slots.at(i) : i;
      const child = composite.body(index);
      // Most fields are ruled out by a ray along their up, which misses the AABB of their leaf node.
      cursor.query.velocity.copy(posed.compose(body, child).pose.column(1));
      if (!child.shape.isComposite && Number.isNaN(cursor.keyOf(2 * index))) continue;
      if (child.shape.isConvex || !composite.passesFilter(child) || isExcludedByEntry(composite, child)) continue;
      isUnder = isUnderAnyField(posed, point);
    }
  }
  rewind(mark);
  return isUnder;
}
