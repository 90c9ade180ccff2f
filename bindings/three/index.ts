/**
 * Shapes, raycasts and worlds from three.js objects.
 * @module carom/three
 */
export { accelerateRaycast } from "./accelerate.js";
export { shapeFromGeometry } from "./geometry.js";
export { worldFromObject } from "./world.js";
