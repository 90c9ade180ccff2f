// Builds a mesh's BVH on a pool, top down. To "plan" a range of triangles is to split it without writing nodes yet.
// 1. Compute each triangle's build primitive (its AABB and index), in parallel ranges.
// 2. Plan the top nodes, a level at a time and a node per task, until each range is small enough for one task. A very
//    large root is itself shared among tasks.
// 3. Plan the subtree over each of those ranges.
// 4. Number the nodes and leaves in preorder, and allocate the BVH at its exact size.
// 5. Write the subtrees in parallel, and then the top nodes, bottom up, on this thread.
// Each range is split as one thread would split it, so the BVH is the same as the serial one.
import {
  BUILD_PRIMITIVE_BYTES,
  BUILD_RANGE_BYTES,
  BVH_NODE_BYTES,
  MESH_BYTES,
  MIN_STRIPED_TRIANGLES,
  PLAN_LEAF_COUNT,
  PLAN_LINKS,
  PLAN_NODE_COUNT,
  PLAN_SUBTREES,
  ROOT_SPLIT_BYTES,
  ROOT_STRIPES,
} from "../../assembly/memory/records.js";
import { type MeshData, type MeshOptions, type MeshShape, meshFrom, meshStoreOf, readSource } from "../shapes/mesh.js";
import { type MeshStore, TRIPLE_BYTES } from "../shapes/mesh-store.js";
import type { Job } from "./job.js";
import { takeInput } from "./mesh-input.js";
import type { Region } from "./protocol.js";
import { PER_TASK } from "./task-group.js";

/** This many triangles take about a millisecond, which is less than their messages would take. */
const MIN_TASK_TRIANGLES = 4096;
/** Keeps a task short, since an abort cannot stop one that is running. */
const MAX_TASK_TRIANGLES = 1 << 17;
const TASKS_PER_THREAD = 4;
const BVH_WIDTH = 4;
/** Progress counts each triangle once for its primitive, four times for its plan and twice for its leaf. */
const WEIGHTS = { primitive: 1, plan: 4, leaf: 2, all: 7 };

/** What one task plans: a whole subtree, or one top node with the leaves directly under it. */
interface Section {
  // Its range of build primitives.
  first: number;
  count: number;
  depth: number;
  isSubtree: boolean;
  plan: Region;
  /** The sections under a top node, by child index, 0 to 3. */
  children: Map<number, Section>;
  firstNode: number;
  firstLeaf: number;
}

class Builder {
  readonly #job: Job;
  readonly #store: MeshStore;
  readonly #indices: number;
  readonly #primitives: number;
  readonly #taskTriangles: number;
  #done = 0;

  constructor(job: Job, store: MeshStore, indices: number) {
    this.#job = job;
    this.#store = store;
    this.#indices = indices;
    this.#primitives = job.reserveInParts(store.triangleCount * BUILD_PRIMITIVE_BYTES);
    const perTask = Math.ceil(store.triangleCount / (job.threads * TASKS_PER_THREAD));
    this.#taskTriangles = Math.min(Math.max(perTask, MIN_TASK_TRIANGLES), MAX_TASK_TRIANGLES);
  }

  async build(): Promise<void> {
    const { record, triangleCount } = this.#store;
    const { kernels } = this.#job.scratch;
    await this.#makePrimitives();
    const isStriped = triangleCount >= MIN_STRIPED_TRIANGLES;
    const root = isStriped ? await this.#splitRoot() : this.#newSection(0, triangleCount, 0);
    const subtrees = await this.#splitTop(isStriped ? [...root.children.values()] : [root]);
    await this.#plan(subtrees.sort((a, b) => b.count - a.count));
    const sections = this.#assignOffsets(this.#nodeOver([root]));
    await this.#write(subtrees);
    for (const { isSubtree, plan, firstNode, firstLeaf } of sections.reverse()) {
      if (!isSubtree) kernels.writeSubtreeTask(record, this.#indices, this.#primitives, plan[0], firstNode, firstLeaf);
    }
    kernels.recordCost(record);
    this.#addProgress(WEIGHTS.all * triangleCount - this.#done);
  }

  #addProgress(steps: number): void {
    this.#done += steps;
    this.#job.report(Math.floor(this.#done / WEIGHTS.all), this.#store.triangleCount);
  }

