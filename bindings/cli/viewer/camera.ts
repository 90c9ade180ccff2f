// The report's orbit camera, with an animated move to the chosen clash. It renders only when something has changed.
import { MathUtils, PerspectiveCamera, type Scene, Vector3, WebGLRenderer } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

const ANIMATION_MILLISECONDS = 700;
const FOV_DEGREES = 35;

/** The scene is taken to lie within 1 of the origin. */
export class Camera {
  readonly #camera = new PerspectiveCamera(FOV_DEGREES);
  readonly #renderer: WebGLRenderer;
  readonly #controls: OrbitControls;
  readonly #scene: Scene;
  #animation?: (now: number) => void;
  #isFrameRequested = false;

  constructor(canvas: HTMLCanvasElement, scene: Scene) {
    this.#scene = scene;
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#camera.position.set(2.2, 1.9, 3);
    this.#controls = new OrbitControls(this.#camera, canvas);
    this.#controls.addEventListener("change", () => this.redraw());
    this.#controls.addEventListener("start", () => this.#endAnimation());
    new ResizeObserver(() => this.#resize()).observe(canvas);
    this.#resize();
  }

  #resize(): void {
    const { clientWidth, clientHeight } = this.#renderer.domElement;
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#camera.aspect = clientWidth / clientHeight || 1;
    this.redraw();
  }

  #endAnimation(): void {
    this.#animation = undefined;
    this.redraw();
  }

  redraw(): void {
    if (this.#isFrameRequested) return;
    this.#isFrameRequested = true;
    requestAnimationFrame(() => {
      this.#isFrameRequested = false;
      this.#animation?.(performance.now());
      const camera = this.#camera;
      camera.near = this.#controls.getDistance() / 50;
      camera.far = camera.position.length() + 2;
      camera.updateProjectionMatrix();
      this.#renderer.render(this.#scene, camera);
      this.#renderer.domElement.ariaBusy = String(this.#animation !== undefined);
    });
  }

  /** Moves the camera without turning it, until the given sphere fills the view. */
  flyTo(centre: Vector3, radius: number): void {
    const { target } = this.#controls;
    const from = target.clone();
    const direction = new Vector3().subVectors(this.#camera.position, from).normalize();
    const startRange = this.#controls.getDistance();
    const start = matchMedia("(prefers-reduced-motion: reduce)").matches ? -Infinity : performance.now();
    this.#animation = (now) => {
      const t = MathUtils.smoothstep(now - start, 0, ANIMATION_MILLISECONDS);
      // The view may change its shape during the move.
      const halfAngle = Math.atan(Math.tan(MathUtils.degToRad(FOV_DEGREES / 2)) * Math.min(this.#camera.aspect, 1));
      const endRange = radius / Math.sin(halfAngle);
      // The camera backs off in mid-move, so that the eye can follow a long move.
      const range = MathUtils.lerp(startRange, endRange, t) + 2 * t * (1 - t) * from.distanceTo(centre);
      target.lerpVectors(from, centre, t);
      this.#camera.position.copy(target).addScaledVector(direction, range);
      this.#controls.update();
      if (t === 1) this.#endAnimation();
      else this.redraw();
    };
    this.#renderer.domElement.ariaBusy = "true";
    this.redraw();
  }
}
