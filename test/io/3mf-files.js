// Writes zip archives and 3MF files for the tests: by hand and with Node's zlib, so that they can be malformed.
import { gzipSync } from "node:zlib";
import { fan } from "../support/meshes.js";

export const CORE = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02";
export const PRODUCTION = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06";

const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const u64 = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);

/**
 * `files` has the content for each name. The other fields of the layout replace the true `flags`, `method`, `crc`,
 * `size` or `data` of the entry named `only`, or of all.
 */
export function zipOf(files, { isZip64, hasDescriptors, comment = "", only, ...fields } = {}) {
  const body = [];
  const directory = [];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, content] = [Buffer.from(path), Buffer.from(text)];
    // Gzip is a header of 10 bytes, deflate, the CRC and the size.
    const gzip = gzipSync(content);
    const {
      flags = hasDescriptors ? 8 : 0,
      method = 8,
      crc = gzip.readUint32LE(gzip.length - 8),
      size = content.length,
      data = method ? gzip.subarray(10, -8) : content,
    } = !only || only === path ? fields : {};
    const start = u16(45, flags, method, 0, 33);
    const sizes = isZip64 ? u32(crc, -1, -1) : u32(crc, data.length, size);
    // A field of another kind comes first.
    const extra = Buffer.concat(isZip64 ? [u16(0x5455, 2, 0, 1, 24), u64(size, data.length, offset)] : []);
    const local = [u32(0x04034b50), start, hasDescriptors ? u32(0, 0, 0) : sizes, u16(name.length, extra.length)];
    const descriptor = hasDescriptors ? [u32(0x08074b50, crc), (isZip64 ? u64 : u32)(data.length, size)] : [];
    body.push(Buffer.concat([...local, name, extra, data, ...descriptor]));
    directory.push(u32(0x02014b50), u16(45), start, sizes, u16(name.length, extra.length, 0, 0, 0));
    directory.push(u32(0, isZip64 ? -1 : offset), name, extra);
    offset += body.at(-1).length;
  }
  const [count, { length }] = [body.length, Buffer.concat(directory)];
  const end64 = [u32(0x06064b50), u64(44), u16(45, 45), u32(0, 0), u64(count, count, length, offset)];
  const locator = [u32(0x07064b50, 0), u64(offset + length), u32(1)];
  const end = isZip64
    ? [...end64, ...locator, u32(0x06054b50, 0, -1, -1, -1)]
    : [u32(0x06054b50, 0), u16(count, count), u32(length, offset)];
  return Buffer.concat([...body, ...directory, ...end, u16(comment.length), Buffer.from(comment)]);
}

export const relationshipsOf = (target, type = "2013/01/3dmodel") =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="a" Target="${target}" Type="http://schemas.microsoft.com/3dmanufacturing/${type}"/>
</Relationships>`;

export const START = "3D/3dmodel.model";

export const threeMf = (model, files, layout) =>
  zipOf({ "_rels/.rels": relationshipsOf(`/${START}`), [START]: model, ...files }, layout);

/** Each item is the text of its attributes. */
export const modelOf = (objects, items = ['objectid="1"'], attributes = "") => `<?xml version="1.0" encoding="UTF-8"?>
<model xmlns="${CORE}" xmlns:p="${PRODUCTION}" ${attributes}>
<resources>
${objects}</resources>
<build>${items.map((item) => `<item ${item}/>`).join("")}</build>
</model>`;

/** Takes a solid, as the writers of the other formats do. */
export function objectOf(id, { name, vertices, faces }, attributes = "") {
  return `<object id="${id}" name="${name}" ${attributes}><mesh><vertices>
${vertices.map(([x, y, z]) => `<vertex x="${x}" y="${y}" z="${z}"/>\n`).join("")}</vertices><triangles>
${faces
  .flatMap(fan)
  .map(([a, b, c]) => `<triangle v1="${a}" v2="${b}" v3="${c}"/>\n`)
  .join("")}</triangles></mesh></object>\n`;
}

export const componentsOf = (id, components, attributes = "") =>
  `<object id="${id}" ${attributes}><components>${components.map((text) => `<component ${text}/>`).join("")}</components></object>\n`;
