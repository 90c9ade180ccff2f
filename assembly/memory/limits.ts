// The limits of size that kernels and bindings must agree on. Both import this file.

/** Keeps a product of four coordinate differences finite, and bounds the underflow error of the f64 predicates. */
export const MAX_COORDINATE = 1e60;
/** Inverting a matrix, also in f32, can leave its last number this far from 1. */
export const LAST_ENTRY_TOLERANCE = 1e-6;
/** A scale is uniform if the columns are orthogonal and equally long to within this relative error. */
export const UNIFORM_TOLERANCE = 1e-5;
export const MAX_TRIANGLES = 1 << 25;
export const MAX_VERTICES = 3 << 25;
export const MAX_VOXELS = 1 << 30;
export const MAX_VOXELS_ALONG_AXIS = 1 << 13;
/** A node for about six exposed faces. That is 1.5 GiB, and more than any grid of 256³ needs. */
export const MAX_VOXEL_NODES = 3 << 22;
export const MAX_PARTS = 1 << 20;
export const MAX_BODIES = 1 << 22;
export const MAX_CONTACTS = 1 << 22;
export const MAX_NEAREST = 1 << 22;
export const MAX_HULL_POINTS = 1 << 22;
export const MAX_BOXES = 1 << 22;
export const MAX_LIST_LENGTH = 1 << 25;
/** The planes of a region, or the points of its lasso. */
export const MAX_REGION_SIDES = 1 << 16;

/** The stack on which one WebAssembly instance's kernels keep their working records. */
export const KERNEL_SCRATCH_BYTES = 1 << 18;

/** The most memory for building a BSP tree: the tree and the builder's workspace together. */
export const MAX_BSP_BYTES = 1 << 27;

export const MAX_PATCHES = 1 << 21;

/** In pixels. A count of a sprite's pixels then fits 31 bits. */
export const MAX_SPRITE_SIDE = 1 << 15;
