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


def write_capture(positions, color_of, side, focal):
    """Opaque pictures, looking along -z. `color_of(origin, directions)` is in [0, 1]."""
    across, down = np.meshgrid(*[(np.arange(side) + 0.5 - side / 2) / focal] * 2)
    directions = unit(np.dstack([across, -down, -np.ones_like(down)]))
    frames = []
    for number, position in enumerate(positions):
        pose = np.eye(4)
        pose[:3, 3] = position
        colors = np.rint(255 * color_of(pose[:3, 3], directions))
        Image.fromarray(colors.astype("u1")).save(name := f"{number}.png")
        frames.append({"file_path": name, "transform_matrix": pose.tolist(), "fl_x": focal})
    return frames


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.long
def test_the_built_in_scene_is_learnt():
    reported = headline("nerf", "--steps", 120)
    target, rendering = halves("nerf.png")
    assert reported > 25 > psnr(target, 255) + 10
    assert psnr(target, rendering) == pytest.approx(reported, abs=0.1)


@pytest.mark.long
def test_a_subject_is_learnt_with_its_background_at_any_place_and_scale():
    center, radius = np.array([300, -200, 100]), 10

    def ball_before_sky(origin, directions):
        along = (directions @ (center - origin))[..., None]
        inside = along**2 - np.sum((center - origin) ** 2) + radius**2
        normals = (origin + directions * (along - np.sqrt(np.abs(inside))) - center) / radius
        return np.where(inside > 0, 0.3 + 0.3 * normals, 0.7 + 0.3 * np.sin(8 * directions))

    positions = [center + np.array([x, y, 40]) for x in range(-12, 13, 6) for y in (-6, 0, 6)]
    frames = write_capture(positions, ball_before_sky, side=16, focal=16)
    write("transforms.json", json.dumps({"frames": frames}))
    reported = headline("nerf", ".", "--steps", 60)
    neighbour = np.asarray(Image.open("6.png"), float)
    assert reported > psnr(halves("nerf.png")[0], neighbour) + 6


@pytest.mark.long
def test_a_lens_moves_each_point_to_where_opencv_puts_it():
    """One learnt sky is rendered without the lens and with it."""
    frames = write_capture([[0, 0, 0]] * 2, lambda _, to: 0.5 + 0.4 * np.sin(4 * to), 12, 6)
    Image.new("RGB", (64, 64)).save("1.png")
    frames[0].update(k1=0, p2=0)

    def colors_at(x, y, shared, own):
        held_out = frames[1] | own | {"fl_x": 25}
        write("transforms.json", json.dumps({**shared, "frames": [frames[0], held_out]}))
        example("nerf", ".", "--steps", 40)
        picture = Image.open("nerf.png").convert("RGB").crop((64, 0, 128, 64))
        fine = np.asarray(picture.resize((1280, 1280), Image.BILINEAR), float)
        return fine[(640 + 500 * y).astype(int), (640 + 500 * x).astype(int)]

    k1, k2, k3, p1, p2 = 0.3, 0.4, 0.9, 0.08, -0.05
    x, y = np.meshgrid(*[np.linspace(-0.55, 0.55, 9)] * 2)
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    seen_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    seen_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
    plain = colors_at(x, y, {}, {})
    distorted = colors_at(seen_x, seen_y, {"k1": k1, "p2": p2}, {"k2": k2, "k3": k3, "p1": p1})
    assert np.ptp(plain) > 150
    assert np.abs(distorted - plain).max() <= 3


@pytest.mark.long
def test_a_saved_scene_reads_back_the_same(traced):
    example("nerf", traced, "--steps", 2, "--threads", 3)
    assert Path("nerf.png").read_bytes() == traced.with_name("nerf.png").read_bytes()


def test_a_saved_scene_keeps_its_cube_and_its_lens(frames):
    angles = {"camera_angle_x": 2 * math.atan(10 / 30), "camera_angle_y": 2 * math.atan(10 / 60)}
    cube = {"aabb_scale": 4, "scale": 2 / 3, "offset": [0.5, 0.7, 0.1]}
    lens = {"k1": 0.1, "k2": 0.2, "k3": 0.3, "p1": 0.01, "p2": 0.02}
    write("scene/transforms.json", json.dumps({**angles, **cube, **lens, "frames": poses(frames)}))
    example("nerf", "scene", "--steps", 1, "--save-scene", "copy", "--output", "copy/out.png")
    saved = json.loads(Path("copy/transforms.json").read_text())
    assert [saved["aabb_scale"], *saved["offset"]] == pytest.approx([2, 0.5, 0.6, 0.3])
    assert {name: saved["frames"][0][name] for name in lens} == pytest.approx(lens)
    assert [saved["frames"][0][name] for name in ("fl_x", "fl_y")] == pytest.approx([30, 60])


