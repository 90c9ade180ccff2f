// What the element sets that are no MeshShape have in common: how one is set up, and how a query refuses it.
import { CaromError } from "../runtime/error.js";
import { type OwnedBlocks, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { ElementStore } from "./element-store.js";
import { type Shape, TRAITS } from "./shape.js";

/** For a constructor that has checked its arguments. If `create` throws, all that it has allocated is freed. */
export function startElementShape<Store extends ElementStore>(
  shape: Shape,
  kind: string,
  create: (scratch: Scratch, owned: OwnedBlocks) => Store,
): Store {
  const state = shape[STATE];
  const traits = shape[TRAITS];
  const store = state.owned.releaseOnError(() => call((scratch) => create(scratch, state.owned)));
  state.record = store.record;
  traits.isConvex = false;
  traits.stores = [store];
  traits.nonMeshKind = kind;
  return store;
}

/** For a query that needs a mesh's topology or volume. Throws if a shape is or has an element set that is no mesh. */
export function refuseNonMeshes(name: string, shape: Shape): void {
  const kind = shape[TRAITS].nonMeshKind;
  if (!kind) return;
  const verb = shape.kind === kind ? "is" : "has";
  throw new CaromError("UNSUPPORTED", `${name} ${verb} a shape of the kind "${kind}", which this query does not take`);
}
