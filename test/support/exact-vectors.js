// The vector functions, for BigInts. The query makes a second instance of their module: V8 compiles a function for the
// types that it has seen, and one that has seen a BigInt is several times as slow on numbers from then on.
export { add, cross, dot, isZero, normalOf, subtract, times, weightedSum } from "./vectors.js?exact";
