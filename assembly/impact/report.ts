// An impact, as the bindings read it.
import { Vec3, vectorAt } from "../math/vector";
import {
  IMPACT_NORMAL,
  IMPACT_POINT,
  IMPACT_TIME,
  IMPACT_TRIANGLE_A,
  IMPACT_TRIANGLE_B,
  STATUS_HIT,
  STATUS_INITIAL,
  STATUS_UNDECIDED,
} from "../memory/layout";
import { setSlot, slotAddress } from "../memory/slots";

/** A view of the IMPACT slots. */
@unmanaged
export class Impact {
  get point(): Vec3 {
    return vectorAt(slotAddress(changetype<usize>(this), IMPACT_POINT));
  }

  get normal(): Vec3 {
    return vectorAt(slotAddress(changetype<usize>(this), IMPACT_NORMAL));
  }

  /** Writes the rest, and returns the STATUS. `triangles` has A's in its high half. */
  finish(time: f64, triangles: u64, undecided: bool): i32 {
    setSlot(changetype<usize>(this), IMPACT_TIME, time);
    setSlot(changetype<usize>(this), IMPACT_TRIANGLE_A, f64(i32(triangles >> 32)));
    setSlot(changetype<usize>(this), IMPACT_TRIANGLE_B, f64(i32(triangles)));
    return undecided ? STATUS_UNDECIDED : time === 0 ? STATUS_INITIAL : STATUS_HIT;
  }
}
