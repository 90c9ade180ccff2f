// A three.js scene with orbit controls, lights and shadows, which fills the page's stage. Up is +y.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { eachFrame } from "./frames.js";

export const PALETTE = {
  night: 0x141a24,
  slate: 0x2c3748,
  stone: 0x8794a8,
  ivory: 0xf3ecdc,
  amber: 0xffb547,
  coral: 0xf2604f,
  teal: 0x35c4b0,
  blue: 0x4c8df6,
};

export interface View {
  eye: [number, number, number];
  target: [number, number, number];
  /** How far from the target things cast shadows. */
  radius: number;
}

const FIELD_OF_VIEW = 40;
const NARROWEST_ASPECT = 1.2;

function createRenderer(): THREE.WebGLRenderer {
  try {
    return new THREE.WebGLRenderer({ antialias: true });
  } catch (cause) {
    throw new Error("It draws with WebGL 2, which this browser lacks or has switched off.", { cause });
  }
}

export class Stage {
  readonly scene = new THREE.Scene();
  readonly renderer = createRenderer();
  readonly canvas = this.renderer.domElement;
  readonly camera: THREE.PerspectiveCamera;
  readonly controls: OrbitControls;
  readonly sun = new THREE.DirectionalLight(0xfff1dc, 2.6);

  constructor({ eye, target, radius }: View) {
    const { scene, renderer, sun } = this;
    const host = document.querySelector("#stage") as HTMLElement;
    host.append(this.canvas);
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.shadowMap.enabled = true;
    renderer.toneMapping = THREE.NeutralToneMapping;
    scene.background = new THREE.Color(PALETTE.night);

    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW, 1, radius / 50, radius * 50);
    this.camera.position.set(...eye);
    this.controls = new OrbitControls(this.camera, this.canvas);
    this.controls.target.set(...target);
    this.controls.update();

    sun.target.position.set(...target);
    sun.position.set(0.8, 1.7, 0.7).multiplyScalar(radius).add(sun.target.position);
    sun.castShadow = true;
    sun.shadow.mapSize.set(2048, 2048);
    sun.shadow.normalBias = radius / 300;
    sun.shadow.radius = 3;
    const bounds = { left: -radius, right: radius, top: radius, bottom: -radius, near: radius / 10, far: 4 * radius };
    Object.assign(sun.shadow.camera, bounds);
    scene.add(sun, sun.target, new THREE.HemisphereLight(0xcfe0ff, 0x3a3340, 1.3));

    const resize = (): void => {
      const { clientWidth: width, clientHeight: height } = host;
      renderer.setSize(width, height, false);
      this.camera.aspect = width / height;
      // A narrow screen sees as much from side to side as a wide one.
      this.camera.zoom = Math.min(1, this.camera.aspect / NARROWEST_ASPECT);
      this.camera.updateProjectionMatrix();
    };
    resize();
    addEventListener("resize", resize);
  }

  /** Adds a mesh that casts and takes shadows. */
  add(geometry: THREE.BufferGeometry, color: number, material: THREE.MeshStandardMaterialParameters = {}) {
    const mesh = new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color, roughness: 0.65, ...material }));
    mesh.castShadow = mesh.receiveShadow = true;
    this.scene.add(mesh);
    return mesh;
  }

  /** The ray from the eye through the pointer. */
  rayAt({ clientX, clientY }: MouseEvent): THREE.Ray {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const caster = new THREE.Raycaster();
    const pointer = new THREE.Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
    caster.setFromCamera(pointer, this.camera);
    return caster.ray;
  }

  /** Calls `update` with the seconds since the last frame, then draws. */
  run(update: (seconds: number) => void): void {
    eachFrame((seconds) => {
      update(seconds);
      this.renderer.render(this.scene, this.camera);
    });
  }
}

export function geometryOf(mesh: { positions: ArrayLike<number>; indices: ArrayLike<number> }): THREE.BufferGeometry {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(Float32Array.from(mesh.positions), 3));
  geometry.setIndex(new THREE.BufferAttribute(Uint32Array.from(mesh.indices), 1));
  geometry.computeVertexNormals();
  return geometry;
}
