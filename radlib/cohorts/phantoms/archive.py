"""The prostate phantom as a hospital would hand it over: a DICOM archive and a spreadsheet."""

from pathlib import Path

import SimpleITK as sitk
from pydicom import Dataset

from radlib.cohorts.phantoms.dicom import mr_series, segmentation
from radlib.cohorts.phantoms.prostate import SCANNER, Patient, draw_patients
from radlib.cohorts.phantoms.scanning import scan_t2w
from radlib.outputs import check_replaceable, lock_folder, output_files, own_files

PATIENTS = 24
GLEASON = {1: "3+3", 2: "3+4", 3: "4+3", 4: "4+4", 5: "4+5"}
HEADING = ["Prostata-MRT (simuliert)", "Läsion;Pat. Nr.;Gleason;PSA;Kontur"]


def write_example(folder: Path, force: bool = False) -> None:
    """Write a simulated DICOM archive and its spreadsheet, as untidy as real ones.

    Two scanners name their series differently, one series is not wanted, and the spreadsheet is
    saved as a German Excel would save it. The archive and the spreadsheet change together, or not
    at all.

    Parameters
    ----------
    folder : pathlib.Path
        The folder that gets ``archive`` and ``patients.csv``.
    force : bool, default False
        Whether to replace files there that radlib did not write.
    """
    archive, spreadsheet = folder / "archive", folder / "patients.csv"
    check_replaceable([spreadsheet], force)
    with lock_folder(folder):
        # Other commands may have written in the folder too, and their files stay.
        earlier = [file for file in own_files(folder) if file.is_relative_to(archive)]
        with output_files(folder, force, replaces=earlier + own_files(archive)) as draft:
            lines = list(HEADING)
            for patient in draw_patients(PATIENTS, effect=1.0, seed=0):
                _write_disc(patient, draft / archive.name / f"CD {patient.number}")
                lines.append(_spreadsheet_line(patient))
            (draft / spreadsheet.name).write_bytes("\r\n".join([*lines, ""]).encode("cp1252"))


def _write_disc(patient: Patient, disc: Path) -> None:
    """Write one patient's files in a random order, beside a file that is not DICOM."""
    datasets = _examination(patient)
    disc.mkdir(parents=True)
    (disc / "viewer.ini").write_text("[viewer]\n")
    file_numbers = patient.rng.permutation(len(datasets))
    for dataset, file_number in zip(datasets, file_numbers, strict=True):
        dataset.save_as(disc / f"IM{file_number:04}", enforce_file_format=True)


def _examination(patient: Patient) -> list[Dataset]:
    """Make the axial and sagittal T2W series, the ADC map and the segmentation."""
    patient_id = f"{patient.number:03}"
    t2w, truth = scan_t2w(patient.anatomy, SCANNER, patient.rng)
    t2w_name = "t2_tse_tra" if patient.number % 2 else "Ax T2 FSE"
    axial = mr_series(t2w, patient_id, 3, t2w_name)
    sagittal = mr_series(sitk.PermuteAxes(t2w[:2], (1, 2, 0)), patient_id, 4, "t2_tse_sag")
    adc = mr_series(patient.adc, patient_id, 7, "ep2d_diff_tra_ADC")
    masks = {"Läsion 1": truth.lesions == 1, "Prostata": truth.zones > 0}
    return [*axial, *sagittal, *adc, segmentation(axial, masks)]


def _spreadsheet_line(patient: Patient) -> str:
    """Give the patient's row. Its PSA is unrelated to the grade."""
    patient_id = f"{patient.number:03}"
    psa = f"{patient.rng.lognormal(2, 0.4):.1f}".replace(".", ",")
    return f"{patient_id}-a;{patient_id};{GLEASON[patient.grade]};{psa};Läsion 1"
