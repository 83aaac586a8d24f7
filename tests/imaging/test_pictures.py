"""2D images with no place in a patient: picture files, mammograms and ultrasound."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

import radlib
from radlib.imaging.read import lacks_position, read_grid, read_image, read_mask, read_series
from tests.base_case import voxels, written
from tests.dicom_writer import add_palette, header, item, save

GREY = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
INSIDE = np.zeros(GREY.shape, bool)
INSIDE[8:15, 4:20] = True
RGB = np.dstack([GREY] * 3)


def mean_of(image, mask):
    return radlib.features(image, mask, bins=8, families=["stat"])["stat_mean"]


@pytest.mark.parametrize(
    "kind", ["L.bmp", "RGB.bmp", "P.png", "LA.png", "RGB.png", "RGBA.png", "RGB.tif"]
)
def test_a_grey_picture_is_read_however_it_is_stored(tmp_path, kind):
    picture = Image.fromarray(GREY).convert(kind.split(".")[0])
    path = tmp_path / kind
    picture.save(path)
    np.testing.assert_array_equal(voxels(read_image(path)), GREY[None])
    assert read_grid(path) == ((30, 20, 1), (1, 1, 1))
    for image in (path, picture):
        assert mean_of(image, INSIDE) == pytest.approx(GREY[INSIDE].mean())


@pytest.mark.parametrize("kind", ["1.bmp", "L.bmp", "1.png", "RGB.png"])
def test_a_black_and_white_picture_is_a_mask(tmp_path, kind):
    picture = Image.fromarray(INSIDE).convert(kind.split(".")[0])
    picture.save(tmp_path / kind)
    for mask in (tmp_path / kind, picture):
        assert mean_of(GREY, mask) == pytest.approx(GREY[INSIDE].mean())


def test_a_simpleitk_image_with_equal_channels_is_grey():
    image = sitk.GetImageFromArray(RGB, isVector=True)
    assert mean_of(image, INSIDE) == pytest.approx(GREY[INSIDE].mean())


@pytest.mark.parametrize(("name", "channel"), [("a.bmp", 2), ("a.png", 1), ("a.png", 3)])
def test_one_pixel_of_colour_or_of_other_opacity_makes_a_colour_image(tmp_path, name, channel):
    channels = np.dstack([RGB, np.full_like(GREY, 255)])
    channels[3, 3, channel] ^= 1
    Image.fromarray(channels).save(tmp_path / name)
    for image in (tmp_path / name, Image.fromarray(channels), sitk.ReadImage(tmp_path / name)):
        with pytest.raises(ValueError, match="colour"):
            mean_of(image, INSIDE)


def planar(modality, pixels=GREY, interpretation="MONOCHROME2", **elements):
    classes = {
        "MG": pydicom.uid.DigitalMammographyXRayImageStorageForPresentation,
        "DX": pydicom.uid.DigitalXRayImageStorageForPresentation,
        "US": pydicom.uid.UltrasoundImageStorage,
        "MR": pydicom.uid.SecondaryCaptureImageStorage,
    }
    dataset = header(classes[modality], Modality=modality, **elements)
    dataset.set_pixel_data(pixels, interpretation, 8)
    return dataset


def region(x, y, x_unit=3):
    """An ultrasound region. The unit 3 is the centimetre, and 4 is the second."""
    units = {"PhysicalUnitsXDirection": x_unit, "PhysicalUnitsYDirection": 3}
    return item(PhysicalDeltaX=x, PhysicalDeltaY=y, **units)


@pytest.mark.parametrize(
    ("modality", "elements", "spacing"),
    [
        ("MG", {"ImagerPixelSpacing": [0.1, 0.07]}, (0.07, 0.1)),
        ("DX", {"ImagerPixelSpacing": [0.2, 0.2], "PixelSpacing": [0.16, 0.18]}, (0.18, 0.16)),
        ("US", {"SequenceOfUltrasoundRegions": [region(1, 1, 4), region(0.02, 0.03)]}, (0.2, 0.3)),
        ("US", {}, (1, 1)),
    ],
)
def test_a_dicom_image_with_no_position_is_one_slice(tmp_path, modality, elements, spacing):
    folder = save([planar(modality, **elements)], tmp_path / "scan")
    Image.fromarray(INSIDE).save(tmp_path / "mask.png")
    assert lacks_position(folder) and not lacks_position(tmp_path / "mask.png")
    image = read_image(folder)
    np.testing.assert_array_equal(voxels(image), GREY[None])
    mask = read_mask(tmp_path / "mask.png", image)
    np.testing.assert_array_equal(voxels(mask), INSIDE[None])
    for found in (image.GetSpacing(), mask.GetSpacing(), read_grid(folder)[1]):
        assert found == pytest.approx((*spacing, 1))


def test_a_mask_of_another_size_or_direction_is_not_stretched_to_fit(tmp_path):
    image = read_image(save([planar("MG", ImagerPixelSpacing=[0.1, 0.1])], tmp_path / "scan"))
    turned = sitk.GetImageFromArray(INSIDE.astype(np.uint8))
    turned.SetDirection([-1, 0, 0, -1])
    for mask in (turned, sitk.GetImageFromArray(INSIDE[::2].astype(np.uint8))):
        with pytest.raises(ValueError, match="mask"):
            read_mask(written(mask, tmp_path / "mask.nrrd"), image)


def test_ultrasound_regions_of_two_scales_are_refused(tmp_path):
    regions = [region(0.02, 0.02), region(0.01, 0.01)]
    with pytest.raises(OSError, match="regions differ in spacing"):
        read_image(save([planar("US", SequenceOfUltrasoundRegions=regions)], tmp_path))


def test_several_views_and_films_make_no_volume(tmp_path):
    views = save([planar("MG", SeriesInstanceUID="1.2") for _ in range(2)], tmp_path / "views")
    with pytest.raises(ValueError, match=r"2 2D images .* one file, such as IM0000"):
        read_image(views)
    film = save([planar("US", np.stack([GREY] * 5))], tmp_path / "film")
    with pytest.raises(ValueError, match="5 2D images"):
        read_series(film)


def test_a_screenshot_of_an_mr_scan_is_no_image(tmp_path):
    with pytest.raises(OSError, match="holds no DICOM images"):
        read_image(save([planar("MR")], tmp_path))


def test_ultrasound_with_a_palette_has_the_grey_levels_that_it_shows(tmp_path):
    dataset = planar("US")
    add_palette(dataset, [[255 - index] * 3 for index in range(256)])
    np.testing.assert_array_equal(voxels(read_image(save([dataset], tmp_path)))[0], 255 - GREY)


def test_coloured_annotation_on_ultrasound_matters_only_inside_the_region(tmp_path):
    pixels = RGB.copy()
    pixels[:2] = (255, 200, 0)
    folder = save([planar("US", pixels, "RGB")], tmp_path / "annotated")
    assert mean_of(folder, INSIDE) == pytest.approx(GREY[INSIDE].mean())
    with pytest.raises(ValueError, match="NaN"):
        mean_of(folder, ~INSIDE)
    pixels[:10] = (255, 0, 0)
    with pytest.raises(ValueError, match="colour image"):
        read_image(save([planar("US", pixels, "RGB")], tmp_path / "doppler"))


def test_a_real_ultrasound_image_has_the_grey_levels_of_itk():
    path = pydicom.data.get_testdata_file("examples_palette.dcm", download=False)
    image, colours = read_image(path), voxels(sitk.ReadImage(path))
    is_grey = np.ptp(colours, axis=-1) == 0
    np.testing.assert_array_equal(voxels(image), np.where(is_grey, colours[..., 0], np.nan))
    assert image.GetSpacing() == pytest.approx((0.262288, 0.262288, 1))
