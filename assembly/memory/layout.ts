// The limits, record layouts and codes that kernels and bindings must agree on. Both import this file.

/** Keeps a product of four coordinate differences finite, and bounds what underflow can cost a filter. */
export const MAX_COORDINATE = 1e60;
export const MAX_TRIANGLES = 1 << 25;
export const MAX_VERTICES = 3 << 25;
export const MAX_PARTS = 1 << 20;
export const MAX_BODIES = 1 << 22;
export const MAX_CONTACTS = 1 << 22;
export const MAX_HULL_POINTS = 1 << 22;
export const MAX_BOXES = 1 << 22;
export const MAX_LIST_LENGTH = 1 << 25;

/** The stack on which one instance's kernels keep their working records. */
export const KERNEL_SCRATCH_BYTES = 1 << 18;

/** What a scan returns when all is well. */
export const NOT_FOUND = -1;

// A shape's record starts with its bounds, as six f64. The rest is the kernels' own.
export const SHAPE_KIND = 48;
export const MESH_BYTES = 256;
export const SOLID_BYTES = 96;
/** A compound's bodies follow its record. */
export const COMPOSITE_BYTES = 192;
/** What a world remembers of a pair. */
export const MEMO_BYTES = 64;
/** Stands for Infinity in bounds. It is above every real coordinate, and its square is finite. */
export const UNBOUNDED = 1e100;

export const KIND_MESH = 0;
export const KIND_SPHERE = 1;
export const KIND_CAPSULE = 2;
export const KIND_BOX = 3;
export const KIND_CYLINDER = 4;
export const KIND_CONE = 5;
export const KIND_HULL = 6;
export const KIND_HALF_SPACE = 7;
export const KIND_COMPOSITE = 8;

// A body is a shape at a pose: a column-major 4 by 4 matrix of f64, the shape's address, and three integers.
export const BODY_SHAPE = 128;
export const BODY_PART = 132;
export const BODY_ID = 136;
export const BODY_GROUP = 140;
export const BODY_BYTES = 144;

// The parts of a mesh's tree, and what its builder keeps for each triangle.
export const TREE_NODE_BYTES = 128;
export const TREE_LEAF_BYTES = 64;
export const TREE_ITEM_BYTES = 32;
/** No path from the crown to a leaf has more nodes. */
export const TREE_LEVELS = 41;

// The plan of a tree, or of a piece of one, as words.
export const PLAN_NODE_COUNT = 0;
export const PLAN_LEAF_COUNT = 1;
/** The first item and the count of each of four children that are left to other plans. */
export const PLAN_PARTS = 4;
/** Four links for each node. */
export const PLAN_LINKS = 12;

/** The version of a saved tree's outline. A file with any other has its tree built again. */
export const TREE_LAYOUT = 1;
export const OUTLINE_SOUND = 0;
export const OUTLINE_BAD_COUNTS = 1;
export const OUTLINE_BAD_NODE = 2;
export const OUTLINE_TOO_DEEP = 3;
export const OUTLINE_BAD_ORDER = 4;
/** The state of a running checksum. */
export const CHECKSUM_BYTES = 20;

/** An entry of a list that a kernel fills. */
export const LIST_ENTRY_BYTES = 16;

/** A pair of ids as a u64, with the lower id in the upper half. */
export const PAIR_KEY_BYTES = 8;

export const METHOD_AUTO = 0;
export const METHOD_SWEEP = 1;
export const METHOD_TREE = 2;
export const METHOD_GRID = 3;
export const METHOD_OCTREE = 4;

export const SIDE_BOTH = 0;
export const SIDE_FRONT = 1;
export const SIDE_BACK = 2;

export const RULE_PARITY = 0;
export const RULE_WINDING = 1;

// A ray hit, as f64 slots.
export const HIT_DISTANCE = 0;
export const HIT_POINT = 1;
export const HIT_NORMAL = 4;
export const HIT_BARYCENTRIC = 7;
export const HIT_WHERE = 9;
export const HIT_SLOTS = 12;

// Where a line or a segment meets a plane or a triangle, as f64 slots.
export const MEETING_TIME = 0;
export const MEETING_POINT = 1;
export const MEETING_BARYCENTRIC = 4;
export const MEETING_SLOTS = 6;

export const LINE_CROSSES = 0;
export const LINE_PARALLEL = 1;
export const LINE_COINCIDENT = 2;

