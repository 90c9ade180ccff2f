import { withRoomFor } from "../harness/contest.js";
import type { Row } from "../harness/row.js";
import { type Models, triangleCount } from "../workloads/meshes.js";

export const memoryRows = ({ main }: Models): Row[] => [
  {
    name: `memory a triangle, ${main.name}`,
    unit: "bytes",
    run({ libraries, note }) {
      const mesh = main.load();
      note("with default settings, vertices included");
      return withRoomFor(mesh, libraries).map((library) => ({
        name: library.name,
        value: library.bytesHeld(mesh) / triangleCount(mesh),
      }));
    },
  },
];
