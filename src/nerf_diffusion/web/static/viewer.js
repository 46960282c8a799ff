// Draws a head as the package draws its frames, and turns it under the pointer.

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 texel;
uniform mat4 toCamera;
uniform vec3 lens;  // focal length and centre, in picture widths
out vec2 where;
void main() {
  const float near = 0.05, far = 20.0;
  vec3 point = (toCamera * vec4(position, 1)).xyz;
  float depth = -point.z;
  vec2 across = 2.0 * lens.x * point.xy + depth * vec2(2.0 * lens.y - 1.0, 1.0 - 2.0 * lens.z);
  gl_Position = vec4(across, (depth * (far + near) - 2.0 * far * near) / (far - near), depth);
  where = texel;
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
const DEGREES_ACROSS = 140;
const KEYS = { ArrowLeft: [5, 0], ArrowRight: [-5, 0], ArrowUp: [0, -5], ArrowDown: [0, 5] };
const clamp = (value, limit) => Math.max(-limit, Math.min(limit, value));

export class Viewer {
  yaw = 0;
  pitch = 0;
  #heads = { before: [], after: [] };
  #focal = 1;
  #split = 0;
  #uploaded = new Map();
  #drawing = false;

  constructor(canvas, camera, range, onTurn) {
    Object.assign(this, { canvas, camera, range, onTurn, gl: canvas.getContext("webgl2") });
    if (!this.gl) throw new Error("This browser has WebGL 2 turned off, so the head cannot be shown here.");
    this.#prepare();
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks for it back
    canvas.addEventListener("webglcontextrestored", () => this.#prepare());
    new ResizeObserver(() => this.#redraw()).observe(canvas);

    let last;
    canvas.onpointerdown = (event) => canvas.setPointerCapture((last = event).pointerId);
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const scale = DEGREES_ACROSS / canvas.clientWidth;
      this.turnTo(this.yaw - (event.x - last.x) * scale, this.pitch + (event.y - last.y) * scale);
      last = event;
    };
    canvas.ondblclick = () => this.turnTo(0, 0);
    canvas.onkeydown = (event) => {
      const step = KEYS[event.key];
      if (!step) return;
      event.preventDefault();
      this.turnTo(this.yaw + step[0], this.pitch + step[1]);
    };
    this.turnTo(0, 0);
  }

  /** Show the layers `before` on the left of the split and `after` on its right, through the subject's own lens. */
  show(before, after, focal) {
    this.#focal = focal;
    this.#heads = { before, after };
    for (const [layer, { free }] of this.#uploaded) {
      if (before.includes(layer) || after.includes(layer)) continue;
      free();
      this.#uploaded.delete(layer);
    }
    this.#redraw();
  }

  /** From 0, which shows only `after`, to 1. */
  set split(share) {
    this.#split = share;
    this.#redraw();
  }

  turnTo(yaw, pitch) {
    this.yaw = this.range.yaw < 180 ? clamp(yaw, this.range.yaw) : yaw - 360 * Math.round(yaw / 360);
    this.pitch = clamp(pitch, this.range.pitch);
    this.onTurn(this.yaw, this.pitch);
    this.#redraw();
  }

  #prepare() {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    this.lens = gl.getUniformLocation(program, "lens");
    this.toCamera = gl.getUniformLocation(program, "toCamera");
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.SCISSOR_TEST);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.#uploaded.clear();
    this.#redraw();
  }

  #upload(layer) {
    const { gl } = this;
    const arrays = gl.createVertexArray();
    gl.bindVertexArray(arrays);
    const fill = (target, data) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(target, buffer);
      gl.bufferData(target, data, gl.STATIC_DRAW);
      return buffer;
    };
    const buffers = [fill(gl.ELEMENT_ARRAY_BUFFER, layer.indices)];
    for (const [location, width, data] of [[0, 3, layer.positions], [1, 2, layer.texels]]) {
      buffers.push(fill(gl.ARRAY_BUFFER, data));
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
    }
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, layer.texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    const free = () => {
      buffers.forEach((buffer) => gl.deleteBuffer(buffer));
      gl.deleteVertexArray(arrays);
      gl.deleteTexture(texture);
    };
    this.#uploaded.set(layer, { arrays, texture, free });
  }

  #redraw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.#draw();
    });
  }

  #draw() {
    const { gl, canvas } = this;
    // At least the frames' own sampling density, so that fine texture does not shimmer.
    const size = Math.max(1024, Math.round(canvas.clientWidth * devicePixelRatio));
    if (canvas.width !== size) canvas.width = canvas.height = size;
    gl.viewport(0, 0, size, size);

    const front = new DOMMatrix([0, 1, 2, 3].flatMap((column) => this.camera.toHead.map((row) => row[column])));
    const toHead = new DOMMatrix().rotateAxisAngle(0, 1, 0, this.yaw).rotateAxisAngle(1, 0, 0, -this.pitch).multiply(front);
    gl.uniform3f(this.lens, this.#focal, ...this.camera.centre);
    gl.uniformMatrix4fv(this.toCamera, false, toHead.inverse().toFloat32Array());

    const split = Math.round(this.#split * size);
    for (const [layers, left, width] of [[this.#heads.before, 0, split], [this.#heads.after, split, size - split]]) {
      if (!width) continue;
      gl.scissor(left, 0, width, size);
      gl.depthMask(true);
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      for (const layer of layers) {
        if (!this.#uploaded.has(layer)) this.#upload(layer);
        const { arrays, texture } = this.#uploaded.get(layer);
        gl.bindVertexArray(arrays);
        gl.bindTexture(gl.TEXTURE_2D, texture);
        gl.enable(layer.solid ? gl.CULL_FACE : gl.BLEND);
        gl.disable(layer.solid ? gl.BLEND : gl.CULL_FACE);
        gl.depthMask(layer.solid);
        gl.drawElements(gl.TRIANGLES, layer.count, gl.UNSIGNED_INT, 0);
      }
    }
  }
}
