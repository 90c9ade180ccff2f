export { CaromError } from "../runtime/error.js";
export { init, memoryUsage } from "../runtime/init.js";
export type { Vec2, Vec2Like } from "./types.js";
