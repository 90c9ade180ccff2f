// The calls of the running episode, in memory that the watchdog can read while the worker is stuck.
const [SEED, CALLS, END] = [0, 1, 2];
const HEADER_BYTES = 24;
const TEXT_BYTES = 1 << 22;

export class Journal {
  constructor(memory = new SharedArrayBuffer(HEADER_BYTES + TEXT_BYTES)) {
    this.memory = memory;
    this.header = new Float64Array(memory, 0, 3);
    this.text = Buffer.from(memory, HEADER_BYTES);
  }

  get seed() {
    return this.header[SEED];
  }

  /** In all episodes so far. */
  get calls() {
    return this.header[CALLS];
  }

  begin(seed) {
    this.header[SEED] = seed;
    this.header[END] = 0;
  }

  write(line) {
    this.header[END] += this.text.write(`${line}\n`, this.header[END]);
    this.header[CALLS]++;
  }

  read() {
    return this.text.toString("utf8", 0, this.header[END]).trimEnd().split("\n");
  }
}
