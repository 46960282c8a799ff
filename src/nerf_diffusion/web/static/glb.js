// Reads the binary glTF that export/glb.py writes: tightly packed, with one primitive and one texture for each mesh.

const ARRAYS = { 5121: Uint8Array, 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array };

/** Resolve to the layers in drawing order, each with its `positions` in the file's own pose. */
export async function readGlb(blob) {
  const bytes = await blob.arrayBuffer();
  const jsonLength = new DataView(bytes).getUint32(12, true);
  const tree = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 20, jsonLength)));
  const array = ({ bufferView, componentType = 5121 }) => {
    const [{ byteOffset, byteLength }, Type] = [tree.bufferViews[bufferView], ARRAYS[componentType]];
    return new Type(bytes, 28 + jsonLength + byteOffset, byteLength / Type.BYTES_PER_ELEMENT);
  };
  const values = (accessor) => accessor !== undefined && array(tree.accessors[accessor]);
  const target = ({ POSITION }) => {
    const { sparse, componentType } = tree.accessors[POSITION];
    return { vertices: array(sparse.indices), offsets: array({ ...sparse.values, componentType }) };
  };
  const skeleton = readSkeleton(tree);
  const matrices = jointMatrices(skeleton, skeleton.map(({ rotation }) => rotation));

  return Promise.all(
    tree.meshes.map(async ({ weights = [], primitives: [{ attributes, indices, material, targets = [] }] }) => {
      const { pbrMetallicRoughness, alphaMode } = tree.materials[material];
      const image = tree.images[tree.textures[pbrMetallicRoughness.baseColorTexture.index].source];
      const options = { premultiplyAlpha: "premultiply", colorSpaceConversion: "none" };
      const binding = {
        rest: values(attributes.POSITION),
        targets: targets.map(target),
        joints: values(attributes.JOINTS_0),
        shares: values(attributes.WEIGHTS_0),
      };
      return {
        positions: posed(binding, weights, matrices),
        texels: values(attributes.TEXCOORD_0),
        indices: values(indices),
        count: tree.accessors[indices].count,
        texture: await createImageBitmap(new Blob([array(image)]), options),
        solid: alphaMode !== "BLEND",
      };
    }),
  );
}

/** Parents come before their children. A head with no rig has no joints. */
function readSkeleton({ skins, nodes }) {
  const joints = skins?.[0].joints ?? [];
  return joints.map((node) => ({ ...nodes[node], parent: joints.findIndex((at) => nodes[at].children?.includes(node)) }));
}

/** What each joint does to a point at rest, given its own rotation as a quaternion. */
function jointMatrices(skeleton, rotations) {
  const [rests, worlds] = [[], []];
  return skeleton.map(({ parent, translation }, joint) => {
    const [x, y, z, w] = rotations[joint];
    const degrees = (Math.atan2(Math.hypot(x, y, z), w) * 360) / Math.PI;
    rests[joint] = (rests[parent] ?? new DOMMatrix()).translate(...translation);
    worlds[joint] = (worlds[parent] ?? new DOMMatrix()).translate(...translation).rotateAxisAngle(x, y, z, degrees);
    return worlds[joint].multiply(rests[joint].inverse()).toFloat32Array();
  });
}

/** Morph, and then skin. */
function posed({ rest, targets, joints, shares }, weights, matrices) {
  const morphed = rest.slice();
  targets.forEach(({ vertices, offsets }, shape) => {
    for (let row = 0; weights[shape] && row < vertices.length; row++) {
      for (let axis = 0; axis < 3; axis++) morphed[3 * vertices[row] + axis] += weights[shape] * offsets[3 * row + axis];
    }
  });
  if (!joints) return morphed;
  const skinned = new Float32Array(rest.length);
  for (let slot = 0; slot < joints.length; slot++) {
    const matrix = matrices[joints[slot]];
    const at = 3 * (slot >> 2);
    for (let axis = 0; shares[slot] && axis < 3; axis++) {
      const turned = matrix[axis] * morphed[at] + matrix[4 + axis] * morphed[at + 1] + matrix[8 + axis] * morphed[at + 2];
      skinned[at + axis] += shares[slot] * (turned + matrix[12 + axis]);
    }
  }
  return skinned;
}
