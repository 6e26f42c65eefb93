import numpy as np
import pytest
from PIL import Image, ImageDraw

from data.iou import iou
from data.lane_masks import mean_mask, read_pairs
from lapwise.common.errors import InputError


def lane(colour, mode="L", size=(320, 160)):
    mask = Image.new(mode, size)
    ImageDraw.Draw(mask).polygon([(x * size[0], y * size[1]) for x, y in ((0.1, 1), (0.5, 0.4), (0.9, 1))], colour)
    return mask


@pytest.fixture
def folders(tmp_path):
    images, masks = tmp_path / "frames é", tmp_path / "masks"
    images.mkdir()
    masks.mkdir()
    Image.new("RGB", (640, 320), (10, 20, 200)).save(images / "a.png")
    return images, masks


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("a.png", lane(255)),
        ("a.png", lane(1)),
        ("a.png", lane(1, "1")),
        ("a.png", lane(90, size=(1280, 640))),
        ("a.png", lane((0, 0, 128), "RGB")),
        ("a.jpg", lane(255)),
        ("a.JPG", lane((0, 255, 0), "RGB")),
    ],
)
def test_every_kind_of_mask_gives_the_same_lane(folders, name, mask):
    mask.save(folders[1] / name, quality=30)
    pair = read_pairs(*folders)["a.png"]
    assert set(np.unique(pair[..., 3])) == {0, 255}
    assert iou(pair[..., 3], np.asarray(lane(255))) > 0.97
    assert pair[0, 0, :3].tolist() == pytest.approx([10, 20, 200], abs=1)  # it is kept as a JPEG


def test_what_is_left_out_is_named(folders, capsys):
    images, masks = folders
    for path in (masks / "a.png", images / "b.png", masks / "c.png", images / "d.png", images / "e.png"):
        lane(255).save(path)
    (masks / "d.png").write_text("not a picture")
    lane(255, size=(100, 100)).save(masks / "e.png")
    assert list(read_pairs(images, masks)) == ["a.png"]
    said = capsys.readouterr().err
    for words in ("no mask: b.png", "no picture: c.png", "cannot be read: d.png", "another shape: e.png"):
        assert words in said


@pytest.mark.parametrize(("name", "colour", "message"), [("z.png", 255, "usable mask"), ("a.png", 0, "marks a lane")])
def test_useless_masks_are_refused(folders, name, colour, message):
    lane(colour).save(folders[1] / name)
    with pytest.raises(InputError, match=message):
        read_pairs(*folders)


def test_iou_and_the_fixed_mask():
    pairs = [np.array([[[0, 0, 0, value] for value in row]]) for row in ([255, 255, 0], [255, 0, 0], [0, 255, 255])]
    assert mean_mask(pairs).tolist() == [[True, True, False]]
    assert iou(mean_mask(pairs), pairs[2][..., 3]) == pytest.approx(1 / 3)
    assert iou(np.zeros(3), np.zeros(3)) == 1


def painted(ground, colour, other=None):
    """The lane on a ground, and perhaps another colour in the top left corner."""
    mask = Image.composite(Image.new("RGB", (320, 160), colour), Image.new("RGB", (320, 160), ground), lane(255))
    ImageDraw.Draw(mask).rectangle((0, 20, 70, 90), other or ground)
    return mask


@pytest.mark.parametrize("name", ["um_000003.png", "um_lane_000003.png", "UM_000003_mask.png"])
def test_kitti_s_magenta_is_the_lane(folders, name):
    images, masks = folders
    (images / "a.png").rename(images / "um_000003.png")
    painted("red", "magenta", "black").save(masks / name)
    painted("red", "magenta", "magenta").save(masks / "um_road_000003.png")
    assert iou(read_pairs(images, masks)["um_000003.png"][..., 3], np.asarray(lane(255))) == 1


def speck():
    mask = Image.new("L", (320, 160))
    ImageDraw.Draw(mask).rectangle((150, 140, 160, 150), 255)
    return mask


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        (painted("white", "black"), "nearly everything"),
        (painted("purple", "yellow"), "several colours"),
        (painted("black", "red", "blue"), "several colours"),
        (painted((0, 0, 0), (1, 1, 1), (2, 2, 2)), "several colours"),
        (lane((0, 255, 0, 255), "RGBA"), "opaque black"),
        (speck(), "nearly nothing"),
    ],
)
def test_a_mask_that_may_not_be_the_lane_is_refused(folders, mask, words):
    mask.save(folders[1] / "a.png")
    with pytest.raises(InputError, match=words):
        read_pairs(*folders)
