import shutil
from unittest.mock import patch

import nbformat
import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from skimage.feature import graycomatrix, graycoprops
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from radlib.build.assignment.class_list import folder_name, read_students
from tests.command_line import radlib

NAMES = ["Zoë Müller", "=1+1", "../../up", "李伟", "李伟", "<b>*CON*</b> {selection_rows}"]


def assign(folder, names, *options, out="out", key="key.xlsx"):
    pd.DataFrame({"Name": names}).to_csv(folder / "class.csv", index=False)
    return radlib(
        "assignment", folder / "class.csv", "--out", folder / out, "--key", folder / key, *options
    )


def contents(folder):
    files = [path for path in folder.glob("*/*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """An assignment whose seed is fixed, so that both kinds of leak and of gain are in it."""
    folder = tmp_path_factory.mktemp("assignment")
    with patch("secrets.token_hex", return_value="0" * 32):
        assert assign(folder, NAMES)[0] == 0
    return folder


@pytest.fixture
def copy(written, tmp_path):
    return shutil.copytree(written, tmp_path / "copy")


def read_key(folder):
    return pd.read_excel(folder / "key.xlsx", dtype={"question": str}).dropna(subset="student")


def solve_images(folder):
    (low_b, low), (high_b, high) = np.loadtxt(folder / "diffusion.csv", delimiter=",", skiprows=1)
    grid = np.loadtxt(folder / "grid.csv", delimiter=",", dtype=np.uint8)
    glcm = graycomatrix(grid, [1], [0], levels=5, symmetric=True, normed=True)
    scan, mask = (nibabel.load(folder / f"{name}.nii.gz") for name in ("scan", "mask"))
    lesion = scan.get_fdata()[mask.get_fdata() == 1]
    return {
        "1": 1000 * np.log(low / high) / (high_b - low_b),
        "2": graycoprops(glcm, "contrast").item(),
        "3a": lesion.size * np.prod(mask.header.get_zooms()) / 1000,
        "3b": lesion.mean(),
        "3c": stats.entropy(np.histogram(lesion, 16)[0], base=2),
    }


def solve_patients(folder):
    table = pd.read_csv(folder / "patients.csv")
    y, train = table["invasive"].to_numpy() == 1, table["set"].to_numpy() == "train"
    features, volume = table.iloc[:, 4:].to_numpy(), table["volume_ml"].to_numpy()
    p = np.sort([stats.mannwhitneyu(column[y], column[~y]).pvalue for column in features.T])

    inputs = np.column_stack([np.log(volume), features])
    inputs = (inputs - inputs[train].mean(axis=0)) / inputs[train].std(axis=0)
    score = LogisticRegression().fit(inputs[train], y[train]).predict_proba(inputs)[:, 1]

    def wins(values):
        return (np.sign(np.subtract.outer(values[y & ~train], values[~y & ~train])) + 1) / 2

    gain = wins(score) - wins(volume)
    z = gain.mean() / np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    return {
        "4": roc_auc_score(y, volume),
        "5a": np.sum(p < 0.05),
        "5b": np.cumprod(p * np.arange(len(p), 0, -1) < 0.05).sum(),
        "5c": np.sum(stats.false_discovery_control(p) < 0.05),
        "6a": gain.mean(),
        "6b": z,
        "6c": "yes" if z > 1.96 else "no",
    }


def solve_leak(folder):
    table = pd.read_csv(folder / "lesions.csv")
    train, test = table[table["set"] == "train"], table[table["set"] == "test"]
    fair = test[~test["patient_id"].isin(train["patient_id"])]
    groups = [rows.iloc[:, 3:] for _, rows in train.groupby("invasive")]
    best = table.columns[3:][np.argsort(stats.ttest_ind(*groups).pvalue)[:20]]
    model = LogisticRegression().fit(train[best], train["invasive"])
    return {
        "7a": "Some patients have" if len(fair) < len(test) else "The features were selected",
        "7b": roc_auc_score(fair["invasive"], model.predict_proba(fair[best])[:, 1]),
    }


def solve_survival(folder):
    table = pd.read_csv(folder / "follow_up.csv")
    times = stats.CensoredData.right_censored(table["months"], table["recurred"] == 0)
    return {"8": float(stats.ecdf(times).sf.evaluate(24))}


def test_the_key_matches_an_independent_solution(written):
    key = read_key(written)
    assert key["student"].unique().tolist() == [*NAMES[:4], "李伟 (2)", NAMES[5]]
    for name, rows in key.groupby("folder"):
        ours = {}
        for solve in (solve_images, solve_patients, solve_leak, solve_survival):
            ours |= solve(written / "out" / name)
        assert list(ours) == rows["question"].tolist()
        for row in rows.itertuples():
            if isinstance(row.answer, str):
                assert row.answer.startswith(ours[row.question])
            else:  # half the tolerance is left for the student's rounding
                assert abs(row.answer - ours[row.question]) <= row.tolerance / 2, row

    different = key.groupby("question")["answer"].nunique()
    assert different[["1", "3b", "4", "6b"]].tolist() == [len(NAMES)] * 4
    assert different[["6c", "7a"]].tolist() == [2, 2]
    gains = key[(key["question"] == "6c") & (key["answer"] == "yes")]
    assert gains["planted_truth"].str.startswith("Radiomics adds to volume").all()


def test_each_notebook_runs_and_its_leak_inflates_the_auc(written, monkeypatch, capsys):
    for row in read_key(written).query("question == '7b'").itertuples():
        monkeypatch.chdir(written / "out" / row.folder)
        notebook = nbformat.read("assignment.ipynb", 4)
        nbformat.validate(notebook)
        assert "simulated" in notebook.cells[0].source
        assert "<b>" not in notebook.cells[0].source
        namespace = {}
        for cell in notebook.cells[1::2]:
            exec(cell.source, namespace)
        assert float(capsys.readouterr().out.split()[-1]) > row.answer + 0.14
        asked = [name.removeprefix("answer_") for name in namespace if name.startswith("answer_")]
        assert asked == read_key(written)["question"].unique().tolist()


def test_students_get_neither_the_seed_nor_the_truth(written):
    assert sorted(path.name for path in written.glob("[!.]*")) == ["class.csv", "key.xlsx", "out"]
    assert len(list(written.glob("out/[!.]*"))) == len(NAMES)
    everything = b"".join(path.read_bytes() for path in written.glob("out/**/*.*"))
    for secret in [b"0" * 32, b"follow volume", b"were selected", b"is noise"]:
        assert secret not in everything
    assert read_key(written)["secret_seed"].isna().all()


def test_a_name_alone_does_not_give_the_data(written, tmp_path):
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        assert assign(folder, NAMES[:1])[0] == 0
    assert len({path.read_bytes() for path in tmp_path.glob("*/out/*/patients.csv")}) == 2


def test_the_key_makes_the_same_files_again(copy):
    key = (copy / "key.xlsx").read_bytes()
    assert assign(copy, NAMES[1::-1], out="again")[0] == 0
    again = contents(copy / "again")
    assert len(again) == 16
    assert again.items() <= contents(copy / "out").items()
    assert (copy / "key.xlsx").read_bytes() == key


def test_a_late_student_changes_no_work_and_no_other_answer(copy):
    (copy / "out" / folder_name(NAMES[0]) / "assignment.ipynb").write_text("my work")
    files, key = contents(copy / "out"), read_key(copy)
    assert assign(copy, ["Late", *NAMES[:2]])[0] == 0
    assert contents(copy / "out").items() > files.items()
    pd.testing.assert_frame_equal(read_key(copy).iloc[: len(key)], key)
    assert set(read_key(copy)["student"][len(key) :]) == {"Late"}


def test_a_teachers_marks_in_the_key_are_kept(tmp_path):
    assign(tmp_path, ["007"], key="key.csv")
    marked = pd.read_csv(tmp_path / "key.csv", dtype=str).assign(marks="2")
    marked.to_csv(tmp_path / "key.csv", index=False)
    assert "--force" in assign(tmp_path, ["007", "Late"], key="key.csv")[2]
    assert assign(tmp_path, ["007", "Late"], "--force", key="key.csv")[0] == 0
    key = pd.read_csv(tmp_path / "key.csv", dtype=str)
    assert key.loc[key["student"] == "007", "marks"].astype(float).tolist() == [2] * 15


def test_files_that_would_not_match_the_key_are_refused(copy):
    with patch("radlib.build.assignment.data.PATIENTS", 200):  # as another version might
        assert "cannot be made again" in assign(copy, NAMES[:1], out="again")[2]
    assert not contents(copy / "again")


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("out/key.xlsx", "students will see"),
        ("other/../out/sub/key.csv", "students will see"),
        ("new.xlsx", "its answers are not in"),
        ("class.csv", "is being read"),
        ("marks.csv", "not an answer key"),
        ("key.txt", ".xlsx or .csv"),
    ],
)
def test_a_wrong_key_is_refused_and_nothing_changes(copy, key, words):
    (copy / "marks.csv").write_text("student,mark\nZoë,7\n", "utf-8")
    before = {path: path.read_bytes() for path in copy.rglob("*.*") if path.is_file()}
    status, _, error = assign(copy, NAMES, "--force", key=key)
    assert status == 1
    assert words in error
    assert {path: path.read_bytes() for path in copy.rglob("*.*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("text", "columns", "students"),
    [
        ('Class of 2027\n\nID;Student\n1;"Müller,  Zoë"\n2;NA\n', [], ["Müller, Zoë", "NA"]),
        ("First name,Last name\nWei,Li\nWei,\n", ["First name", "last name"], ["Wei Li", "Wei"]),
        ("ID,Mark\n007,1\n7,2\n", ["ID"], ["007", "7"]),
        ("name\nA\nA\nA (2)\n", [], ["A", "A (3)", "A (2)"]),
    ],
)
def test_a_class_list_is_read_as_it_was_saved(tmp_path, text, columns, students):
    (tmp_path / "class.csv").write_text(text, "cp1252")
    assert read_students(tmp_path / "class.csv", columns) == students


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("Ann\nBo\n", [], "no header"),
        ("First,Last\nWei,Li\n", ["First", "Surname"], "no column 'Surname'.*First, Last"),
        ("name,id\nAnn,1\n,2\n", [], "row 3 has no name"),
        ("name\nAnn\n```\n", [], "row 3 has no name"),
    ],
)
def test_an_unclear_class_list_is_refused(tmp_path, text, columns, words):
    (tmp_path / "class.csv").write_text(text)
    with pytest.raises(ValueError, match=words):
        read_students(tmp_path / "class.csv", columns)


def test_awkward_names_get_different_plain_folders():
    names = ["a/b", "a\\b", "A b", "a b", "..", "/", "CON", "nul.txt", "x" * 300, "x" * 301, "C:"]
    folders = [folder_name(name) for name in names]
    assert len({folder.casefold() for folder in folders}) == len(names)
    for folder in folders:
        assert folder.replace("-", "").isalnum()
        assert 8 <= len(folder) < 60
