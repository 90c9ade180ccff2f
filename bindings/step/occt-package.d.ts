// The part of occt-import-js that carom uses. The package has no declarations.
declare module "occt-import-js" {
  export interface OcctNode {
    name: string;
    /** Places in the result's `meshes`. */
    meshes: number[];
    children: OcctNode[];
  }
  export interface OcctMesh {
    name: string;
    attributes: { position: { array: number[] } };
    index: { array: number[] };
    /** The triangles of each face. */
    brep_faces: { first: number; last: number }[];
  }
  export type OcctResult = { success: false } | { success: true; root: OcctNode; meshes: OcctMesh[] };
  export interface OcctParameters {
    linearUnit: "millimeter";
    linearDeflectionType: "bounding_box_ratio" | "absolute_value";
    linearDeflection: number;
    angularDeflection: number;
  }
  export default function start(settings: {
    print(line: string): void;
    printErr(line: string): void;
    locateFile?: () => string;
  }): Promise<{ ReadStepFile(content: Uint8Array, parameters: OcctParameters): OcctResult }>;
}
