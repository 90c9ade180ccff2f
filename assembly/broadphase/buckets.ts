// Finds pairs bucket by bucket, for the grid and for the sweep. The work is capped at a multiple of the number of
// boxes: those that cover too many cells, or crowd one, are misfits, and go into a tree instead.
import { entryAt } from "../memory/list";
import { take, takeBytes } from "../memory/scratch";
import { getSlot } from "../memory/slots";
import { NO_WORD, takeRoom, Words } from "../memory/words";
import { axesOf, boxAt, overlap, upperCorner } from "./box";
import { Cells, HASH_X, HASH_Y, HASH_Z, ownerOf } from "./cells";
import { boundsOf, boxIn, idOf, loadItem, makeLeaf, Node, plantRoot, Search, strideOf } from "./search";
import { fitNode, split } from "./split";
import { pairAcross, pairWithin } from "./walk";

/** Each box brings this many places in buckets. What it leaves is there for later boxes. */
const PLACES_PER_BOX: u32 = 4;
/** And so many for each box are there from the start. */
const SHARED_PLACES_PER_BOX: u32 = 2;
/** A bucket that takes more tests than this for each of its boxes is crowded. */
const TESTS_PER_PLACE: u32 = 48;

@unmanaged
class Table {
  /** A byte for each box: whether it is a misfit. */
  marks: usize;
  misfits: u32;
  /** Two words for each bucket: its size, and later its end; and the last box that it took. */
  buckets: Words;
  /** Two words for each place, in the order of the boxes: the bucket and the box. */
  places: Words;
  placeCount: u32;
  /** The boxes, bucket by bucket. */
  ids: Words;

  /** @inline */
  isMisfit(id: u32): bool {
    return load<bool>(this.marks + id);
  }

  markMisfit(id: u32): void {
    store<bool>(this.marks + id, true);
    this.misfits++;
  }
}

/** Gives a box a place in the bucket of each of its cells, unless that would make more than `allowed` in all. */
function place<Box>(table: Table, cells: Cells, id: u32, box: usize, allowed: u32): void {
  const top = upperCorner<Box>(box);
  const x = cells.axis(0).cellOf(getSlot(box, 0));
  const y = cells.axis(1).cellOf(getSlot(box, 1));
  const z = axesOf<Box>() > 2 ? cells.axis(2).cellOf(getSlot(box, 2)) : 0;
  const spanX = cells.axis(0).cellOf(getSlot(top, 0)) - x + 1;
  const spanY = cells.axis(1).cellOf(getSlot(top, 1)) - y + 1;
  const spanZ = axesOf<Box>() > 2 ? cells.axis(2).cellOf(getSlot(top, 2)) - z + 1 : 1;
  let count = table.placeCount;
  const covered = f64(spanX) * f64(spanY) * f64(spanZ);
  if (covered > f64(allowed - count)) {
    table.markMisfit(id);
    return;
  }
  const buckets = table.buckets;
  const corner = u32(x) * HASH_X + u32(y) * HASH_Y + u32(z) * HASH_Z;
  // One loop with carries, since each of three nested ones would end on a branch that cannot be foreseen.
  for (let i: u32 = 0, j: u32 = 0, k: u32 = 0; k < u32(spanZ); ) {
    const bucket = cells.bucketOf(corner + i * HASH_X + j * HASH_Y + k * HASH_Z);
    if (buckets.at(2 * bucket + 1) !== id) {
      buckets.set(2 * bucket, buckets.at(2 * bucket) + 1);
      buckets.set(2 * bucket + 1, id);
      table.places.set(2 * count, bucket);
      table.places.set(2 * count + 1, id);
      count++;
    }
    const endsRow = ++i === u32(spanX);
    i = select<u32>(0, i, endsRow);
    j += u32(endsRow);
    const endsLayer = j === u32(spanY);
    j = select<u32>(0, j, endsLayer);
    k += u32(endsLayer);
  }
  table.placeCount = count;
}

