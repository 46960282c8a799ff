"""Draw a surface with Mesa's llvmpipe, for comparison. It needs `moderngl`, and Mesa's EGL (Debian's libegl-mesa0)."""

import os

import cv2
import moderngl
import numpy as np

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface

_NEAR_M, _FAR_M = 0.4, 2
_VERTEX = """#version 330
uniform mat4 matrix; in vec3 point; in vec2 uv; out vec2 place;
void main() { gl_Position = matrix * vec4(point, 1); place = uv; }"""
_FRAGMENT = """#version 330
uniform sampler2D texels; in vec2 place; out vec4 colour;
void main() { colour = texture(texels, place); }"""


class Mesa:
    """Textures, faces and texture coordinates are sent once, and only the vertices for each frame."""

    def __init__(self, surface: Surface, camera: Camera, size: int, factor: int = 1, multisamples: int = 0) -> None:
        os.environ |= {"EGL_PLATFORM": "surfaceless", "LIBGL_ALWAYS_SOFTWARE": "1"}
        self.gl = gl = moderngl.create_context(standalone=True, backend="egl")
        program = gl.program(_VERTEX, _FRAGMENT)
        depth = np.array([_FAR_M + _NEAR_M, 2 * _FAR_M * _NEAR_M]) / (_NEAR_M - _FAR_M)
        lens = np.array([[2 * camera.focal, 0, 0, 0], [0, -2 * camera.focal, 0, 0], [0, 0, *depth], [0, 0, -1, 0]])
        program["matrix"].write((lens @ np.linalg.inv(camera.to_head.numpy())).T.astype("f4").tobytes())
        self.parts, self.size, self.factor = {}, size, factor
        for name, part in (dict(reversed(surface.opaque.items())) | surface.parts).items():
            points, uv = (gl.buffer(each.contiguous().numpy()) for each in (part.mesh.vertices, part.mesh.uv))
            faces = gl.buffer(part.shown_faces.numpy())
            array = gl.vertex_array(program, [(points, "3f", "point"), (uv, "2f", "uv")], faces)
            self.parts[name] = points, array, gl.texture(part.texels.shape[::-1], 4, part.texels.tobytes())
        self.target = gl.simple_framebuffer((size * factor,) * 2, samples=multisamples)
        self.resolved = gl.framebuffer(gl.renderbuffer((size, size))) if multisamples else self.target
        gl.front_face, gl.blend_func = "cw", (gl.ONE, gl.ONE_MINUS_SRC_ALPHA)

    def draw(self, surface: Surface) -> np.ndarray:
        """Premultiplied RGBA. It reads no depth back, which our frames include."""
        gl, parts = self.gl, surface.parts
        self.target.use()
        self.target.depth_mask = True
        self.target.clear()
        for name, (points, array, texture) in self.parts.items():
            self.target.depth_mask = name in surface.opaque
            gl.enable_only(gl.DEPTH_TEST | (gl.CULL_FACE if name in surface.opaque else gl.BLEND))
            points.write(parts[name].mesh.vertices.numpy())
            texture.use()
            array.render()
        if self.resolved is not self.target:
            gl.copy_framebuffer(self.resolved, self.target)
        rgba = np.frombuffer(self.resolved.read(components=4), np.uint8).reshape(*self.resolved.size, 4)
        return cv2.resize(rgba, (self.size, self.size), interpolation=cv2.INTER_AREA)
