// Draws scenes with WebGL, as the package draws its frames.

import { morphed } from "./scene.js";

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 skin;  // the first four joints' shares. The fifth has the rest.
uniform mat3x4 joints[5];
uniform mat4 toCamera;
uniform vec4 lens;  // focal length and centre, in picture widths, and width over height
out vec2 where;
void main() {
  const float near = 0.05, far = 20.0;
  mat3x4 blend = (1.0 - dot(skin, vec4(1))) * joints[4];
  for (int joint = 0; joint < 4; joint++) blend += skin[joint] * joints[joint];
  vec3 point = (toCamera * vec4(vec4(position, 1) * blend, 1)).xyz;
  float depth = -point.z;
  vec2 across = 2.0 * vec2(1, lens.w) * (lens.x * point.xy + depth * vec2(lens.y, -lens.z)) + depth * vec2(-1, 1);
  gl_Position = vec4(across, (depth * (far + near) - 2.0 * far * near) / (far - near), depth);
  where = uv;
}`;
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform sampler2D picture;
in vec2 where;
out vec4 colour;
void main() {
  colour = texture(picture, where);
  if (colour.a < 0.004) discard;
}`;
const [POSITION, UV, SKIN] = [0, 1, 2];
const SKIN_BYTES = 5 * 4;
const UNMOVED = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

export class Painter {
  #gl;
  #uniforms;
  #scratch;
  #uploaded = new Map(); // by the array that each was filled from

  constructor(gl) {
    this.#gl = gl;
    const program = gl.createProgram();
    for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    this.#uniforms = Object.fromEntries(["lens", "toCamera", "joints"].map((name) => [name, gl.getUniformLocation(program, name)]));
    this.#scratch = gl.createBuffer();
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.SCISSOR_TEST);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.vertexAttrib4f(SKIN, 1, 0, 0, 0); // for a head with no rig
  }

  /** Free what was uploaded of any other array. */
  keepOnly(arrays) {
    for (const [array, object] of this.#uploaded) {
      if (arrays.includes(array)) continue;
      if (object instanceof WebGLTexture) this.#gl.deleteTexture(object);
      else this.#gl.deleteBuffer(object);
      this.#uploaded.delete(array);
    }
  }

  look(toCamera, lens) {
    const gl = this.#gl;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.uniform4f(this.#uniforms.lens, ...lens);
    gl.uniformMatrix4fv(this.#uniforms.toCamera, false, toCamera.toFloat32Array());
  }

  /** Draw a scene in a pose, in the columns of pixels from `left` to `right`. */
  draw(scene, { weights, joints }, left, right) {
    const gl = this.#gl;
    gl.scissor(left, 0, right - left, gl.drawingBufferHeight);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3x4fv(this.#uniforms.joints, false, joints.length ? joints : UNMOVED);
    for (const layer of scene.layers) {
      if (!layer.faces.byteLength) continue;
      if (layer.moved?.byteLength) {
        gl.bindBuffer(gl.ARRAY_BUFFER, this.#scratch);
        gl.bufferData(gl.ARRAY_BUFFER, morphed(layer, weights), gl.STREAM_DRAW);
      } else this.#bindBuffer(gl.ARRAY_BUFFER, layer.positions);
      this.#attribute(POSITION, 3);
      this.#bindBuffer(gl.ARRAY_BUFFER, layer.uv);
      this.#attribute(UV, 2);
      if (layer.skin) {
        this.#bindBuffer(gl.ARRAY_BUFFER, layer.skin);
        this.#attribute(SKIN, 4, SKIN_BYTES);
      } else gl.disableVertexAttribArray(SKIN);
      this.#bindBuffer(gl.ELEMENT_ARRAY_BUFFER, layer.faces);
      this.#bindTexture(layer);
      gl.enable(layer.solid ? gl.CULL_FACE : gl.BLEND);
      gl.disable(layer.solid ? gl.BLEND : gl.CULL_FACE);
      gl.depthMask(layer.solid);
      gl.drawElements(gl.TRIANGLES, layer.faces.byteLength / 4, gl.UNSIGNED_INT, 0);
    }
  }

  #attribute(location, width, stride = 0) {
    this.#gl.enableVertexAttribArray(location);
    this.#gl.vertexAttribPointer(location, width, this.#gl.FLOAT, false, stride, 0);
  }

  #bindBuffer(target, array) {
    const [gl, known] = [this.#gl, this.#uploaded.has(array)];
    if (!known) this.#uploaded.set(array, gl.createBuffer());
    gl.bindBuffer(target, this.#uploaded.get(array));
    if (!known) gl.bufferData(target, array, gl.STATIC_DRAW);
  }

  #bindTexture({ texels, width }) {
    const [gl, known] = [this.#gl, this.#uploaded.has(texels)];
    if (!known) this.#uploaded.set(texels, gl.createTexture());
    gl.bindTexture(gl.TEXTURE_2D, this.#uploaded.get(texels));
    if (known) return;
    const height = texels.byteLength / 4 / width;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(texels));
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
  }
}
