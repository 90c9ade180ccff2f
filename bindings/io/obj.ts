// Reads Wavefront OBJ: one statement per line, of which `v` (vertex), `f` (face), `o` (object) and `g` (group) matter
// here. A backslash continues a line. Format: "Object Files (.obj)", paulbourke.net/dataformats/obj.
import { describe } from "../runtime/error.js";
import type { EncodedText } from "./encoding.js";
import { addGroup, checkVertexCount, Faces, type Group } from "./faces.js";
import { NumberList } from "./list.js";
import type { Model } from "./model.js";
import { pointCloud } from "./points.js";
import { BACKSLASH, END, HASH, isDigit, isLineEnd, MINUS, Scanner, SPACE } from "./scanner.js";
import { SolidFinder } from "./solids.js";

const SLASH = 47;
const POINTS_AND_LINES = "Points and lines";

/** These end in a name or a path, so a backslash at their end joins lines only after a blank. */
const MATERIAL_STATEMENTS = ["usemtl", "mtllib", "usemap", "maplib"];
/** Known statements that define no point, line, face, curve or surface, and are skipped without a warning. */
const IGNORED_STATEMENTS =
  /^(v[pcw]|mg|lod|bevel|[cd]_interp|(shadow|trace)_obj|[cs]tech|cstype|deg|bmat|step|parm|trim|hole|scrv|sp|end|con)$/;
/** What exporters call the lack of a group. */
const NO_GROUP = ["", "default", "off", "(null)"];

/** `key` tells apart names that decode alike. */
interface Name {
  name: string;
  key: string;
}
const NO_NAME: Name = { name: "", key: "" };

interface ObjGroup extends Group, Name {
  /** The groups of one `o` statement share this. */
  object: Name;
}

const isComment = (text: Scanner): boolean =>
  text.peek() === HASH || (text.peek() === SLASH && text.peek(text.at + 1) === SLASH);

/** Makes one group of the groups of each solid that is split. It is named as its object, or as its first group. */
function joinSolids(groups: ObjGroup[], indices: Uint32Array, positions: Float64Array): ObjGroup[] {
  const joined = new Set<ObjGroup>();
  let finder: SolidFinder | undefined;
  for (let start = 0, end = 0; start < groups.length; start = end) {
    while (groups[end]?.object === groups[start].object) end++;
    if (end - start === 1) continue;
    finder ??= new SolidFinder(indices, positions);
    for (const solid of finder.find(groups.slice(start, end))) {
      const [first, ...rest] = solid.sort((a, b) => a.ranges[0] - b.ranges[0]);
      // The ranges do not overlap, so sorting their bounds keeps the pairs.
      first.ranges = solid.flatMap(({ ranges }) => ranges).sort((a, b) => a - b);
      if (first.object.name) Object.assign(first, NO_NAME);
      for (const group of rest) joined.add(group);
    }
  }
  return groups.filter((group) => !joined.has(group));
}

/** Names a part by its group, by its object if it has no group, or "object/group" if objects share a group name. */
function qualifyNames(groups: ObjGroup[]): void {
  const objectOf = new Map(groups.map(({ key, object }) => [key, object.key]));
  const shared = new Set(groups.filter(({ key, object }) => objectOf.get(key) !== object.key).map(({ key }) => key));
  for (const group of groups) {
    const object = group.object.name;
    if (object && !NO_GROUP.includes(group.name)) group.path = [object];
    if (NO_GROUP.includes(group.name)) group.name = object || group.name;
    else if (object && shared.has(group.key)) group.name = `${object}/${group.name}`;
  }
}

class ObjReader {
  private readonly text: Scanner;
  private readonly positions = new NumberList<Float64Array>(Float64Array);
  private vertexCount = 0;
  private readonly faces = new Faces(() => this.text.lineAt(this.text.at));
  /** A face may come before its vertices, so the highest vertex number is checked at the end. */
  private highestVertex = 0;
  private highestVertexAt = 0;

  private readonly groups: ObjGroup[] = [];
  private objectName = NO_NAME;
  private groupName = NO_NAME;
  /** The group that faces go to. It is made for its first face. */
  private group: ObjGroup | undefined;
  /** This object's ended groups, by name. A repeated name resumes its group, unless vertices have come in between. */
  private readonly resumable = new Map<string, { group: ObjGroup; vertexCount: number }>();
  private vertexCountAtLastFace = 0;
  /** Triples, one for each vertex that follows a face: the counts of vertices and indices so far, and its offset. */
  private readonly restarts = new NumberList<Uint32Array>(Uint32Array);

  /** For each kind of statement that is left out, the byte offset of the first. */
  private readonly leftOut = new Map<string, number>();
  private hasLines = false;

  constructor(source: EncodedText) {
    this.text = new Scanner(source, "OBJ");
  }

