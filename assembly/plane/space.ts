// `#space` in the plane.
@unmanaged
export class Box {
  low: v128;
  high: v128;
}