// Which piece of a target an answer is about, as three f64 slots.
export const WHERE_TRIANGLE = 0;
export const WHERE_PART = 1;
export const WHERE_BODY = 2;

// A gap (a distance and two points) or an impact (a time, a point and a normal), as f64 slots.
export const REPORT_VALUE = 0;
export const REPORT_FIRST_VECTOR = 1;
export const REPORT_SECOND_VECTOR = 4;
export const REPORT_A = 7;
export const REPORT_B = 10;
export const REPORT_SLOTS = 13;

// A contact, as f64 slots.
export const CONTACT_POINT_A = 0;
export const CONTACT_POINT_B = 3;
export const CONTACT_NORMAL = 6;
export const CONTACT_DEPTH = 9;
export const CONTACT_ID = 10;
export const CONTACT_A = 11;
export const CONTACT_B = 14;
export const CONTACT_SLOTS = 18;
/** What a list needs for each contact: its slots, and a copy and two entries to sort with. */
export const CONTACT_ROOM_BYTES = 2 * (8 * CONTACT_SLOTS + LIST_ENTRY_BYTES);

// A feature of a hull. Each code is its dimension.
export const FEATURE_VERTEX = 0;
export const FEATURE_EDGE = 1;
export const FEATURE_FACE = 2;

/** A tracker's record is filled with zeros before its first use. */
export const TRACKER_BYTES = 32;
// What a tracker finds, as f64 slots.
export const TRACKED_DISTANCE = 0;
export const TRACKED_POINT_A = 1;
export const TRACKED_POINT_B = 4;
export const TRACKED_SLOTS = 7;

// Where a character ends, as f64 slots.
export const STRIDE_POSITION = 0;
export const STRIDE_GROUND_NORMAL = 3;
export const STRIDE_IS_GROUNDED = 6;
export const STRIDE_IS_STUCK = 7;
export const STRIDE_SLOTS = 8;

export const QUERY_VERTEX_FACE = 0;
export const QUERY_EDGE_EDGE = 1;
export const QUERY_TRIANGLES = 2;

/** Asks for the tolerance that suits the sizes involved. */
export const DEFAULT_TOLERANCE = -1;

export const STATUS_MISS = 0;
export const STATUS_HIT = 1;
export const STATUS_INITIAL = 2;
export const STATUS_UNDECIDED = 3;

// How one pose differs from another.
export const MOTION_TRANSLATES = 0;
export const MOTION_TURNS = 1;
export const MOTION_NOT_RIGID = 2;

/** What the builder of a BSP tree may use for the tree and its own working records together. */
export const MAX_BSP_BYTES = 1 << 27;
// Why the builder of a BSP tree gave up.
export const BSP_NEEDS_ROOM = -1;
export const BSP_TOO_INTRICATE = -2;

export const MAX_PATCHES = 1 << 21;
/** How finely one patch and its four sides are cut. */
export const PATCH_PLAN_BYTES = 24;

// The records of a convex decomposition.
export const SUBJECT_BYTES = 48;
export const CUT_BYTES = 48;
export const WRAP_BYTES = 80;
/** The planes that are tried for each cut. */
export const CUT_CANDIDATES = 24;

// Where a hull stands out most, and the work that it took to look, as f64 slots.
export const EXCESS_DISTANCE = 0;
export const EXCESS_POINT = 1;
export const EXCESS_STEPS = 4;
export const EXCESS_SLOTS = 5;

// Where a trace enters a solid, as f64 slots.
export const TRACE_TIME = 0;
export const TRACE_NORMAL = 1;
export const TRACE_SLOTS = 4;

// A clash, as f64 slots.
export const CLASH_RELATION = 0;
export const CLASH_DISTANCE = 1;
export const CLASH_DEPTH = 2;
export const CLASH_POINT_A = 3;
export const CLASH_POINT_B = 6;
export const CLASH_SLOTS = 9;

export const RELATION_APART = 0;
export const RELATION_NEAR = 1;
export const RELATION_TOUCHING = 2;
/** An overlap is this, plus 1 if A is inside B, plus 2 if B is inside A. */
export const RELATION_CROSSING = 3;

/** A count of a sprite's pixels then fits 31 bits. */
export const MAX_SPRITE_SIDE = 1 << 15;
/** A pixel mask starts with three words: its width, its height and the bytes of a row. */
export const PIXEL_HEADER_BYTES = 16;
/** A load of 16 bytes may start one byte after a row's last. */
export const PIXEL_ROW_PADDING = 16;
