import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from pictures import halves, psnr
from PIL import Image

from support import example, headline, refusal, write


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The built-in scene's folder, beside the picture that two steps in a small cube give."""
    folder = tmp_path_factory.mktemp("traced")
    options = "--steps", 2, "--bound", 0.375, "--threads", 1
    example("nerf", *options, "--save-scene", "scene", cwd=folder)
    return folder / "scene"


@pytest.fixture
def frames(traced):
    """Three small views in the folder "scene", as the frames of its transforms.json."""
    Path("scene").mkdir()
    chosen = json.loads((traced / "transforms.json").read_text())["frames"][23:26]
    for frame in chosen:
        Image.open(traced / frame["file_path"]).reduce(8).save("scene/" + frame["file_path"])
        frame.update({name: frame[name] / 8 for name in ("fl_x", "fl_y", "cx", "cy")})
    return chosen


def rendered(content, name="transforms.json"):
    write(f"scene/{name}", content if isinstance(content, str) else json.dumps(content))
    example("nerf", "scene", "--steps", 3)
    Path("scene", name).unlink()
    return halves("nerf.png")[1]


def poses(frames):
    return [{name: frame[name] for name in ("file_path", "transform_matrix")} for frame in frames]


@pytest.mark.long
def test_the_built_in_scene_is_learnt():
    reported = headline("nerf", "--steps", 250)
    target, rendering = halves("nerf.png")
    assert reported > 25 > psnr(target, 255) + 10
    assert psnr(target, rendering) == pytest.approx(reported, abs=0.1)


@pytest.mark.long
def test_a_saved_scene_reads_back_the_same(traced):
    example("nerf", traced, "--steps", 2, "--threads", 3)
    assert Path("nerf.png").read_bytes() == traced.with_name("nerf.png").read_bytes()


def test_a_saved_scene_keeps_its_cube_and_both_angles(frames):
    angles = {"camera_angle_x": 2 * math.atan(10 / 30), "camera_angle_y": 2 * math.atan(10 / 60)}
    write("scene/transforms.json", json.dumps({**angles, "aabb_scale": 4, "frames": poses(frames)}))
    example("nerf", "scene", "--steps", 1, "--save-scene", "copy", "--output", "copy/out.png")
    saved = json.loads(Path("copy/transforms.json").read_text())
    assert saved["aabb_scale"] == 4
    assert [saved["frames"][0][name] for name in ("fl_x", "fl_y")] == pytest.approx([30, 60])


@pytest.mark.long
def test_the_held_out_view_is_not_trained_on(frames):
    clean = rendered({"frames": frames})
    Image.new("RGB", (20, 20), "red").save("scene/" + frames[1]["file_path"])
    assert np.array_equal(rendered({"frames": frames}), clean)
    shutil.copy("scene/" + frames[1]["file_path"], "scene/" + frames[0]["file_path"])
    assert psnr(rendered({"frames": frames}), clean) < 45


def test_the_common_spellings_of_a_scene_agree(frames):
    clean, focal = rendered({"frames": frames}), frames[0]["fl_x"]
    bare = [
        {**at, "file_path": ".\\" + at["file_path"].removesuffix(".png")} for at in poses(frames)
    ]
    blender = {"camera_angle_x": 2 * math.atan(10 / focal), "frames": bare}
    halved = {"fl_x": 2 * focal, "w": 40, "h": 40, "cx": 20, "cy": 20, "frames": poses(frames)}
    windows = "\ufeff" + json.dumps({"frames": frames}, indent=2).replace("\n", "\r\n")
    for spelling in (
        rendered(blender, "transforms_train.json"),
        rendered(halved),
        rendered(windows),
    ):
        assert psnr(spelling + 0.01, clean) > 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"file_path": "gone"}, "frame 2: cannot read scene/gone"),
        ({"file_path": 3}, "frame 2: there is no file_path"),
        ({"transform_matrix": [[1, 0]]}, "frame 2: transform_matrix must be 4 rows"),
        ({"transform_matrix": [[0] * 4] * 4}, "frame 2: transform_matrix is no pose"),
        ({"fl_x": "wide"}, "frame 2: fl_x must be a number"),
        ({"fl_x": 0}, "frame 2: there is no positive fl_x"),
        ({"camera_angle_x": 40}, "frame 2: camera_angle_x must be in radians"),
    ],
)
def test_a_bad_frame_is_named(frames, change, message):
    frames[1].update(change)
    assert message in refusal(
        "nerf", write("scene/transforms.json", json.dumps({"frames": frames}))
    )


def test_other_faults_are_named(frames):
    assert "scene/transforms.json: No such file" in refusal("nerf", "scene")
    assert "line 2" in refusal("nerf", write("a.json", '{\n"frames": [,]}'))
    assert "at least two frames" in refusal("nerf", write("a.json", "[]"))
    write("scene/transforms.json", json.dumps({"frames": frames}))
    assert "see nothing" in refusal("nerf", "scene", "--bound", 1e-5)
    assert "is an input" in refusal("nerf", "scene", "--output", "scene/" + frames[0]["file_path"])
    assert "is not empty" in refusal("nerf", "scene", "--save-scene", "scene")
