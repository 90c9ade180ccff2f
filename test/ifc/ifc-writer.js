// Writes small IFC files, whose geometry is known in closed form.
import { InstanceWriter, real, reals } from "../support/exchange-writer.js";

export class IfcWriter extends InstanceWriter {
  /** `unit` gives the instance of the unit of length. */
  constructor({ schema = "IFC4", unit = (ifc) => ifc.metre() } = {}) {
    super(schema);
    this.context = this.add(`IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-5,${this.axes()},$)`);
    const units = unit ? this.add(`IFCUNITASSIGNMENT((${unit(this)}))`) : "$";
    this.project = this.rooted("IFCPROJECT", "Project", `$,$,$,(${this.context}),${units}`);
  }

  metre(prefix = "$") {
    return this.add(`IFCSIUNIT(*,.LENGTHUNIT.,${prefix},.METRE.)`);
  }

  converted(name, factor, base) {
    const measure = this.add(`IFCMEASUREWITHUNIT(IFCLENGTHMEASURE(${real(factor)}),${base})`);
    const exponents = this.add("IFCDIMENSIONALEXPONENTS(1,0,0,0,0,0,0)");
    return this.add(`IFCCONVERSIONBASEDUNIT(${exponents},.LENGTHUNIT.,'${name}',${measure})`);
  }

  /** The GUID of the instance "#7" is `guidOf("#7")`. */
  rooted(type, name, rest) {
    return this.add(`${type}('${guidOf(`#${this.lines.length + 1}`)}',$,'${name}',$,${rest})`);
  }

  point = (at) => this.add(`IFCCARTESIANPOINT(${reals(at)})`);
  direction = (along) => this.add(`IFCDIRECTION(${reals(along)})`);

  /** Turned about z, so that its x axis is along `x`. */
  axes(at = [0, 0, 0], x = [1, 0, 0]) {
    return this.add(`IFCAXIS2PLACEMENT3D(${this.point(at)},${this.direction([0, 0, 1])},${this.direction(x)})`);
  }

  placement(at, x, parent = "$") {
    return this.add(`IFCLOCALPLACEMENT(${parent},${this.axes(at, x)})`);
  }

  extrusion(profile, height, at) {
    return this.add(`IFCEXTRUDEDAREASOLID(${profile},${this.axes(at)},${this.direction([0, 0, 1])},${real(height)})`);
  }

  /** From `at` to `at + size`. */
  box([x, y, z], at) {
    const centre = this.add(`IFCAXIS2PLACEMENT2D(${this.point([x / 2, y / 2])},$)`);
    return this.extrusion(this.add(`IFCRECTANGLEPROFILEDEF(.AREA.,$,${centre},${real(x)},${real(y)})`), z, at);
  }

  cylinder(radius, height) {
    const centre = this.add(`IFCAXIS2PLACEMENT2D(${this.point([0, 0])},$)`);
    return this.extrusion(this.add(`IFCCIRCLEPROFILEDEF(.AREA.,$,${centre},${real(radius)})`), height);
  }

  /** `faces` are lists of corners. */
  brep(faces) {
    const face = (corners) => {
      const loop = this.add(`IFCPOLYLOOP((${corners.map(this.point)}))`);
      return this.add(`IFCFACE((${this.add(`IFCFACEOUTERBOUND(${loop},.T.)`)}))`);
    };
    return this.add(`IFCFACETEDBREP(${this.add(`IFCCLOSEDSHELL((${faces.map(face)}))`)})`);
  }

  faceSet(faces) {
    const points = this.add(`IFCCARTESIANPOINTLIST3D((${faces.flat().map(reals)}))`);
    const triangles = faces.map((_, i) => `(${[1, 2, 3].map((k) => 4 * i + k)}),(${[1, 3, 4].map((k) => 4 * i + k)})`);
    return this.add(`IFCTRIANGULATEDFACESET(${points},$,.T.,(${triangles}),$)`);
  }

  representation(items, identifier = "Body") {
    return this.add(`IFCSHAPEREPRESENTATION(${this.context},'${identifier}','SolidModel',(${items}))`);
  }

  map(items) {
    return this.add(`IFCREPRESENTATIONMAP(${this.axes()},${this.representation(items)})`);
  }

  mapped(map, at = [0, 0, 0], isMirrored = false) {
    const [x, y, z] = [
      [isMirrored ? -1 : 1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
    ].map(this.direction);
    const operator = this.add(`IFCCARTESIANTRANSFORMATIONOPERATOR3D(${x},${y},${this.point(at)},1.,${z})`);
    return this.add(`IFCMAPPEDITEM(${map},${operator})`);
  }

  /** `others` are more representations. */
  element(type, name, items, placement = this.placement(), others = []) {
    const representations = [...others, ...(items.length > 0 ? [this.representation(items)] : [])];
    const shape = representations.length > 0 ? this.add(`IFCPRODUCTDEFINITIONSHAPE($,$,(${representations}))`) : "$";
    return this.rooted(type, name, `$,${placement},${shape},$${this.schema === "IFC2X3" ? "" : ",$"}`);
  }

  mapConversion(origin, xAxis = [1, 0], unit = "$") {
    const system = this.add(`IFCPROJECTEDCRS('EPSG:25832',$,$,$,$,$,${unit})`);
    return this.add(`IFCMAPCONVERSION(${this.context},${system},${[...origin, ...xAxis].map(real)},$)`);
  }

  place = (type, name) => this.rooted(type, name, "$,$,$,$,.ELEMENT.,$");
  aggregate = (whole, ...parts) => this.rooted("IFCRELAGGREGATES", "", `${whole},(${parts})`);
  contain = (place, ...elements) => this.rooted("IFCRELCONTAINEDINSPATIALSTRUCTURE", "", `(${elements}),${place}`);
  cut = (element, opening) => this.rooted("IFCRELVOIDSELEMENT", "", `${element},${opening}`);
}

export const guidOf = (reference) => reference.slice(1).padStart(22, "0");

/** One wall, from the origin to (4, 0.25, 3). */
export function wallFile(name = "Wall", options = {}) {
  const ifc = new IfcWriter(options);
  ifc.element("IFCWALL", name, [ifc.box([4, 0.25, 3])]);
  return ifc;
}
