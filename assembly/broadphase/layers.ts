// The broad phase by collision layers, for AABBs that overlap many others which their filters reject.
// 1. Partition the AABBs into layers: split the largest layer whose filters differ, by one bit in which they do.
// 2. For each two layers whose united filters pass, traverse their AABB trees, which are built when first needed.
// With more than MAX_LAYERS different filters, the smallest layers stay mixed. `Search.report` rejects their pairs.
// An item is a working copy of an AABB, with its id.
import { FILTER_BYTES } from "../memory/records";
import { takeBytes } from "../memory/scratch";
import { overlap } from "./aabb";
import { BOTH_ROLES, Filter, filterAt } from "./filter";
import { pairAcross, pairWithin } from "./pair-traversal";
import { aabbIn, boundsOf, idOf, loadItem, makeLeaf, Node, putItem, Search, strideOf } from "./search";
import { split } from "./split";

/** A filter has 66 bits, so this is enough to part a large layer from any others. Step 2 is quadratic in it. */
const MAX_LAYERS: u32 = 128;
const LAYER_BYTES: u32 = 3 * FILTER_BYTES;

/** A range of items. The inherited filter is the union of theirs. */
@unmanaged
class Layer extends Filter {
  /** The bits of a filter in which they differ. */
  differing: v128;
  first: usize;
  count: u32;
  /** The address of its tree's root, or 0 until that is built. */
  root: usize;
}

function layerAt(layers: usize, index: u32): Layer {
  return changetype<Layer>(layers + index * LAYER_BYTES);
}

/** @noinline */
function startLayer<Aabb>(search: Search, layer: Layer, first: usize, count: u32): void {
  let inAny = i32x4.splat(0);
  let inAll = i32x4.splat(-1);
  for (let i: u32 = 0; i < count; i++) {
    const bits = filterAt(search.filters, idOf(first + i * strideOf<Aabb>())).bits;
    inAny = v128.or(inAny, bits);
    inAll = v128.and(inAll, bits);
  }
  layer.bits = inAny;
  layer.differing = v128.andnot(inAny, inAll);
  layer.first = first;
  layer.count = count;
  layer.root = 0;
}

/** Moves the items whose filters have `bit` from `layer` to `other`. */
function splitLayer<Aabb>(search: Search, layer: Layer, bit: v128, other: Layer): void {
  // No node has been made yet, so their room is free.
  const held = search.spare;
  let kept: u32 = 0;
  for (let i: u32 = 0; i < layer.count; i++) {
    const item = layer.first + i * strideOf<Aabb>();
    if (v128.any_true(v128.and(filterAt(search.filters, idOf(item)).bits, bit))) continue;
    const front = layer.first + kept++ * strideOf<Aabb>();
    putItem<Aabb>(held, idOf(item), aabbIn(item));
    putItem<Aabb>(item, idOf(front), aabbIn(front));
    putItem<Aabb>(front, idOf(held), aabbIn(held));
  }
  startLayer<Aabb>(search, other, layer.first + kept * strideOf<Aabb>(), layer.count - kept);
  startLayer<Aabb>(search, layer, layer.first, kept);
}

/** The lowest bit that is set among 128. */
function lowestBit(bits: v128): v128 {
  const low = i64x2.extract_lane(bits, 0);
  const high = low ? 0 : i64x2.extract_lane(bits, 1);
  return i64x2(low & -low, high & -high);
}

/** Step 1. Returns the number of layers. */
function partition<Aabb>(search: Search, layers: usize): u32 {
  for (let id: u32 = 0; id < search.count; id++) loadItem<Aabb>(search, search.items + id * strideOf<Aabb>(), id);
  const all = layerAt(layers, 0);
  startLayer<Aabb>(search, all, search.items, search.count);
  // A bit of a group matters only if some mask has it, and the other way round.
  const relevant = i32x4(BOTH_ROLES, all.mask, all.group, 0);
  let count: u32 = 1;
  for (; count < MAX_LAYERS; count++) {
    let largest = all;
    let size: u32 = 0;
    for (let i: u32 = 0; i < count; i++) {
      const layer = layerAt(layers, i);
      if (layer.count <= size || !v128.any_true(v128.and(layer.differing, relevant))) continue;
      largest = layer;
      size = layer.count;
    }
    if (size === 0) break;
    splitLayer<Aabb>(search, largest, lowestBit(v128.and(largest.differing, relevant)), layerAt(layers, count));
  }
  return count;
}

/** @noinline */
function treeOf<Aabb>(search: Search, layer: Layer): Node {
  if (!layer.root) {
    layer.root = search.nextNode;
    search.nextNode += strideOf<Aabb>();
    split<Aabb>(search, makeLeaf(changetype<Node>(layer.root), layer.first, layer.count), 0);
  }
  return changetype<Node>(layer.root);
}

/** Reports the overlapping pairs that `search.filters` pass. The spare workspace holds two nodes for each AABB. */
export function searchLayers<Aabb>(search: Search): void {
  const layers = takeBytes(MAX_LAYERS * LAYER_BYTES);
  const count = partition<Aabb>(search, layers);
  search.nextNode = search.spare;
  for (let i: u32 = 0; i < count; i++) {
    for (let j: u32 = 0; j <= i; j++) {
      if (!layerAt(layers, i).passes(layerAt(layers, j))) continue;
      const a = treeOf<Aabb>(search, layerAt(layers, i));
      const b = treeOf<Aabb>(search, layerAt(layers, j));
      if (i === j) pairWithin<Aabb>(search, a);
      else if (overlap<Aabb>(boundsOf(a), boundsOf(b))) pairAcross<Aabb>(search, a, b);
    }
  }
}
