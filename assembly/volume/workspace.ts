// A stack in a block from the bindings, for records whose number is not known beforehand. Once it is full the kernel
// gives up, and the bindings call it again with a larger block.

@unmanaged
export class Workspace {
  top: usize;
  end: usize;
  isFull: bool;

  /** Whether this many bytes can be written at `top`. */
  hasRoom(bytes: usize): bool {
    if (bytes > this.end - this.top) this.isFull = true;
    return !this.isFull;
  }

  /** Takes bytes for which there is room. It keeps `top` a multiple of 8. */
  take<T>(bytes: usize): T {
    const address = this.top;
    this.top = address + ((bytes + 7) & ~7);
    assert(this.top <= this.end);
    return changetype<T>(address);
  }
}
