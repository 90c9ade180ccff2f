// Writes small STEP AP214 files, whose geometry is known in closed form.
import { boxFaces, InstanceWriter, real, reals } from "../support/exchange-writer.js";

const MILLIMETRE = "(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.))";

export class StepWriter extends InstanceWriter {
  constructor(unit = "millimetre") {
    super("AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }");
    const application = this.add("APPLICATION_CONTEXT('automotive design')");
    this.productContext = this.add(`PRODUCT_CONTEXT('',${application},'mechanical')`);
    this.definitionContext = this.add(`PRODUCT_DEFINITION_CONTEXT('part definition',${application},'design')`);
    const length = this.lengthUnit(unit);
    const angle = this.add("(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.))");
    this.context = this.add(
      `(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT((${length},${angle})) REPRESENTATION_CONTEXT('',''))`,
    );
  }

  lengthUnit(unit) {
    if (unit !== "inch") return this.add(unit === "metre" ? MILLIMETRE.replace(".MILLI.", "$") : MILLIMETRE);
    const measure = this.add(`LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),${this.add(MILLIMETRE)})`);
    const exponents = this.add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)");
    return this.add(`(CONVERSION_BASED_UNIT('INCH',${measure}) LENGTH_UNIT() NAMED_UNIT(${exponents}))`);
  }

  point = (at) => this.add(`CARTESIAN_POINT('',${reals(at)})`);
  direction = (along) => this.add(`DIRECTION('',${reals(along)})`);
  vertex = (at) => this.add(`VERTEX_POINT('',${this.point(at)})`);

  axes(at = [0, 0, 0], z = [0, 0, 1], x = [1, 0, 0]) {
    return this.add(`AXIS2_PLACEMENT_3D('',${this.point(at)},${this.direction(z)},${this.direction(x)})`);
  }

  face(surface, loops) {
    return this.add(
      `ADVANCED_FACE('',(${loops.map((loop) => this.add(`FACE_BOUND('',${loop},.T.)`))}),${surface},.T.)`,
    );
  }

  /** Each use is an edge, and whether it is run through forwards. */
  loop(...uses) {
    const edges = uses.map(([edge, isForward]) => this.add(`ORIENTED_EDGE('',*,*,${edge},.${isForward ? "T" : "F"}.)`));
    return this.add(`EDGE_LOOP('',(${edges}))`);
  }

  solid(name, faces) {
    return this.add(`MANIFOLD_SOLID_BREP('${name}',${this.add(`CLOSED_SHELL('',(${faces}))`)})`);
  }

  box(size, at, name = "") {
    const made = new Map();
    const once = (key, make) => made.get(key) ?? made.set(key, make()).get(key);
    const toward = (a, b) => a.map((value, axis) => Math.sign(b[axis] - value));
    const use = (from, to) => {
      const isForward = toward(from, to).includes(1);
      const [a, b] = isForward ? [from, to] : [to, from];
      const edge = once(`${a} ${b}`, () => {
        const line = this.add(`LINE('',${this.point(a)},${this.add(`VECTOR('',${this.direction(toward(a, b))},1.)`)})`);
        return this.add(`EDGE_CURVE('',${[a, b].map((end) => once(`${end}`, () => this.vertex(end)))},${line},.T.)`);
      });
      return [edge, isForward];
    };
    const faces = boxFaces(size, at).map((corners) => {
      const [u, v] = [toward(corners[0], corners[1]), toward(corners[1], corners[2])];
      const normal = [0, 1, 2].map((k) => u[(k + 1) % 3] * v[(k + 2) % 3] - u[(k + 2) % 3] * v[(k + 1) % 3]);
      const loop = this.loop(...corners.map((corner, i) => use(corner, corners[(i + 1) % 4])));
      return this.face(this.add(`PLANE('',${this.axes(corners[0], normal, u)})`), [loop]);
    });
    return this.solid(name, faces);
  }

  /** Standing on `at`. */
  cylinder(radius, height, [x, y, z] = [0, 0, 0]) {
    const [low, high] = [z, z + height].map((level) => {
      const vertex = this.vertex([x + radius, y, level]);
      const circle = this.add(`CIRCLE('',${this.axes([x, y, level])},${real(radius)})`);
      return this.add(`EDGE_CURVE('',${vertex},${vertex},${circle},.T.)`);
    });
    const side = this.add(`CYLINDRICAL_SURFACE('',${this.axes([x, y, z])},${real(radius)})`);
    return this.solid("", [
      this.face(side, [this.loop([low, true]), this.loop([high, false])]),
      this.face(this.add(`PLANE('',${this.axes([x, y, z], [0, 0, -1])})`), [this.loop([low, false])]),
      this.face(this.add(`PLANE('',${this.axes([x, y, z + height])})`), [this.loop([high, true])]),
    ]);
  }

  closedSurface(surface, point) {
    return this.solid("", [this.face(this.add(surface), [this.add(`VERTEX_LOOP('',${this.vertex(point)})`)])]);
  }

  sphere = (radius) => this.closedSurface(`SPHERICAL_SURFACE('',${this.axes()},${real(radius)})`, [0, 0, -radius]);
  torus = (major, minor) =>
    this.closedSurface(`TOROIDAL_SURFACE('',${this.axes()},${real(major)},${real(minor)})`, [major + minor, 0, 0]);

  /** `components` are pairs of a product and where it is put. */
  product(name, solids, components = []) {
    const product = this.add(`PRODUCT('${name}','${name}','',(${this.productContext}))`);
    const formation = this.add(`PRODUCT_DEFINITION_FORMATION('','',${product})`);
    const definition = this.add(`PRODUCT_DEFINITION('design','',${formation},${this.definitionContext})`);
    const origin = this.axes();
    const places = components.map(([, at]) => this.axes(at));
    const type = solids.length > 0 ? "ADVANCED_BREP_SHAPE_REPRESENTATION" : "SHAPE_REPRESENTATION";
    const shape = this.add(`${type}('',(${[origin, ...places, ...solids]}),${this.context})`);
    this.add(`SHAPE_DEFINITION_REPRESENTATION(${this.add(`PRODUCT_DEFINITION_SHAPE('','',${definition})`)},${shape})`);
    components.forEach(([component], i) => {
      const use = this.add(`NEXT_ASSEMBLY_USAGE_OCCURRENCE('${i}','','',${definition},${component.definition},$)`);
      const move = this.add(`ITEM_DEFINED_TRANSFORMATION('','',${component.origin},${places[i]})`);
      const relation = this.add(
        `(REPRESENTATION_RELATIONSHIP('','',${component.shape},${shape}) REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(${move}) SHAPE_REPRESENTATION_RELATIONSHIP())`,
      );
      const usedShape = this.add(`PRODUCT_DEFINITION_SHAPE('','',${use})`);
      this.add(`CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(${relation},${usedShape})`);
    });
    return { definition, shape, origin };
  }
}

/** One block, from the origin to (10, 20, 30). */
export function blockFile(unit) {
  const step = new StepWriter(unit);
  step.product("Block", [step.box([10, 20, 30])]);
  return step;
}