@pytest.mark.long
def test_the_held_out_view_is_not_trained_on(frames):
    clean = rendered({"frames": frames})
    Image.new("RGB", (20, 20), "red").save("scene/" + frames[1]["file_path"])
    assert np.array_equal(rendered({"frames": frames}), clean)
    shutil.copy("scene/" + frames[1]["file_path"], "scene/" + frames[0]["file_path"])
    assert psnr(rendered({"frames": frames}), clean) < 45


def test_frames_with_no_file_are_skipped_with_one_note(frames):
    clean = rendered({"frames": frames})
    gone = [{**frames[0], "file_path": f"gone-{number}.jpg"} for number in range(4)]
    scene = write("scene/transforms.json", json.dumps({"frames": gone[:3] + frames + gone[3:]}))
    messages = example("nerf", scene, "--steps", 3).stderr.splitlines()
    assert messages[:-1] == [
        "note: skipped 4 of 7 frames, which have no file: "
        "scene/gone-0.jpg, scene/gone-1.jpg, scene/gone-2.jpg and others"
    ]
    assert np.array_equal(halves("nerf.png")[1], clean)
    for left in ([], frames[:1]):
        write(scene, json.dumps({"frames": gone + left}))
        assert "fewer than two are left after skipping 4 of" in refusal("nerf", scene)
    write(scene, json.dumps({"frames": [*gone, {}]}))
    assert "frame 5: there is no file_path" in refusal("nerf", scene)


def test_the_cube_moves_with_scale_and_offset(frames):
    clean = rendered({"frames": frames})
    for frame in frames:
        for row, shift in zip(frame["transform_matrix"], (6, 0, -3), strict=False):
            row[3] = 2 * row[3] + shift
    moved = rendered({"scale": 1 / 6, "offset": [-0.5, 0.5, 1], "frames": frames})
    assert psnr(moved + 0.01, clean) > 50


def test_the_common_spellings_of_a_scene_agree(frames):
    clean, focal = rendered({"frames": frames}), frames[0]["fl_x"]
    bare = [
        {**at, "file_path": ".\\" + at["file_path"].removesuffix(".png")} for at in poses(frames)
    ]
    blender = {"camera_angle_x": 2 * math.atan(10 / focal), "frames": bare}
    halved = {"fl_x": 2 * focal, "w": 40, "h": 40, "cx": 20, "cy": 20, "frames": poses(frames)}
    unused = {"camera_model": "Pinhole", "is_fisheye": False, "k1": 0, "k4": 0.0, "offset": 0.5}
    windows = "\ufeff" + json.dumps({"frames": frames}, indent=2).replace("\n", "\r\n")
    for spelling in (
        rendered(blender, "transforms_train.json"),
        rendered(halved | unused),
        rendered(windows),
    ):
        assert psnr(spelling + 0.01, clean) > 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"file_path": "transforms.json"}, "frame 2: scene/transforms.json is damaged"),
        ({"file_path": 3}, "frame 2: there is no file_path"),
        ({"transform_matrix": [[1, 0]]}, "frame 2: transform_matrix must be 4 rows"),
        ({"transform_matrix": [[0] * 4] * 4}, "frame 2: transform_matrix is no pose"),
        ({"fl_x": "wide"}, "frame 2: fl_x must be a number"),
        ({"fl_x": 0}, "frame 2: there is no positive fl_x"),
        ({"camera_angle_x": 40}, "frame 2: camera_angle_x must be in radians"),
        ({"camera_model": "OPENCV_FISHEYE"}, 'frame 2: camera_model "OPENCV_FISHEYE" is not supp'),
        ({"is_fisheye": True}, "frame 2: a lens with is_fisheye is not supported"),
        ({"k4": 0.01}, "frame 2: a lens with k4 is not supported"),
        ({"k1": -2}, "frame 2: the distortion (k1, k2, k3, p1, p2) folds the picture"),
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
    for cube, message in (({"scale": 0}, "must be positive"), ({"offset": [1, 2]}, "or three")):
        assert message in refusal("nerf", write("a.json", json.dumps({**cube, "frames": frames})))
    write("scene/transforms.json", json.dumps({"frames": frames}))
    assert "see nothing" in refusal("nerf", "scene", "--bound", 1e-5)
    assert "is an input" in refusal("nerf", "scene", "--output", "scene/" + frames[0]["file_path"])
    assert "is not empty" in refusal("nerf", "scene", "--save-scene", "scene")
