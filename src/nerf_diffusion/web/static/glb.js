// Reads the binary glTF that media/gltf.py writes: tightly packed, with one primitive and one texture for each mesh.

/** Resolve to the layers in drawing order. */
export async function readGlb(blob) {
  const bytes = await blob.arrayBuffer();
  const jsonLength = new DataView(bytes).getUint32(12, true);
  const tree = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 20, jsonLength)));
  const view = (index) => {
    const { byteOffset = 0, byteLength } = tree.bufferViews[index];
    return new Uint8Array(bytes, 28 + jsonLength + byteOffset, byteLength);
  };
  const values = (accessor) => view(tree.accessors[accessor].bufferView);

  return Promise.all(
    tree.meshes.map(async ({ primitives: [{ attributes, indices, material }] }) => {
      const { pbrMetallicRoughness, alphaMode } = tree.materials[material];
      const image = tree.images[tree.textures[pbrMetallicRoughness.baseColorTexture.index].source];
      const options = { premultiplyAlpha: "premultiply", colorSpaceConversion: "none" };
      return {
        positions: values(attributes.POSITION),
        texels: values(attributes.TEXCOORD_0),
        indices: values(indices),
        count: tree.accessors[indices].count,
        texture: await createImageBitmap(new Blob([view(image.bufferView)]), options),
        solid: alphaMode !== "BLEND",
      };
    }),
  );
}
