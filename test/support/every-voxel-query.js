// The part of every-query.js for voxels. `numbers` are its random ones, from -1 to 1.

export function queriesOnVoxels(carom, numbers) {
  const take = (start, length) => numbers.slice(start, start + length);
  const some = (answer) => Array.from({ length: 12 }, (_, i) => answer(i));
  const pose = { position: [-1, -0.9, -1], quaternion: [0.02, 0.05, 0.01, 1] };
  const box = new carom.BoxShape({ halfExtents: [0.05, 0.1, 0.15] });
  function dug() {
    const voxels = take(0, 10 * 9 * 11).map((value, i) => Number(value > (i % 90) / 20 - 3));
    const shape = new carom.VoxelShape({ size: [10, 9, 11], voxels, cellSize: [0.2, 0.21, 0.19] });
    shape.setVoxel(7, 1, 8, 0);
    shape.setVoxels({ min: [6, 4, 2], size: [4, 2, 3], voxels: take(50, 24).map(Math.round) });
    return shape;
  }
  return {
    voxelRays: (on) => on.raycastBatch(dug().at(pose), take(2000, 600), { include: ["normal"] }),
    voxelDepths: (on) => on.signedDistanceBatch(dug().at(pose), take(2000, 300)),
    voxelPairs() {
      const shape = dug();
      const level = shape.at(pose);
      return some((i) => [
        shape.isSolid(i, 4, 3),
        carom.contacts(box.at({ position: take(3 * i, 3) }), level),
        carom.sweepSphere(level, take(3 * i, 3), take(90 + i, 3), 0.1),
        carom.moveCharacter(level, box, take(3 * i, 3), take(90 + i, 3)),
      ]);
    },
  };
}
