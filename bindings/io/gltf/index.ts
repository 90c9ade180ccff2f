// Reads glTF 2, as .gltf or .glb. The terms (accessor, buffer view, primitive, skin) are those of Khronos's glTF 2.0
// specification. No accessor is decoded until the JSON has been checked and its counts added up.
// 1. Parse the JSON (container.ts), and list the meshes in the scene and the accessors that they need (plan.ts).
// 2. Load the buffers, and check what the counts would expand to (limits.ts).
// 3. Decode those accessors (decode.ts), and build the parts (parts.ts).
import type { Model } from "../model.js";
import { Container, type Resolve } from "./container.js";
import { decode } from "./decode.js";
import { unknownRequired } from "./extensions.js";
import { checkCounts, checkDecodedBytes, checkMeshBytes } from "./limits.js";
import { buildParts } from "./parts.js";
import { Planner } from "./plan.js";
import { DecodeRequest } from "./request.js";

/** `resolve` is asked once for each other file that holds geometry, with the URI as it is written. */
export async function readGltf(bytes: Uint8Array, resolve?: Resolve): Promise<Model> {
  const container = new Container(bytes, resolve);
  const warnings = new Set<string>();
  const request = new DecodeRequest(unknownRequired(container.root, warnings));
  const uses = new Planner(container.root, request, warnings).plan();

  const claimedBytes = checkCounts(uses);
  const contents = await container.loadBuffers([...request.bufferIndices.keys()]);
  checkDecodedBytes(request.decodedBytes, container.byteCount);
  checkMeshBytes(claimedBytes, container.byteCount);
  await decode(request, contents, container.byteCount);

  // A Draco stream may hold more than its accessors claim.
  const meshBytes = checkCounts(uses);
  const checkExtraBytes = (extra: number): void => checkMeshBytes(meshBytes + extra, container.byteCount);
  checkExtraBytes(0);
  return { parts: buildParts(uses, warnings, checkExtraBytes), unit: 1, up: "y", warnings: [...warnings] };
}
