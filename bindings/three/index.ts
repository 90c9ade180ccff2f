export { accelerateRaycast } from "./accelerate.js";
export { shapeFromGeometry } from "./geometry.js";
export { worldFromObject } from "./world.js";
