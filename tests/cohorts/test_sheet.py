import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from radlib.cohorts.saving import write_sheet
from radlib.cohorts.sheet import read_sheet

CLEAN = "case_id,site,psa,isup,gleason\n007,Zürich,4.5,1,3+3\nNA,NA,,2,3+4\n1e5,2,-10.25,3,\n"
EXPECTED = pd.DataFrame(
    {
        "case_id": ["007", "NA", "1e5"],
        "site": ["Zürich", "NA", "2"],
        "psa": [4.5, np.nan, -10.25],
        "isup": [1, 2, 3],
        "gleason": ["3+3", "3+4", None],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": EUROPEAN.encode(),
    "European Excel": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"').replace("-10.25", '"-10,25"').encode(),
    "accents as macOS stores them": CLEAN.replace("ü", "u\u0308").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "header case and spaces": CLEAN.replace("case_id,site,psa", " Case ID , SITE,Psa ").encode(),
    "title": f"Our cohort; final, really\n\n{CLEAN}".encode(),
    "separator line": f"sep=;\n{EUROPEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n").encode(),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()).encode(),
    "short row": CLEAN.removesuffix(",\n").encode(),
    "missing number spelt out": CLEAN.replace("NA,,", "NA,#N/A,").encode(),
}


def sheet(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return tmp_path / "table.csv"


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    pd.testing.assert_frame_equal(read_sheet(sheet(tmp_path, SAVED[form])), EXPECTED)


def test_a_workbook_may_have_a_cover_sheet_and_a_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as writer:
        pd.DataFrame({"Read me": ["first"]}).to_excel(writer, sheet_name="Notes")
        EXPECTED.rename(columns=str.upper).to_excel(writer, index=False, startrow=2, startcol=1)
        writer.sheets["Sheet1"]["A1"] = "Our cohort"
    pd.testing.assert_frame_equal(read_sheet(tmp_path / "table.xlsx"), EXPECTED)


def test_a_workbook_has_no_doubt_about_its_decimals_and_keeps_the_zeros_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["case_id", "psa"])
    book.active.append([7, 1.234])
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "table.xlsx")
    assert read_sheet(tmp_path / "table.xlsx").to_dict("list") == {
        "case_id": ["007"],
        "psa": [1.234],
    }


def test_ids_that_were_stored_as_numbers_read_as_they_were_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in [("case_id", "psa"), (1.1, 1.234), (1.11, 2)]:
        book.active.append(row)
        for cell in book.active[book.active.max_row]:
            cell.number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    shown = {"case_id": ["1.10", "1.11"], "psa": [1.234, 2]}
    assert read_sheet(tmp_path / "a.xlsx").to_dict("list") == shown
    pd.DataFrame({"case_id": [1, 2], "site": [12345678, None]}).to_parquet(tmp_path / "a.parquet")
    assert read_sheet(tmp_path / "a.parquet").iloc[0].tolist() == ["1", "12345678"]


def test_record_numbers_stay_as_typed(tmp_path):
    table = read_sheet(sheet(tmp_path, "case_id,record,long\na,0042,12345678901234567\nb,5,1\n"))
    assert table[["record", "long"]].to_numpy().tolist() == [
        ["0042", "12345678901234567"],
        ["5", "1"],
    ]


@pytest.mark.parametrize("corner", ["Counts\n\t", ""])
def test_a_matrix_keeps_its_headers_and_row_names(tmp_path, corner):
    table = read_sheet(sheet(tmp_path, f"{corner}TCGA-1\tTCGA-2\n1\t5\t6\nNA\t7\t8\n"), key=None)
    assert table.to_dict("list") == {"column_1": ["1", "NA"], "TCGA-1": [5, 7], "TCGA-2": [6, 8]}


@pytest.mark.parametrize("cell", ["1,250.5", "1.250,5", "1\u00a0250,5", "1'250.5", "1,2505E3"])
def test_thousands_that_leave_no_doubt_are_read(tmp_path, cell):
    assert read_sheet(sheet(tmp_path, f"case_id;x\na;{cell}\n")).x.tolist() == [1250.5]


