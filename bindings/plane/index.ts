export { CaromError } from "../runtime/error.js";
export { init, memoryUsage } from "../runtime/init.js";
export { type Body, Motion, Placed, type Pose, Shape } from "./shape.js";
export { BoxShape, CapsuleShape, CircleShape, PolygonShape, PolylineShape, TileMapShape } from "./shapes.js";
export type { Vec2, Vec2Like } from "./types.js";