  read(): Model {
    const { text } = this;
    for (let byte = text.skipBlankLines(); byte !== END; byte = text.skipBlankLines()) {
      if (byte === HASH) text.skipLine();
      else if (text.takeWord("v")) this.readVertex();
      else if (text.takeWord("f")) this.readFace();
      else if (text.takeWord("vn") || text.takeWord("vt") || text.takeWord("s")) this.skipStatement();
      else if (isComment(text)) text.skipLine();
      else this.readOtherStatement();
    }
    this.endGroup();
    if (this.highestVertex > this.vertexCount) {
      const problem = `a face uses vertex ${this.highestVertex}, but the file has ${this.vertexCount}`;
      throw text.error(problem, this.highestVertexAt);
    }
    this.faces.checkFinite(this.vertexCount, (problem, at) => text.error(problem, at));
    if (this.faces.indices.length === 0 && !this.hasLines) this.leftOut.delete(POINTS_AND_LINES);
    const warnings = [...this.leftOut].map(([things, at]) => `${things} were left out, first on ${text.lineAt(at)}.`);
    text.checkCommas(warnings);
    text.checkNames(warnings);
    if (this.faces.indices.length === 0) return pointCloud(this.positions.view(), warnings);
    this.checkJoinedFiles(warnings);
    const groups = joinSolids(this.groups, this.faces.indices.items, this.positions.view());
    qualifyNames(groups);
    return { parts: this.faces.toParts(this.positions.view(), groups, text.reportRest), warnings };
  }

  /**
   * In files that were joined end to end, the last one's faces count from 1 again. So they reach back to earlier
   * vertices, and their highest number is that file's own count of vertices, or less if some are unused.
   */
  private checkJoinedFiles(warnings: string[]): void {
    if (this.highestVertex === this.vertexCount) return;
    const restarts = this.restarts.view();
    const indices = this.faces.indices.view();
    const cause = "as if OBJ files had been joined end to end";
    let lowest = Infinity;
    let highest = 0;
    let suspectAt = -1;
    for (let i = restarts.length - 3, end = indices.length; i >= 0; i -= 3) {
      for (; end > restarts[i + 1]; end--) {
        lowest = Math.min(lowest, indices[end - 1] + 1);
        highest = Math.max(highest, indices[end - 1] + 1);
      }
      const before = restarts[i];
      const after = this.vertexCount - before;
      if (lowest > before || highest > after) continue;
      if (highest === after) {
        const problem = `the faces from here on count their vertices from 1 again, ${cause}: open each file by itself`;
        throw this.text.error(problem, restarts[i + 2]);
      }
      if (lowest === 1) suspectAt = restarts[i + 2];
    }
    if (suspectAt < 0) return;
    warnings.push(`The faces after ${this.text.lineAt(suspectAt)} use earlier vertices and not the last, ${cause}.`);
  }

  /** Moves to the statement's next field, over joined lines too. Returns false if there is none. */
  private hasField(): boolean {
    const { text } = this;
    for (;;) {
      const byte = text.skipBlanks();
      if (byte !== BACKSLASH) return byte > SPACE && byte !== HASH && (byte !== SLASH || !isComment(text));
      const at = text.at++;
      if (!isLineEnd(text.skipBlanks())) throw text.expected("a number", at);
      if (text.skipBlankLines() === END) throw text.expected("the rest of the statement");
    }
  }

  private skipStatement(): void {
    const { text } = this;
    for (;;) {
      const start = text.at;
      text.skipLine();
      let last = text.at - 1;
      while (last > start && text.bytes[last] <= SPACE) last--;
      if (last < start || text.bytes[last] !== BACKSLASH || text.bytes.subarray(start, last).includes(HASH)) return;
      text.skipBlankLines();
    }
  }

  private readVertex(): void {
    if (this.vertexCount === this.vertexCountAtLastFace && this.vertexCount > 0) {
      this.restarts.push(this.vertexCount);
      this.restarts.push(this.faces.indices.length);
      this.restarts.push(this.text.at);
    }
    checkVertexCount(++this.vertexCount);
    for (let axis = 0; axis < 3; axis++) {
      this.hasField();
      const value = this.text.coordinate();
      if (Number.isNaN(value)) this.faces.noteNotFinite(this.vertexCount - 1, this.text.at);
      this.positions.push(value);
    }
    // A weight or a colour may follow.
    while (this.hasField()) {
      if (this.text.takeWord("v")) throw this.text.error("two vertices are on one line");
      this.text.skipWord();
    }
  }

