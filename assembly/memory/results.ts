// The layouts and codes of the kernels' results. The bindings import this file too.
// A result is an array of f64, and a "slot" is an index into it. A point or a normal takes three slots.

/** An entry of a list that a kernel fills. */
export const LIST_ENTRY_BYTES = 16;

/** What a scan for bad input returns if it finds none. */
export const NOT_FOUND = -1;

// The outcome of checking a saved BVH.
export const SAVED_TREE_VALID = 0;
export const SAVED_TREE_BAD_COUNTS = 1;
export const SAVED_TREE_BAD_NODE = 2;
export const SAVED_TREE_TOO_DEEP = 3;
export const SAVED_TREE_BAD_ORDER = 4;

// A ray hit, as f64 slots.
export const HIT_DISTANCE = 0;
export const HIT_POINT = 1;
export const HIT_NORMAL = 4;
export const HIT_BARYCENTRIC = 7;
export const HIT_WHERE = 9;
export const HIT_SLOTS = 12;

// One of a list of nearest points, as byte offsets. It starts with its distance. The three numbers are i32.
export const NEAREST_TRIANGLE = 16;
export const NEAREST_PART = 20;
export const NEAREST_BODY = 24;
export const NEAREST_POINT = 32;
export const NEAREST_BYTES = 56;

// Where a line or a segment intersects a plane or a triangle, as f64 slots.
export const INTERSECTION_TIME = 0;
export const INTERSECTION_POINT = 1;
export const INTERSECTION_BARYCENTRIC = 4;
export const INTERSECTION_SLOTS = 6;

export const LINE_CROSSES = 0;
export const LINE_PARALLEL = 1;
export const LINE_COINCIDENT = 2;

// Which element, compound part and world body a result is on, as three f64 slots. Each is -1 if there is none.
// They are relative to HIT_WHERE, REPORT_A, REPORT_B, CONTACT_A or CONTACT_B.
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
// In a list of impacts, each report is followed by its STATUS.
export const LISTED_IMPACT_STATUS = 13;
export const LISTED_IMPACT_SLOTS = 14;

// A contact, as f64 slots.
export const CONTACT_POINT_A = 0;
export const CONTACT_POINT_B = 3;
export const CONTACT_NORMAL = 6;
export const CONTACT_DEPTH = 9;
export const CONTACT_ID = 10;
export const CONTACT_A = 11;
export const CONTACT_B = 14;
export const CONTACT_SLOTS = 18;
/** The memory that a list needs for each contact: its slots, and a copy and two entries to sort with. */
export const CONTACT_CAPACITY_BYTES = 2 * (8 * CONTACT_SLOTS + LIST_ENTRY_BYTES);

// A feature of a hull. Each code is its dimension.
export const FEATURE_VERTEX = 0;
export const FEATURE_EDGE = 1;
export const FEATURE_FACE = 2;

// What a tracker of two hulls' closest features finds, as f64 slots.
export const TRACKED_DISTANCE = 0;
export const TRACKED_POINT_A = 1;
export const TRACKED_POINT_B = 4;
export const TRACKED_SLOTS = 7;

// A surface that a character touches, as f64 slots.
export const SURFACE_NORMAL = 0;
export const SURFACE_POINT = 3;
export const SURFACE_GAP = 6;
export const SURFACE_TRIANGLE = 7;
export const SURFACE_PART = 8;
export const SURFACE_BODY = 9;
export const SURFACE_OWN_PART = 10;
export const SURFACE_SLOTS = 11;
/** The most contacts, and the most hits, of one move. */
export const MAX_SURFACES = 64;

// A character's move, as f64 slots. It starts with a `CharacterSettings`, and its results start at MOVE_POSITION.
export const MOVE_TOLERANCE = 7;
export const MOVE_MARGIN = 8;
export const MOVE_START = 16;
export const MOVE_DISPLACEMENT = 19;
export const MOVE_POSITION = 22;
export const MOVE_TURN = 25;
export const MOVE_IS_GROUNDED = 26;
export const MOVE_IS_STUCK = 27;
export const MOVE_CONTACT_COUNT = 28;
export const MOVE_HIT_COUNT = 29;
export const MOVE_GROUND = 30;
export const MOVE_CONTACTS = MOVE_GROUND + SURFACE_SLOTS;
export const MOVE_HITS = MOVE_CONTACTS + MAX_SURFACES * SURFACE_SLOTS;
export const MOVE_SLOTS = MOVE_HITS + MAX_SURFACES * SURFACE_SLOTS;

// The outcome of a search for an impact. INITIAL is a hit at time 0, and UNDECIDED a search that ran out of steps.
export const STATUS_MISS = 0;
export const STATUS_HIT = 1;
export const STATUS_INITIAL = 2;
export const STATUS_UNDECIDED = 3;

// How one pose differs from another.
export const MOTION_TRANSLATES = 0;
export const MOTION_ROTATES = 1;
export const MOTION_NOT_RIGID = 2;

// Why the builder of a BSP tree gave up.
export const BSP_OUT_OF_MEMORY = -1;
export const BSP_TOO_COMPLEX = -2;

// Where a trace enters the solid of a BSP tree, as f64 slots.
export const TRACE_TIME = 0;
export const TRACE_NORMAL = 1;
export const TRACE_SLOTS = 4;

// The mass properties of a body, as f64 slots. The inertia tensor takes nine.
export const MASS_VOLUME = 0;
export const MASS_AREA = 1;
export const MASS_CENTROID = 2;
export const MASS_INERTIA = 5;
export const MASS_SLOTS = 14;

/** Stands for an overlap volume that needs a larger workspace. */
export const WORKSPACE_FULL = -1;

// A clash (how two bodies lie, from apart to one inside the other), as f64 slots.
export const CLASH_RELATION = 0;
export const CLASH_DISTANCE = 1;
export const CLASH_DEPTH = 2;
export const CLASH_POINT_A = 3;
export const CLASH_POINT_B = 6;
/** An AABB: its minimum, and then its maximum. */
export const CLASH_BOUNDS = 9;
export const CLASH_SLOTS = 15;

export const RELATION_APART = 0;
export const RELATION_NEAR = 1;
export const RELATION_TOUCHING = 2;
/** An overlap is this, plus 1 if A is inside B, plus 2 if B is inside A. */
export const RELATION_CROSSING = 3;

// A section's point is three f64 and two words (regions/contours.ts), and a crossing is an end of one of its segments.
export const CONTOUR_POINT_BYTES = 32;
export const CROSSING_BYTES = 64;
/** One of each, and three list entries. */
export const SECTION_BYTES = 144;
/** A line of a wireframe is six f32. */
export const LINE_BYTES = 24;
