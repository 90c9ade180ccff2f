/**
 * Shapes, raycasts and worlds from three.js objects.
 * @module carom/three
 */
export { accelerateRaycast } from "./accelerate.js";
export { shapeFromGeometry } from "./shape.js";
export { type Mirror, type WorldOptions, worldFromObject } from "./world.js";
