// Lines of sight in a game's level, where the mesh is small and the call itself is much of the cost.
import { normalize } from "../../examples/stanford-dragon.js";
import type { Row } from "../harness/row.js";
import { dungeon, sightLines } from "../workloads/bots.js";
import { RAY_COUNT, rayContest } from "./rays.js";

export const levelRayRows = (): Row[] => [
  {
    name: "rays one by one, dungeon.obj",
    unit: "ms",
    run(context) {
      const level = dungeon();
      if (!level) {
        context.note("skipped: jobs/level/dungeon.obj is not in the folder that CAROM_DATA names");
        return [];
      }
      const mesh = normalize(level);
      return rayContest("raycastEach", mesh, sightLines(mesh, RAY_COUNT), context);
    },
  },
];
