// Record layouts that the 2D kernels and bindings share. Sizes are in bytes, and a slot is an index in units of f64.

/** A circle, a box, a capsule or a convex polygon of up to MAX_PIECE_CORNERS. Queries treat it as one piece. */
export const KIND_CONVEX = 0;
/** Any other polygon. Queries treat this kind and the next two as a set of edges. */
export const KIND_POLYGON = 1;
export const KIND_TILES = 2;
export const KIND_POLYLINE = 3;
export const KIND_WORLD = 4;

export const MAX_PIECE_CORNERS = 32;
export const MAX_VERTICES = 1 << 22;
export const MAX_TILES = 1 << 26;

export const SHAPE_BYTES = 112;
/** A `Vertex`: x and y, the vector to the next vertex, the caller's number for that edge, and a vertex id. */
export const VERTEX_BYTES = 48;
/** An AABB of the BVH over a polygon's or a polyline's edges, which has fewer than two nodes for each edge. */
export const NODE_BYTES = 32;
export const BODY_BYTES = 96;
/** A body starts with its position and its scale, two slots each. Its angle, in radians, is at this slot. */
export const BODY_ANGLE_SLOT = 8;

// The slots of `QueryResult`, the record in which every query answers.
export const RESULT_POINT_A = 0;
export const RESULT_POINT_B = 2;
export const RESULT_NORMAL = 4;
export const RESULT_VALUE = 6;
export const RESULT_ID = 7;
/** Each is two slots: a part (the caller's number for an edge or a tile), then a body id. */
export const RESULT_A = 8;
export const RESULT_B = 10;
export const RESULT_BYTES = 96;

/** In place of a count of contacts: both sides are polylines or tile maps. */
export const NO_CONTACTS = -1;
