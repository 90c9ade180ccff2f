import { readModelFile } from "carom/io";
import { expect, test } from "vitest";
import { dataPath, hasData, readJson } from "../support/data.js";
import { expectNear } from "../support/expectations.js";
import { boundsOf, magnitudeOf } from "../support/vectors.js";
import { areaOf, facetsIn, volumeOf } from "./writers.js";

const files = hasData("formats") ? Object.entries(readJson("formats/expected.json")) : [];

test.skipIf(files.length === 0)("the files of real exporters have their count, bounds, area and volume", async () => {
  for (const [name, { triangles, bounds, area, signedVolume }] of files) {
    const facets = facetsIn(await readModelFile(dataPath(`formats/${name}`)));
    expect(facets.length, name).toBe(triangles);
    const found = boundsOf(facets.flat());
    for (const side of ["min", "max"])
      expectNear(found[side], bounds[side], 1e-6 * magnitudeOf([bounds.min, bounds.max]));
    expect(Math.abs(areaOf(facets) - area), name).toBeLessThanOrEqual(1e-4 * area);
    if (signedVolume === undefined) continue;
    expect(Math.abs(volumeOf(facets) - signedVolume), name).toBeLessThanOrEqual(1e-4 * Math.abs(signedVolume));
  }
});

test.skipIf(!hasData("jobs/cad"))("a PLY from MeshLab with undeclared values is read", async () => {
  const { parts, warnings } = await readModelFile(dataPath("jobs/cad/fuze_ascii.ply"));
  expect([parts[0].indices.length / 3, warnings]).toEqual([1000, [expect.stringMatching(/does not declare/)]]);
});
