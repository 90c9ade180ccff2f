// The findings as BCF 2.1, the BIM Collaboration Format: a zip with a folder for each topic. Its schemas are in
// buildingSMART's repository BCF-XML, and fix the order of the elements.
import { basename } from "node:path";
import { type Assembly, type PartId, titleOf, titleOfEarlier, withoutFolders } from "./assembly.js";
import type { EarlierFinding } from "./baseline.js";
import { type Finding, isOverlap } from "./findings.js";
import { formatLength } from "./format.js";
import { convertBounds, describeFrame, type Frame } from "./frame.js";
import { type Bounds, diagonalOf, vectorOf } from "./measure.js";
import { uuidOf } from "./topics.js";
import { markedZipOf, markedZipStart } from "./zip.js";

const VERSION_ENTRY = "bcf.version";
export const BCF_START = markedZipStart(VERSION_ENTRY);

const BCF_FRAME: Frame = { unit: 1, up: "z" };
const AUTHOR = "carom";
/** Of part A and part B: orange and blue, as in the HTML report. */
const COLOURS = ["FF9838", "3FB4FF"];
const IFC_GUID = /^[\w$]{22}$/;
/** Horizontal, in degrees. */
const FIELD_OF_VIEW = 60;
/** In diagonals of what is shown. On a wide screen the vertical field of view is 36°, which takes 1.6. */
const CAMERA_DISTANCE = 2;
/** In metres. A hairline overlap is shown with this much of its surroundings, unless the parts are smaller. */
const LEAST_DIAGONAL = 0.5;
/** Two perpendicular unit vectors: from above and along no axis, so that no wall is seen edge-on. */
const [DIRECTION, UP] = [
  [-0.48, 0.64, -0.6],
  [-0.36, 0.48, 0.8],
];

interface Topic {
  guid: string;
  status: "Open" | "Closed";
  title: string;
  labels: string[];
  /** Lines. */
  description: string[];
  parts: PartId[];
  bounds: Bounds;
  /** The diagonal of the larger part, or Infinity. */
  size: number;
}

/** Markup that is complete, as opposed to text that is yet to be escaped. */
interface Xml {
  xml: string;
}

/** XML 1.0 has no way to write most control characters, a lone surrogate, U+FFFE or U+FFFF. */
const escapeXml = (text: string): string =>
  text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function element(name: string, content: string | number | Xml[], attributes: Record<string, string> = {}): Xml {
  const start = Object.entries(attributes).reduce((tag, [key, value]) => `${tag} ${key}="${escapeXml(value)}"`, name);
  const inner = Array.isArray(content) ? content.map(({ xml }) => xml).join("") : escapeXml(String(content));
  return { xml: `<${start}>${inner}</${name}>` };
}

const documentOf = ({ xml }: Xml): string => `<?xml version="1.0" encoding="UTF-8"?>\n${xml}\n`;

const vectorElement = (name: string, vector: number[]): Xml =>
  element(
    name,
    vector.map((value, axis) => element("XYZ"[axis], value)),
  );

/** A mesh that was exported from IFC often has the GUID for its name. */
function componentOf({ id, name }: PartId): Xml {
  const tag = id || name;
  return element(
    "Component",
    id && IFC_GUID.test(id) ? [] : [element("AuthoringToolId", tag)],
    IFC_GUID.test(tag) ? { IfcGuid: tag } : {},
  );
}

function cameraOf({ bounds: asFound, size }: Topic, frame: Frame): Xml {
  const bounds = convertBounds(asFound, frame, BCF_FRAME);
  const distance = CAMERA_DISTANCE * Math.max(diagonalOf(bounds), Math.min(LEAST_DIAGONAL, size * (frame.unit ?? 1)));
  const eye = vectorOf((axis) => (bounds.min[axis] + bounds.max[axis]) / 2 - distance * DIRECTION[axis]);
  return element("PerspectiveCamera", [
    vectorElement("CameraViewPoint", eye),
    vectorElement("CameraDirection", DIRECTION),
    vectorElement("CameraUpVector", UP),
    element("FieldOfView", FIELD_OF_VIEW),
  ]);
}

