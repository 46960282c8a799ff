// A head as scene.py sends it, and its pose at any moment.

const SHAPES = 52;
const JOINT_FLOATS = 5 * 12;

/** The arrays of these scenes by name. The server leaves them out of its next reply. */
export const heldBy = (...scenes) => new Map(scenes.flatMap((scene) => [...(scene?.buffers ?? [])]));

export class Scene {
  buffers = new Map();

  static async from(reply, held) {
    const known = new Map(held);
    const bytes = await reply.file.arrayBuffer();
    let start = 0;
    for (const [name, length] of reply.arrays) known.set(name, bytes.slice(start, (start += length)));
    return new Scene(reply, known);
  }

  constructor({ layers, others, fps, lens }, known) {
    const resolved = (names) => {
      for (const name of Object.values(names)) this.buffers.set(name, known.get(name));
      return Object.fromEntries(Object.entries(names).map(([role, name]) => [role, known.get(name)]));
    };
    this.layers = layers.map(({ arrays, ...layer }) => ({ ...layer, ...resolved(arrays) }));
    const { weights, joints, background } = resolved(others);
    Object.assign(this, { fps, lens, background, weights: new Float32Array(weights), joints: new Float32Array(joints) });
    this.frames = Math.max(this.weights.length / SHAPES - 1, 0);
  }

  /** The morph weights and joint matrices so many seconds into the motion, or at rest for null. */
  poseAt(seconds) {
    const moving = seconds !== null && this.frames > 0;
    const frame = moving ? (seconds * this.fps) % this.frames : 0;
    const [first, second] = moving ? [1 + Math.floor(frame), 1 + (Math.ceil(frame) % this.frames)] : [0, 0];
    const between = (track, width) =>
      track.slice(first * width, (first + 1) * width).map((value, at) => value + (frame % 1) * (track[second * width + at] - value));
    return { weights: between(this.weights, SHAPES), joints: between(this.joints, JOINT_FLOATS) };
  }
}

/** A layer's positions with its morph targets added. */
export function morphed(layer, weights) {
  const [moved, offsets] = [new Uint32Array(layer.moved), new Float32Array(layer.offsets)];
  const sums = new Float32Array(3 * moved.length);
  weights.forEach((weight, shape) => {
    const start = shape * sums.length;
    for (let at = 0; weight && at < sums.length; at++) sums[at] += weight * offsets[start + at];
  });
  const positions = new Float32Array(layer.positions.slice());
  for (let row = 0; row < moved.length; row++) {
    for (let axis = 0; axis < 3; axis++) positions[3 * moved[row] + axis] += sums[3 * row + axis];
  }
  return positions;
}