  /** A corner is `v`, `v/vt`, `v//vn` or `v/vt/vn`. At the file's end, fewer slashes than the first mean a cut. */
  private readFace(): void {
    const { text, faces } = this;
    if (!this.group) this.startGroup();
    this.vertexCountAtLastFace = this.vertexCount;
    let firstSlashes = -1;
    while (this.hasField()) {
      const start = text.at;
      const number = text.integer("a vertex number");
      let slashes = 0;
      for (; slashes < 2 && text.peek() === SLASH; slashes++) {
        const byte = text.peek(++text.at);
        if (isDigit(byte) || byte === MINUS) text.integer("a number");
      }
      const next = text.peek();
      if (!text.endsWord(text.at) && next !== HASH && next !== BACKSLASH) throw text.expected("a vertex number", start);
      if (next === END && (slashes < firstSlashes || this.isCutAfterSlash(start))) {
        throw text.error("the file ends within a face");
      }
      if (firstSlashes < 0) firstSlashes = slashes;
      faces.addCorner(this.vertexOf(number, start));
    }
    if (faces.endFace() >= 3) return;
    if (text.peek() === END) throw text.error("the file ends within a face");
    this.leaveOut("Faces of fewer than three corners", text.at);
  }

  /** Whether the last corner ends in a slash and the corner before does not. Some exporters end every corner so. */
  private isCutAfterSlash(cornerStart: number): boolean {
    const { text } = this;
    let before = cornerStart - 1;
    while (text.bytes[before] <= SPACE) before--;
    return text.bytes[text.at - 1] === SLASH && text.bytes[before] !== SLASH;
  }

  /** In the file, vertices count from 1, or back from the latest if negative. The result counts from 0. */
  private vertexOf(number: number, at: number): number {
    if (number > this.highestVertex) {
      this.highestVertex = number;
      this.highestVertexAt = at;
    }
    if (number > 0) return number - 1;
    if (number === 0) throw this.text.error("a face uses vertex 0, but vertices count from 1", at);
    if (-number <= this.vertexCount) return this.vertexCount + number;
    throw this.text.error(`a face uses vertex ${number}, but only ${this.vertexCount} come before it`, at);
  }

  private startGroup(): void {
    const earlier = this.resumable.get(this.groupName.key);
    if (earlier?.vertexCount === this.vertexCount) this.group = earlier.group;
    else {
      this.group = { ...this.groupName, object: this.objectName, ranges: [] };
      addGroup(this.groups, this.group);
    }
    this.group.ranges.push(this.faces.indices.length);
  }

  private endGroup(): void {
    const { group } = this;
    if (!group) return;
    group.ranges.push(this.faces.indices.length);
    this.resumable.set(group.key, { group, vertexCount: this.vertexCountAtLastFace });
    this.group = undefined;
  }

  private readName(): string {
    const { text } = this;
    const start = text.at;
    const pieces = [text.restOfLine()];
    while (/(^|\s)\\$/.test(pieces[pieces.length - 1])) {
      pieces.push((pieces.pop() as string).slice(0, -1).trim());
      text.skipBlankLines();
      pieces.push(text.restOfLine());
      text.checkTextLength(start);
    }
    return pieces.join(" ").trim();
  }

  private readOtherStatement(): void {
    const { text } = this;
    const start = text.at;
    const keyword = text.word().toLowerCase();
    if (keyword === "o" || keyword === "g") {
      this.endGroup();
      const { at } = text;
      const spelt = this.readName();
      const name = { name: spelt, key: text.noteName(spelt, at) };
      this.groupName = keyword === "g" ? name : NO_NAME;
      if (keyword === "g") return;
      this.objectName = name;
      this.resumable.clear();
    } else if (keyword === "fo") this.readFace();
    else if (MATERIAL_STATEMENTS.includes(keyword)) this.readName();
    else {
      this.hasLines ||= keyword === "l";
      if (keyword === "p" || keyword === "l") this.leaveOut(POINTS_AND_LINES, start);
      else if (/^(curv2?|surf)$/.test(keyword)) this.leaveOut("Free-form curves and surfaces", start);
      else if (!IGNORED_STATEMENTS.test(keyword)) {
        // A keyword that is not a word may be a damaged vertex, and skipping that would renumber all later ones.
        if (!/^[a-z_]+$/.test(keyword)) throw text.error(`${describe(keyword)} is no statement`, start);
        this.leaveOut("Unknown statements", start);
      }
      this.skipStatement();
    }
  }

  private leaveOut(things: string, at: number): void {
    if (!this.leftOut.has(things)) this.leftOut.set(things, at);
  }
}

/** OBJ has no signature. A text counts as OBJ if it has a vertex or a face, or only what an empty scene is saved as. */
export function readObj(source: EncodedText): Model | undefined {
  let isEmptyScene = true;
  for (const text = new Scanner(source, "OBJ"); text.skipBlankLines() !== END; text.skipLine()) {
    if (text.takeWord("v") || text.takeWord("f")) return new ObjReader(source).read();
    isEmptyScene &&= isComment(text) || ["mtllib", "usemtl", "o", "g"].some((word) => text.takeWord(word));
  }
  return isEmptyScene ? { parts: [], warnings: [] } : undefined;
}
