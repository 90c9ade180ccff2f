// The layouts of records, and the codes of arguments, that kernels and bindings must agree on. Both import this file.

// A shape's record starts with its bounds, as six f64. Only the kernels know the layout of the rest.
export const MESH_BYTES = 256;
/** The byte offset of an element set's radius, for code that lies below its class. */
export const ELEMENT_SET_RADIUS = 88;
/** What a mesh keeps of its inner hull, just before the record of its convex hull. */
export const INNER_HULL_BYTES = 48;
export const HEIGHT_FIELD_BYTES = 256;
export const VOXELS_BYTES = 320;
export const SOLID_BYTES = 96;
/** A compound's bodies follow its record. */
export const COMPOSITE_BYTES = 192;
/** A world's cached result for one pair of bodies. */
export const CACHED_PAIR_BYTES = 64;
/** A collision filter: three words, padded for SIMD. */
export const FILTER_BYTES = 16;
/** Stands for Infinity in bounds. It is above every real coordinate, and its square is finite. */
export const UNBOUNDED = 1e100;

// The kinds of shape. A pair query orders its two bodies by these, so the convex ones come first.
export const KIND_SPHERE = 1;
export const KIND_CAPSULE = 2;
export const KIND_BOX = 3;
export const KIND_CYLINDER = 4;
export const KIND_CONE = 5;
export const KIND_HULL = 6;
export const KIND_HALF_SPACE = 7;
/** Any shape made of many small convex pieces under a BVH, such as a mesh's triangles. */
export const KIND_ELEMENT_SET = 8;
/** A compound or a world. */
export const KIND_COMPOSITE = 9;

// A body is a shape at a pose: a column-major 4 by 4 matrix of f64, the shape's address, and three integers.
// These are the byte offsets of the fields after the matrix.
export const BODY_SHAPE = 128;
export const BODY_PART = 132;
export const BODY_ID = 136;
export const BODY_GROUP = 140;
export const BODY_BYTES = 144;
/** The room after a body that outlasts calls, for what `raycastKept` derives from it. */
export const KEPT_RAY_BYTES = 4096;
/** A body, a world's record and two words (compound/entry-view.ts), rounded up to a cache line. */
export const ENTRY_VIEW_BYTES = 384;

// A BVH's node and leaf, and what its builder keeps for each triangle.
export const BVH_NODE_BYTES = 128;
export const BUILD_PRIMITIVE_BYTES = 32;
/** The most nodes on a path from the top of a BVH to a leaf. */
export const BVH_LEVELS = 41;

// The plan of a BVH or of a subtree, as indices of u32 words. A plan is the topology, found before any node is written.
export const PLAN_NODE_COUNT = 0;
export const PLAN_LEAF_COUNT = 1;
/** The first primitive and the count of each of four subtrees that have plans of their own. */
export const PLAN_SUBTREES = 4;
/** Four links for each node. */
export const PLAN_LINKS = 12;

// The root of a BVH over this many triangles is split in stripes, which threads can share (bvh/root-split.ts). The
// split's record starts with four ranges, each with the address of its first primitive and then its count.
export const MIN_STRIPED_TRIANGLES = 1 << 18;
export const ROOT_STRIPES = 8;
export const ROOT_SPLIT_BYTES = 128;
export const BUILD_RANGE_BYTES = 16;

/** The version of the saved BVH's format. A file with any other has its BVH built again. */
export const SAVED_TREE_VERSION = 1;
/** The state of a running checksum. */
export const CHECKSUM_BYTES = 20;

/** A pair of ids as a u64, with the lower id in the upper half. */
export const PAIR_KEY_BYTES = 8;

// The broad-phase algorithms.
export const METHOD_AUTO = 0;
export const METHOD_SWEEP = 1;
export const METHOD_TREE = 2;
export const METHOD_GRID = 3;
export const METHOD_OCTREE = 4;

// The faces that a ray can hit.
export const SIDE_BOTH = 0;
export const SIDE_FRONT = 1;
export const SIDE_BACK = 2;

// How a point is judged to be inside a mesh: by the parity of a ray's crossings, by the winding number, by the mesh's
// SOLID code, or by the side of the nearest feature.
export const RULE_PARITY = 0;
export const RULE_WINDING = 1;
export const RULE_AUTO = 2;
export const RULE_SIDE = 3;

// What the rule "auto" makes of a mesh.
export const NOT_SOLID = 0;
/** Its directed edges cancel, so a ray's crossings are counted with their signs. */
export const SOLID_BY_COUNT = 1;
/** It is closed, but its triangles face either way. */
export const SOLID_BY_PARITY = 2;
/** It faces outward, and has small holes. */
export const SOLID_BY_WINDING = 3;

// The modes of `select`.
export const SELECT_TOUCHING = 0;
export const SELECT_INSIDE = 1;
export const SELECT_BOUNDS = 2;
export const SELECT_VERTICES = 3;

/** A tracker follows the closest features of two hulls. Its record is filled with zeros before its first use. */
export const TRACKER_BYTES = 32;

export const QUERY_VERTEX_FACE = 0;
export const QUERY_EDGE_EDGE = 1;
export const QUERY_TRIANGLES = 2;

/** Asks for a tolerance relative to the sizes of the shapes. */
export const DEFAULT_TOLERANCE = -1;

/** How finely one Bézier patch and its four sides are tessellated. */
export const PATCH_PLAN_BYTES = 24;

/** A pixel mask starts with three words: its width, its height and the bytes of a row. */
export const PIXEL_HEADER_BYTES = 16;
/** A load of 16 bytes may start one byte after a row's last. */
export const PIXEL_ROW_PADDING = 16;