function entriesOf(topic: Topic, index: number, date: string, { models, frame }: Assembly): [string, string][] {
  const { guid, parts } = topic;
  const components = parts.map(componentOf);
  const view = [
    element("Components", [
      element("Selection", components),
      element("Visibility", [], { DefaultVisibility: "true" }),
      element(
        "Coloring",
        components.map((component, i) => element("Color", [component], { Color: COLOURS[i] })),
      ),
    ]),
    cameraOf(topic, frame),
  ];
  // Viewpoints are immutable in BCF, so one that differs has another GUID.
  const viewpoint = { Guid: uuidOf(guid + JSON.stringify(view)) };
  const files = models.filter(({ file }) => parts.some((part) => part.file === file));
  const fields = [
    element("Title", topic.title),
    element("Index", index),
    ...topic.labels.map((label) => element("Labels", label)),
    element("CreationDate", date),
    element("CreationAuthor", AUTHOR),
    // Programs that already have the topic take the newer of the two.
    element("ModifiedDate", date),
    element("ModifiedAuthor", AUTHOR),
    element("Description", topic.description.join("\n")),
  ];
  const markup = element("Markup", [
    element(
      "Header",
      files.map(({ file }) => element("File", [element("Filename", basename(file))])),
    ),
    element("Topic", fields, { Guid: guid, TopicType: "Clash", TopicStatus: topic.status }),
    element("Viewpoints", [element("Viewpoint", "viewpoint.bcfv")], viewpoint),
  ]);
  return [
    [`${guid}/`, ""],
    [`${guid}/markup.bcf`, documentOf(markup)],
    [`${guid}/viewpoint.bcfv`, documentOf(element("VisualizationInfo", view, viewpoint))],
  ];
}

const describeParts = (parts: PartId[]): string[] =>
  parts.map(
    ({ name, type, id, path }, i) => `${"AB"[i]}: ${[name, type, id, path.join(" / ")].filter(Boolean).join(", ")}`,
  );

function openTopicOf(finding: Finding, assembly: Assembly): Topic {
  const { a, b, relation, depth, distance, volume, status, bounds } = finding;
  const measures = isOverlap(finding)
    ? [`Depth ${formatLength(depth, 4)} or more.`]
    : [`Gap ${formatLength(distance, 4)}.`];
  if (volume) measures.push(`Volume ${formatLength(volume, 4)}.`);
  return {
    guid: finding.topic as string,
    status: "Open",
    title: `${titleOf(a, assembly)} and ${titleOf(b, assembly)} (${relation})`,
    labels: status ? [status] : [],
    description: [[...measures, ...describeFrame({ unit: assembly.unit })].join(" "), ...describeParts([a.id, b.id])],
    parts: [a.id, b.id],
    bounds,
    size: Math.max(a.size, b.size),
  };
}

function closedTopicOf({ a, b, relation, bounds, topic }: EarlierFinding, assembly: Assembly): Topic {
  return {
    guid: topic as string,
    status: "Closed",
    title: `${titleOfEarlier(a, assembly)} and ${titleOfEarlier(b, assembly)} (${relation})`,
    labels: ["resolved"],
    description: ["These parts no longer clash.", ...describeParts([a, b])],
    parts: [a, b],
    bounds,
    size: Infinity,
  };
}

/** What a camera has to assume of the files. */
export function bcfWarningsFor({ unit, up }: Frame): string[] {
  const assumed = [...(unit ? [] : [["be in metres", "--unit"]]), ...(up ? [] : [["have z up", "--up"]])];
  if (assumed.length === 0) return [];
  const [facts, flags] = [0, 1].map((i) => assumed.map((words) => words[i]).join(" and "));
  return [`the BCF's cameras take the files to ${facts}. If that is wrong, give ${flags}`];
}

/** A resolved pair is a closed topic, so that importing the file closes it. */
export function bcfOf(clashes: Finding[], resolved: EarlierFinding[], asLoaded: Assembly): Uint8Array {
  const assembly = { ...asLoaded, models: withoutFolders(asLoaded.models) };
  const topics = [
    ...clashes.map((finding) => openTopicOf(finding, assembly)),
    ...resolved.map((pair) => closedTopicOf(pair, assembly)),
  ];
  const date = new Date().toISOString();
  const version = documentOf(element("Version", [element("DetailedVersion", "2.1")], { VersionId: "2.1" }));
  return markedZipOf([
    [VERSION_ENTRY, version],
    ...topics.flatMap((topic, i) => entriesOf(topic, i + 1, date, assembly)),
  ]);
}