def test_other_numbers_settle_what_a_comma_means(tmp_path):
    assert read_sheet(sheet(tmp_path, "case_id;x\na;1,234\nb;0,5\n")).x.tolist() == [1.234, 0.5]
    assert read_sheet(sheet(tmp_path, "case_id;x\n1.000;25.000\nb;0.5\n")).x.tolist() == [25, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("case_id,x\n", "no rows"),
        ("Nr;Bild\n1;a\n", "no column case_id. Its columns are: Nr, Bild"),
        ("case_id,x,X\na,1,2\n", "more than one column named x"),
        ("case_id,x\n\na,1,5\n", "row 3 has 3 cells under 2 headers"),
        ('case_id,x\na,"1,234"\n', "row 2: x is 1,234, which could be"),
        ("case_id;x\na;0,5\nb;1.234\n", "row 3: x is 1.234, which could be"),
        ("case_id;x\na;950\nb;25.000\n", "row 3: x is 25.000, which could be"),
        ("case_id;x;y\na;29.921,62;0.5\nb;64.959;1\n", "row 3: x is 64.959, which could be"),
        ("case_id;x;y;z\na;0,5;0.5;1.234\n", "row 2: z is 1.234, which could be"),
        ('case_id,note\na,"never closed\nb,lost\n', "quotation mark"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_sheet(sheet(tmp_path, text))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.xls"])
def test_a_file_that_is_not_what_its_name_says_is_named(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    with pytest.raises(ValueError, match=name):
        read_sheet(tmp_path / name)


AWKWARD = pd.DataFrame(
    {
        "case_id": ["=1+1", "<b>x</b>", "007", "'=a", "-3"],
        "site": ["@A", "#N/A", 'a;b,"c"\nd', "+41", None],
        "count": [1, 2, 3, 4, -5],
        "value": [0.125, -1e-300, np.nan, np.inf, 1.234],
    }
)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_what_is_written_is_read_back_whole(tmp_path, suffix):
    write_sheet(AWKWARD, tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read_sheet(tmp_path / f"out{suffix}"), AWKWARD, check_exact=True)


def test_text_never_becomes_a_formula(tmp_path):
    write_sheet(AWKWARD, tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    write_sheet(AWKWARD, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,'@A,1,0.125"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"a": ["x\x1b"]}), "control character"),
        (pd.DataFrame([range(16_385)]), "16,385"),
    ],
)
def test_what_a_workbook_cannot_hold_is_a_plain_error(tmp_path, table, message):
    with pytest.raises(ValueError, match=message):
        write_sheet(table, tmp_path / "out.xlsx")


MEASURED = "case_id,a,b\nSD,1.5,10\nmean-1,2.5,30\nc,4,20\nd,3,50\nMAX,4,40\n"


@pytest.mark.parametrize("key", ["case_id", None])
@pytest.mark.parametrize(
    "foot",
    [
        "Total,15,150",
        "\nSumme:,15,#DIV/0!\nMittelwert,3,30\nStabw.,1.06,15.8",
        "Mean ± SD,3.0 ± 1.1,30 ± 16",
        "count,5,5\nmean,3,30\nstd,1.06,15.8\nmin,1.5,10\n25%,2.5,20\nmax,4,50",
        "Leeds Total,15,150\nGrand Total,15,150",
        ",Average,30",
        ",15,150",
    ],
)
def test_summary_rows_are_no_cases(tmp_path, key, foot):
    assert read_sheet(sheet(tmp_path, MEASURED + foot), key).to_dict("list") == {
        "case_id": ["SD", "mean-1", "c", "d", "MAX"],
        "a": [1.5, 2.5, 4, 3, 4],
        "b": [10, 30, 20, 50, 40],
    }


def test_a_summary_in_any_language_or_format_is_known(tmp_path):
    with pytest.raises(ValueError, match="the row '合计' holds the sums"):
        read_sheet(sheet(tmp_path, f"{MEASURED}合计,15,30"))
    pd.DataFrame({"case_id": ["a", "b", "Total"], "x": [1, 2, 3]}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert read_sheet(tmp_path / "a.parquet").case_id.tolist() == ["a", "b"]


@pytest.mark.parametrize("name", ["007 total", "Mean", "Wong Sum", "Median", "Count"])
@pytest.mark.parametrize("columns", ["label", "label,age", "label,age,psa"])
def test_a_patient_with_such_a_name_is_kept(tmp_path, name, columns):
    rows = [["a", 1, 61, 4.5], ["b", 0, 70, 6.1], ["c", 1, 55, 9.0], [name, 1, 66, 7.2]]
    lines = [",".join(map(str, row[: columns.count(",") + 2])) for row in rows]
    text = "\n".join([f"case_id,{columns}", *lines])
    assert read_sheet(sheet(tmp_path, text)).case_id.tolist() == ["a", "b", "c", name]


def test_subtotals_are_left_out_and_named(tmp_path, caplog):
    text = "case_id,x\na,2\nb,3\nLeeds total,5\nc,10\nd,4\nBergen total,14\nTotal,19\n"
    assert read_sheet(sheet(tmp_path, text)).case_id.tolist() == ["a", "b", "c", "d"]
    assert "left out: Leeds total, Bergen total, Total." in caplog.text


def test_a_last_row_that_matches_by_chance_is_a_case(tmp_path):
    flags = "case_id,u,v\na,1,0\nb,0,0\nc,0,1\nd,0,0\ne,0,0\nf,1,1\n"
    assert len(read_sheet(sheet(tmp_path, flags))) == 6
    means = "case_id,u,v,w\na,1,2,3\nb,3,4,5\nc,1,2,3\nd,3,4,5\ne,2,3,4\nf,2,3,4\n"
    assert len(read_sheet(sheet(tmp_path, means))) == 6


def test_a_workbook_with_a_table_on_several_sheets_is_a_question(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as writer:
        EXPECTED[:2].to_excel(writer, sheet_name="Leeds", index=False)
        EXPECTED[2:].to_excel(writer, sheet_name="Bergen", index=False)
    for key in ("case_id", None):
        with pytest.raises(ValueError, match=r"sheets Leeds, Bergen\. .*a\.xlsx#Leeds"):
            read_sheet(tmp_path / "a.xlsx", key)
    assert read_sheet(tmp_path / "a.xlsx#bergen").case_id.tolist() == ["1e5"]
    with pytest.raises(ValueError, match="no sheet 'Oslo'"):
        read_sheet(tmp_path / "a.xlsx#Oslo")


def test_a_compressed_table_is_read_unless_it_is_cut_short(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read_sheet(tmp_path / "a.csv.gz"), EXPECTED)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(ValueError, match=r"a\.csv\.gz cannot be decompressed"):
        read_sheet(tmp_path / "a.csv.gz")


@pytest.mark.parametrize(
    "text",
    [
        "Image type\tFeature Class\tFeature Name\tSegment_1\noriginal\tglcm\tIdm\t0.4\n",
        ",P1,P2\noriginal_glcm_Idm,0.4,0.5\noriginal_glcm_Idn,0.8,0.9\n",
    ],
)
def test_a_table_with_a_row_for_each_feature_is_called_transposed(tmp_path, text):
    with pytest.raises(ValueError, match="transposed"):
        read_sheet(sheet(tmp_path, text))


def test_a_case_may_hold_such_a_word(tmp_path):
    table = read_sheet(sheet(tmp_path, "resection,case_id,t2w\ntotal,a,\nnone,Mean,m.nii\n"))
    assert table.case_id.tolist() == ["a", "Mean"]


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Title",), ("case_id", "site"), ("a", "Leeds"), ("b",), ("c", "Bergen")]:
        book.active.append(row)
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert read_sheet(tmp_path / "a.xlsx").site.tolist() == ["Leeds", "Leeds", "Bergen"]
