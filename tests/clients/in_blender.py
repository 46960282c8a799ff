"""Run by Blender, in a folder with check_clients.py's jobs.json: draws each job as blender-NAME.png."""

import json
import math
from pathlib import Path

import bpy
from mathutils import Matrix, Quaternion

Y_UP_TO_Z_UP = Matrix.Rotation(math.pi / 2, 4, "X")

for name, job in json.loads(Path("jobs.json").read_text()).items():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # With the default shading, Blender 3.4 beside NumPy 1.24 imports no mesh of any file. Unlit materials use none.
    bpy.ops.import_scene.gltf(filepath=job["file"], import_shading="SMOOTH")
    scene = bpy.context.scene
    for keys in bpy.data.shape_keys if "shapes" in job else ():
        for key in keys.key_blocks[1:]:
            key.value = job["shapes"].get(key.name, 0)
    for joint, degrees in job.get("turns", {}).items():
        (armature,) = (each for each in scene.objects if each.type == "ARMATURE")
        bone = armature.pose.bones[joint]
        up = (armature.matrix_world @ bone.bone.matrix_local).inverted().col[2].xyz
        bone.rotation_quaternion = Quaternion(up, math.radians(degrees))
    scene.frame_set(round(job.get("seconds", 0) * scene.render.fps))

    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.matrix_world = Y_UP_TO_Z_UP @ Matrix(job["camera"])
    scene.camera.data.lens = job["focal"] * scene.camera.data.sensor_width
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 4, False, 0.01
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x = scene.render.resolution_y = job["size"]
    scene.render.filepath = str(Path(f"blender-{name}.png").absolute())
    bpy.ops.render.render(write_still=True)