  #planWord({ plan }: Section, index: number): number {
    return this.#job.scratch.heap.u32[(plan[0] >>> 2) + index];
  }

  #primitivesOf({ first, count }: Pick<Section, "first" | "count">): Region {
    return [this.#primitives + first * BUILD_PRIMITIVE_BYTES, count * BUILD_PRIMITIVE_BYTES];
  }

  #newSection(first: number, count: number, depth: number, isSubtree = count <= this.#taskTriangles): Section {
    const bytes = this.#job.scratch.kernels.planBytes(isSubtree ? count : 0);
    const plan: Region = [this.#job.reserveInParts(bytes), bytes];
    return { first, count, depth, isSubtree, plan, children: new Map(), firstNode: 0, firstLeaf: 0 };
  }

  #makePrimitives(): Promise<void> {
    const { record, triangleCount } = this.#store;
    const ranges = Array.from({ length: Math.ceil(triangleCount / this.#taskTriangles) }, (_, i) => ({
      first: i * this.#taskTriangles,
      count: Math.min(this.#taskTriangles, triangleCount - i * this.#taskTriangles),
    }));
    return this.#job.run({
      tasks: ranges.map((range) => ({
        args: [range.first, range.first + range.count],
        writes: [this.#primitivesOf(range)],
      })),
      callFor: () => ({
        kernel: ["writeBuildPrimitives", record, this.#indices, PER_TASK, PER_TASK, this.#primitives],
      }),
      onResult: ({ task }) => this.#addProgress(WEIGHTS.primitive * ranges[task].count),
    });
  }

  #plan(sections: Section[]): Promise<void> {
    return this.#job.run({
      tasks: sections.map((section) => ({
        args: [section.plan[0], section.first, section.count, section.depth, Number(section.isSubtree)],
        reads: [this.#primitivesOf(section)],
        writes: [this.#primitivesOf(section), section.plan],
      })),
      callFor: () => ({
        kernel: [
          "planSubtreeTask",
          this.#store.record,
          this.#primitives,
          PER_TASK,
          PER_TASK,
          PER_TASK,
          PER_TASK,
          PER_TASK,
        ],
      }),
      onResult: ({ task }) => sections[task].isSubtree && this.#addProgress(WEIGHTS.plan * sections[task].count),
    });
  }

  /** Plans the root in stripes (assembly/bvh/root-split.ts). */
  async #splitRoot(): Promise<Section> {
    const { scratch } = this.#job;
    const { kernels } = scratch;
    const ranges = this.#job.reserveInParts(ROOT_SPLIT_BYTES);
    const stripes = Array.from({ length: ROOT_STRIPES }, (_, stripe) => [stripe]);
    kernels.startRootSplit(ranges, this.#primitives, this.#store.triangleCount);
    while (kernels.continueRootSplit(ranges))
      await this.#job.runInPlace(stripes, (stripe) => ["partitionStripe", ranges, stripe]);
    return this.#nodeOver(
      Array.from({ length: BVH_WIDTH }, (_, lane) => {
        const [start, count] = scratch.view(Uint32Array, ranges + lane * BUILD_RANGE_BYTES, 2);
        return this.#newSection((start - this.#primitives) / BUILD_PRIMITIVE_BYTES, count, 1);
      }),
    );
  }

  /** Returns the subtrees that are left to plan. */
  async #splitTop(top: Section[]): Promise<Section[]> {
    const subtrees: Section[] = [];
    for (let level = top; level.length > 0; ) {
      subtrees.push(...level.filter(({ isSubtree }) => isSubtree));
      const nodes = level.filter(({ isSubtree }) => !isSubtree);
      await this.#plan(nodes);
      for (const node of nodes) {
        for (let lane = 0; lane < BVH_WIDTH; lane++) {
          const [first, count] = [0, 1].map((word) => this.#planWord(node, PLAN_SUBTREES + 2 * lane + word));
          if (count > 0) node.children.set(lane, this.#newSection(first, count, node.depth + 1));
        }
      }
      level = nodes.flatMap(({ children }) => [...children.values()]);
    }
    return subtrees;
  }

  /** The plan of a top node that has no leaves. Node 0 is one, whose only child is the root. */
  #nodeOver(children: Section[]): Section {
    const node = this.#newSection(0, 0, 0, false);
    this.#job.scratch.view(Uint32Array, node.plan[0], PLAN_LINKS + BVH_WIDTH).fill(0)[PLAN_NODE_COUNT] = 1;
    return { ...node, children: new Map(children.entries()) };
  }

  /** Numbers the nodes and leaves, links the sections, and sizes the BVH. Returns the sections in preorder. */
  #assignOffsets(rootSlot: Section): Section[] {
    const { heap, kernels } = this.#job.scratch;
    const sections: Section[] = [];
    let nodeCount = 0;
    let leafCount = 0;
    const visit = (section: Section): void => {
      sections.push(section);
      section.firstNode = nodeCount;
      section.firstLeaf = leafCount;
      nodeCount += this.#planWord(section, PLAN_NODE_COUNT);
      leafCount += this.#planWord(section, PLAN_LEAF_COUNT);
      for (const [lane, child] of section.children) {
        heap.u32[(section.plan[0] >>> 2) + PLAN_LINKS + lane] = (nodeCount - section.firstNode) * BVH_NODE_BYTES;
        visit(child);
      }
    };
    visit(rootSlot);
    kernels.setBvhCounts(this.#store.record, nodeCount, leafCount);
    return sections;
  }

  #write(subtrees: Section[]): Promise<void> {
    const { scratch } = this.#job;
    const { record } = this.#store;
    const nodes = this.#store.moveBvh(scratch);
    const leaves = nodes + (scratch.kernels.nodeBytes(record) >>> 0);
    const leafBytes = scratch.kernels.leafBytes(record);
    this.#job.pinInParts(nodes);
    return this.#job.run({
      tasks: subtrees.map((section) => ({
        args: [section.plan[0], section.firstNode, section.firstLeaf],
        reads: [[record, MESH_BYTES], this.#primitivesOf(section), section.plan],
        writes: [
          [nodes + section.firstNode * BVH_NODE_BYTES, this.#planWord(section, PLAN_NODE_COUNT) * BVH_NODE_BYTES],
          [leaves + section.firstLeaf * leafBytes, this.#planWord(section, PLAN_LEAF_COUNT) * leafBytes],
        ],
      })),
      callFor: () => ({
        kernel: ["writeSubtreeTask", record, this.#indices, this.#primitives, PER_TASK, PER_TASK, PER_TASK],
      }),
      onResult: ({ task }) => this.#addProgress(WEIGHTS.leaf * subtrees[task].count),
    });
  }
}

export async function buildMesh(job: Job, data: MeshData, options?: MeshOptions): Promise<MeshShape> {
  const source = readSource(data, options);
  const count = source.triangleCount;
  const isPooled = count > MIN_TASK_TRIANGLES;
  const mesh = meshFrom({ ...source, isPooled });
  try {
    const store = meshStoreOf("the mesh", mesh);
    for (const block of store.blocks) job.pin(block);
    if (isPooled) {
      const indices = job.scratch.reserve(count * TRIPLE_BYTES);
      await takeInput(job, store, source, indices);
      await new Builder(job, store, indices).build();
    } else job.report(count, count);
    job.check();
    return mesh;
  } catch (error) {
    mesh.dispose();
    throw error;
  }
}
