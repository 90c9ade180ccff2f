// The contacts of two leaves, of which one is no mesh.
import { ContactList } from "../convex/contact-list";
import { HEIGHT_NOISE } from "../convex/difference";
import { takeGap } from "../convex/gap";
import { addManifold } from "../convex/manifold";
import { takePiece } from "../convex/piece";
import { takeMover } from "../math/mover";
import { addMeshContacts } from "../mesh/mesh-contacts";
import { takeMovingMesh } from "../mesh/moving-mesh";
import { Body } from "../shape/shape";
import { takePlacement } from "../tree/placement";
import { takePairing } from "./pairing";

/** Points of one face that are within this many roundings of each other, or of a line, add nothing to it. */
const SPACING_NOISES: f64 = 256;

export function addLeafContacts(a: Body, b: Body, margin: f64, list: ContactList): void {
  const pairing = takePairing(a, b);
  const first = pairing.load(pairing.first, margin, takePiece());
  const start = list.count;
  list.first = pairing.first;
  list.second = pairing.second;
  list.isSwapped = pairing.isSwapped;
  list.origin = pairing.origin;
  list.triangle = -1;
  let noise: f64;
  if (pairing.hasMesh) {
    const placement = takePlacement(pairing.second);
    addMeshContacts(
      first,
      takeMovingMesh(placement, placement, takeMover(placement.pose, placement.pose), pairing.origin),
      margin,
      list,
    );
    noise = HEIGHT_NOISE * (first.extent() + placement.reach / SPACING_NOISES);
  } else {
    const gap = takeGap();
    if (gap.measureSigned(first, pairing.load(pairing.second, margin, takePiece()), margin) > margin + gap.noise)
      return;
    addManifold(gap, margin, list);
    noise = gap.noise;
  }
  list.finishPair(start, SPACING_NOISES * noise);
}
