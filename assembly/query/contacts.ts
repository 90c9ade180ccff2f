// The contacts of two bodies.
import { takeContactList } from "../convex/contact-list";
import { MAX_CONTACTS } from "../memory/layout";
import { rewind, scratchMark } from "../memory/scratch";
import { addLeafContacts } from "../pair/contacts";
import { takeStillPairs } from "../pair/leaf-pairs";
import { Body } from "../shape/shape";

/** Writes CONTACT slots to `records`, and returns how many. If it needs more room, it returns that as a negative number. */
export function findContacts(a: Body, b: Body, margin: f64, records: usize, capacity: u32): i32 {
  const start = scratchMark();
  const list = takeContactList(records, capacity);
  const pairs = takeStillPairs(a, b, margin, 0, false);
  for (const mark = scratchMark(); list.needed <= u32(MAX_CONTACTS) && pairs.next(); rewind(mark))
    addLeafContacts(pairs.a, pairs.b, margin, list);
  list.finish(0);
  rewind(start);
  return list.needed > capacity ? -i32(list.needed) : list.count;
}
