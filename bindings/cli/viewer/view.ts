// The 3D view and its buttons: the whole model translucent, a dot for each listed clash, and the chosen pair in colour.
import * as THREE from "three";
import { Camera } from "./camera.js";
import { find } from "./dom.js";
import { Dots, dotMaterial } from "./dots.js";
import type { Row } from "./list.js";
import { boxOf, IN_FRONT, Models, translucent } from "./models.js";
import { isPresent, type Pair, type Report, type ReportBody, type ReportClash } from "./report.js";

/** The style sheet has the same two colours, for the parts' marks. */
const COLOR_A = 0xff9838;
const COLOR_B = 0x3fb4ff;
const COLOR_MODEL = 0xaebbd0;
const COLOR_BACKDROP = 0x465268;

interface View {
  /** Draws the chosen row, or else the pairs that are listed. It flies there if the choice is another. */
  show(listed: Pair[], chosen?: Row): void;
  /** Flies back to what is shown. */
  fly(): void;
}

const diagonalOf = (box: THREE.Box3): number => box.getSize(new THREE.Vector3()).length();

/** Throws where there is no WebGL. */
export function createView(report: Report): View {
  const scene = new THREE.Scene();
  const camera = new Camera(find("canvas"), scene);
  const whole = report.bodies.reduce((box, body) => box.union(boxOf(body)), new THREE.Box3());
  const centre = whole.getCenter(new THREE.Vector3());
  const scale = 2 / (diagonalOf(whole) || 1);
  const models = new Models(report);
  const painters = [models.painter(COLOR_A), models.painter(COLOR_B)];

  const surroundings = new THREE.Mesh(models.merged(centre), translucent(COLOR_MODEL, 0));
  const dots = new Dots(report.pairs.length, centre);
  const marker = new THREE.Points(new THREE.BufferGeometry().setFromPoints([new THREE.Vector3()]), dotMaterial(10));
  const outline = new THREE.Box3Helper(new THREE.Box3());
  outline.material = new THREE.LineBasicMaterial({ opacity: 0.8, ...IN_FRONT });
  const painted = new THREE.Group();
  const front = Object.assign(new THREE.Group().add(marker, outline), { renderOrder: 2 });
  const dotsInFront = Object.assign(new THREE.Group().add(dots), { renderOrder: 2 });
  // `world` holds what is in model coordinates, and centres it. `upright` scales all to a radius of 1, and turns it.
  const world = new THREE.Group().add(painted, front);
  world.position.copy(centre).negate();
  const upright = new THREE.Group().add(surroundings, dotsInFront, world);
  upright.scale.setScalar(scale);
  const sun = new THREE.DirectionalLight(0xffffff, 1.6);
  sun.position.set(1, 3, 2);
  scene.add(upright, sun, new THREE.HemisphereLight(0xffffff, 0x556070, 1.5));

  const bodiesOf = ({ a, b }: ReportClash): ReportBody[] =>
    [a, b].map((part) => report.bodies[report.parts[part].body]);

  /** The clash's bounds, with enough round them to see how the two parts meet. */
  function frameOf(clash: ReportClash): THREE.Box3 {
    const box = boxOf(clash.bounds);
    const smaller = Math.min(...bodiesOf(clash).map((body) => diagonalOf(boxOf(body))));
    return box.expandByScalar(THREE.MathUtils.clamp(diagonalOf(box) / 2, smaller / 30, smaller / 5));
  }

  let frame = whole;
  /** The pair, or the key of the group, that the camera last flew to. Null before the first flight. */
  let subject: unknown = null;
  let areOthersShown = true;

  function fly(): void {
    camera.flyTo(world.localToWorld(frame.getCenter(new THREE.Vector3())), (scale * diagonalOf(frame)) / 2 || 1);
  }

  function restyle(): void {
    const hasParts = painted.children.length > 0;
    find("#others").hidden = !hasParts;
    surroundings.visible = areOthersShown || !hasParts;
    // Many translucent layers add up to their full colour, so a dark one is used behind a chosen pair.
    surroundings.material.color.set(hasParts ? COLOR_BACKDROP : COLOR_MODEL);
    surroundings.material.opacity = hasParts ? 0.12 : Math.min(0.2, 0.8 / Math.cbrt(report.bodies.length));
    camera.redraw();
  }

  function showClash(clash: ReportClash): void {
    painted.add(...bodiesOf(clash).map((body, side) => painters[side](body)));
    marker.position.fromArray(clash.point);
    outline.box.copy(boxOf(clash.bounds));
    dots.mark([]);
    frame = frameOf(clash);
  }

  /** A group is framed, and its part is painted. A resolved pair has no dot, so it leaves the bare model. */
  function showDots(listed: Pair[], chosen?: Row): void {
    const group = chosen?.pair ? undefined : chosen?.group;
    const clashes = (chosen ? (group?.pairs ?? []) : listed).filter(isPresent);
    dots.mark(clashes);
    frame = whole;
    if (!group || clashes.length === 0) return;
    frame = clashes.reduce((box, clash) => box.union(frameOf(clash)), new THREE.Box3());
    if (typeof group.key !== "string") painted.add(painters[0](report.bodies[group.key.body]));
  }

  function show(listed: Pair[], chosen?: Row): void {
    const clash = chosen?.pair && isPresent(chosen.pair) ? chosen.pair : undefined;
    painted.clear();
    front.visible = clash !== undefined;
    if (clash) showClash(clash);
    else showDots(listed, chosen);
    restyle();
    const former = subject;
    subject = chosen?.pair ?? chosen?.group?.key;
    if (subject !== former) fly();
  }

  function setUpAxis(axis: Report["up"]): void {
    upright.rotation.x = axis === "z" ? -Math.PI / 2 : 0;
    find("#up").textContent = `${axis.toUpperCase()} is up`;
    find("#up").onclick = () => {
      setUpAxis(axis === "y" ? "z" : "y");
      fly();
    };
  }

  find("#others").onclick = () => {
    areOthersShown = !areOthersShown;
    find("#others").ariaPressed = String(areOthersShown);
    restyle();
  };
  setUpAxis(report.up);
  find("#up").hidden = !report.isUpGuessed;
  return { show, fly };
}