/** Takes the boxes in the order of the entries at `order`, or by id if that is 0. Each bucket keeps that order. */
function takeTable<Box>(search: Search, cells: Cells, order: usize): Table {
  const count = search.count;
  const mostPlaces = (PLACES_PER_BOX + SHARED_PLACES_PER_BOX) * count;
  const room = takeRoom(search.room);
  const table = take<Table>();
  table.marks = room.bytes(count);
  const buckets = room.words(2 * cells.buckets);
  table.buckets = buckets;
  table.places = room.words(2 * mostPlaces);
  table.ids = room.words(mostPlaces);
  table.misfits = 0;
  table.placeCount = 0;
  memory.fill(table.marks, 0, count);
  for (let bucket: u32 = 0; bucket < cells.buckets; bucket++) {
    buckets.set(2 * bucket, 0);
    buckets.set(2 * bucket + 1, NO_WORD);
  }
  for (let i: u32 = 0; i < count; i++) {
    const id = order ? entryAt(order, i).first : i;
    place<Box>(
      table,
      cells,
      id,
      boxAt<Box>(search.boxes, id),
      SHARED_PLACES_PER_BOX * count + PLACES_PER_BOX * (i + 1),
    );
  }
  for (let bucket: u32 = 0, start: u32 = 0; bucket < cells.buckets; bucket++) {
    const size = buckets.at(2 * bucket);
    buckets.set(2 * bucket, start);
    start += size;
  }
  for (let i: u32 = 0; i < table.placeCount; i++) {
    const bucket = table.places.at(2 * i);
    const next = buckets.at(2 * bucket);
    buckets.set(2 * bucket, next + 1);
    table.ids.set(next, table.places.at(2 * i + 1));
  }
  return table;
}

/** Reports the pairs that a bucket owns. Its boxes are the items up to `end`. Returns false if it is crowded. */
function pairBucket<Box>(search: Search, cells: Cells, bucket: u32, end: usize, size: u32): bool {
  const axis = max(cells.sortedAxis, 0);
  let budget = i64(size) * TESTS_PER_PLACE * i64(strideOf<Box>());
  for (let a = search.items; a < end; a += strideOf<Box>()) {
    const reach = cells.sortedAxis < 0 ? Infinity : getSlot(upperCorner<Box>(boxIn(a)), axis);
    let b = a + strideOf<Box>();
    for (; b < end && getSlot(boxIn(b), axis) <= reach; b += strideOf<Box>()) {
      if (overlap<Box>(boxIn(a), boxIn(b)) && ownerOf<Box>(cells, boxIn(a), boxIn(b)) === bucket) {
        search.report(idOf(a), idOf(b));
      }
    }
    budget -= i64(b - a);
    if (budget < 0) return false;
  }
  return true;
}

/** Reports the pairs without a misfit, unless it comes upon new misfits. It stops when there are more than `most`. */
function pairBuckets<Box>(search: Search, cells: Cells, table: Table, most: u32): void {
  search.found = 0;
  for (let bucket: u32 = 0, next: u32 = 0; bucket < cells.buckets && table.misfits <= most; bucket++) {
    const stop = table.buckets.at(2 * bucket);
    const size = stop - next;
    let end = search.items;
    for (; size > 1 && next < stop; next++) {
      const id = table.ids.at(next);
      if (table.misfits > 0 && table.isMisfit(id)) continue;
      loadItem<Box>(search, end, id);
      end += strideOf<Box>();
    }
    next = stop;
    if (pairBucket<Box>(search, cells, bucket, end, size)) continue;
    for (let item = search.items; item < end; item += strideOf<Box>()) table.markMisfit(idOf(item));
  }
}

/** Reports the pairs with a misfit. The tree takes the room of the buckets. */
function pairMisfits<Box>(search: Search, table: Table): void {
  for (let id: u32 = 0, item = search.items; id < search.count; id++) {
    if (!table.isMisfit(id)) continue;
    loadItem<Box>(search, item, id);
    item += strideOf<Box>();
  }
  const root = plantRoot<Box>(search, changetype<usize>(table.buckets), table.misfits);
  split<Box>(search, root, 0);
  pairWithin<Box>(search, root);
  const probe = makeLeaf(changetype<Node>(takeBytes(strideOf<Box>())), takeBytes(strideOf<Box>()), 1);
  for (let id: u32 = 0; id < search.count; id++) {
    if (table.isMisfit(id) || !overlap<Box>(boxAt<Box>(search.boxes, id), boundsOf(root))) continue;
    loadItem<Box>(search, probe.first, id);
    fitNode<Box>(probe);
    pairAcross<Box>(search, root, probe);
  }
}

/** Gives up, and returns false, if there are more than `mostMisfits`. */
export function searchBuckets<Box>(search: Search, cells: Cells, order: usize, mostMisfits: u32): bool {
  const table = takeTable<Box>(search, cells, order);
  let known: u32;
  // A second round leaves out the crowds that the first has found, and so finds none.
  do {
    known = table.misfits;
    pairBuckets<Box>(search, cells, table, mostMisfits);
  } while (table.misfits > known);
  if (table.misfits > mostMisfits) return false;
  if (table.misfits > 0) pairMisfits<Box>(search, table);
  return true;
}
