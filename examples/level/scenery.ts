// What the level looks like.
import * as THREE from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { geometryOf, PALETTE, type Stage } from "../gallery/stage.js";
import { BRICKS, HILLS, LIFT, type Piece, TRACK } from "./layout.js";
import { type Bullet, CAR_HALF_EXTENTS, carPosition, HERO, type Level } from "./simulation.js";

const COLORS: Record<Piece["kind"], number> = {
  ground: 0x55657f,
  deck: PALETTE.stone,
  stairs: PALETTE.ivory,
  ramp: PALETTE.ivory,
  steep: 0x5a6780,
  wall: PALETTE.blue,
};
const GRASS = 0x4f8a68;
const BRICK = 0xc9784f;
const MOST_GHOSTS = 100;
const MOST_SPARKS = 600;

export class Scenery {
  private readonly hero = new THREE.Group();
  private readonly car = new THREE.Group();
  private readonly lift: THREE.Mesh;
  /** The car at each step of its run: all that the discrete test sees of it. */
  private readonly ghosts: THREE.InstancedMesh;
  /** Likewise for the latest bullets. */
  private readonly sparks: THREE.InstancedMesh;
  private readonly tracers = new THREE.LineSegments(
    new THREE.BufferGeometry(),
    new THREE.LineBasicMaterial({ color: PALETTE.amber, transparent: true, opacity: 0.6 }),
  );
  private readonly bricks: THREE.InstancedMesh;
  /** The level's `dug` when the bricks were last placed. */
  private dug = -1;
  private shown: Bullet[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly level: Level,
  ) {
    for (const { kind, shape } of level.pieces) {
      const glass = kind === "wall" ? { transparent: true, opacity: 0.8, emissive: 0x16305c, roughness: 0.3 } : {};
      stage.add(geometryOf(shape.toMeshData()), COLORS[kind], { flatShading: true, ...glass });
    }
    stage.add(geometryOf(level.hills.toMeshData()), GRASS, { flatShading: true }).position.set(...HILLS.position);
    const side = BRICKS.cellSize;
    const clay = new THREE.MeshStandardMaterial({ color: BRICK, roughness: 0.9 });
    const brick = new THREE.BoxGeometry(0.94 * side, 0.94 * side, 0.94 * side);
    this.bricks = new THREE.InstancedMesh(
      brick,
      clay,
      BRICKS.size.reduce((a, b) => a * b),
    );
    this.bricks.castShadow = this.bricks.receiveShadow = true;
    this.part(stage.scene, new THREE.BoxGeometry(35, 0.02, 4), 0x323c4e, [0, 0, TRACK.z]);
    for (let x = -16; x <= 16; x += 2) {
      this.part(stage.scene, new THREE.BoxGeometry(0.9, 0.03, 0.12), PALETTE.stone, [x, 0, TRACK.z]);
    }

    this.lift = stage.add(new THREE.BoxGeometry(...LIFT.halfExtents.map((half) => 2 * half)), PALETTE.amber);

    const { radius, halfHeight } = HERO;
    this.part(this.hero, new THREE.CapsuleGeometry(radius, 2 * halfHeight, 6, 20), PALETTE.teal, [
      0,
      halfHeight + radius,
      0,
    ]);
    this.part(this.hero, new RoundedBoxGeometry(0.5, 0.22, 0.3, 2, 0.1), PALETTE.night, [0, 1.4, 0.28]);

    const [x, y, z] = CAR_HALF_EXTENTS;
    this.part(this.car, new RoundedBoxGeometry(2 * x, 1.2 * y, 2 * z, 2, 0.15), PALETTE.coral, [0, -0.3 * y, 0]);
    this.part(this.car, new RoundedBoxGeometry(x, y, 1.6 * z, 2, 0.15), PALETTE.ivory, [-0.2, 0.5 * y, 0]);
    const wheel = new THREE.CylinderGeometry(0.33, 0.33, 0.25, 16).rotateX(Math.PI / 2);
    for (const along of [-0.95, 0.95])
      for (const side of [-z, z]) this.part(this.car, wheel, 0x0c0f15, [along, -0.32, side]);

    const haze = new THREE.MeshStandardMaterial({
      color: PALETTE.coral,
      transparent: true,
      opacity: 0.35,
      depthWrite: false,
    });
    this.ghosts = new THREE.InstancedMesh(new THREE.BoxGeometry(2 * x, 2 * y, 2 * z), haze, MOST_GHOSTS);
    const glow = new THREE.MeshBasicMaterial({ color: PALETTE.amber });
    this.sparks = new THREE.InstancedMesh(new THREE.IcosahedronGeometry(0.09, 1), glow, MOST_SPARKS);
    for (const moving of [this.ghosts, this.sparks, this.tracers]) moving.frustumCulled = false;
    stage.scene.add(this.hero, this.car, this.bricks, this.ghosts, this.sparks, this.tracers);
  }

  /** Rotates the character to face this direction. */
  face(x: number, z: number): void {
    if (x !== 0 || z !== 0) this.hero.rotation.y = Math.atan2(x, z);
  }

  /** Keeps a bullet's path on show after it has stopped. */
  trace(bullet: Bullet): void {
    this.shown = [...this.shown.slice(-11), bullet];
  }

  update(): void {
    const { hero, car, lift } = this.level;
    this.lift.position.set(...lift);
    this.hero.position.set(...hero.position);
    this.car.position.set(...carPosition(car.x));
    if (this.dug !== this.level.dug) this.placeBricks();
    const behind = car.trail.filter((x) => x < car.x - 2 * CAR_HALF_EXTENTS[0]);
    place(this.ghosts, behind.slice(-MOST_GHOSTS).map(carPosition));
    place(this.sparks, this.shown.flatMap(({ trail }) => trail.slice(1)).slice(-MOST_SPARKS));
    const ends = this.shown.flatMap(({ trail, position }) => [...trail[0], ...position]);
    this.tracers.geometry.dispose();
    this.tracers.geometry = new THREE.BufferGeometry().setAttribute(
      "position",
      new THREE.Float32BufferAttribute(ends, 3),
    );
  }

  private placeBricks(): void {
    const { position, size, cellSize } = BRICKS;
    const centres: [number, number, number][] = [];
    const along = (axis: number, index: number): number => position[axis] + (index + 0.5) * cellSize;
    for (let z = 0; z < size[2]; z++) {
      for (let y = 0; y < size[1]; y++) {
        for (let x = 0; x < size[0]; x++)
          if (this.level.bricks.isSolid(x, y, z)) centres.push([along(0, x), along(1, y), along(2, z)]);
      }
    }
    place(this.bricks, centres);
    this.dug = this.level.dug;
  }

  private part(parent: THREE.Object3D, geometry: THREE.BufferGeometry, color: number, position: number[]): void {
    const mesh = this.stage.add(geometry, color);
    mesh.position.fromArray(position);
    parent.add(mesh);
  }
}

function place(copies: THREE.InstancedMesh, positions: [number, number, number][]): void {
  const matrix = new THREE.Matrix4();
  for (const [i, position] of positions.entries()) copies.setMatrixAt(i, matrix.setPosition(...position));
  copies.count = positions.length;
  copies.instanceMatrix.needsUpdate = true;
}
