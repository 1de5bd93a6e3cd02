import gzip
import zipfile
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somnicta.core.errors import SomnictaError, SomnictaWarning
from somnicta.core.time import SECOND
from somnicta.io.events import read_events, read_forecast, read_recorded, read_series
from somnicta.io.feature_tables import read_feature_table
from somnicta.io.hypnograms import read_hypnogram
from somnicta.io.tables import TableOptions, is_table, read_table

CLEAN = "patient,onset,duration\nZoë,1200.5,30\nZoë,18000,45\n"
ROWS = [("Zoë", 1200.5, 30), ("Zoë", 18_000, 45)]
SAVED = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "old end mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Seizures, ward 3\n\n" + CLEAN,
    "export details": "Patient,Zoë\nDate,2024-01-15\nDuration,3600\n,,\n" + CLEAN,
    "group names": "Who,When,\n" + CLEAN,
    "units row": CLEAN.replace("duration\n", "duration\n[],[s],[s]\n"),
    "blank rows": CLEAN.replace("30\n", "30\n\n  \n,,\n") + ",,\n\n",
    "comments": "# exported\n" + CLEAN.replace("30\n", "30\n# checked, twice, by, two\n"),
    "total": CLEAN + "Total,,75\n",
    "joined files": CLEAN.replace("30\n", "30\npatient,onset,duration\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "decomposed accents": CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}"),
    "synonyms": "Subject ID, Start Time (s) ,END\nZoë,1200.5,1230.5\nZoë,18000,18045",
    "units": "patient,onset_ms,Duration [min]\nZoë,1200500,0.5\nZoë,18000000,0.75",
    "spelled lengths": "patient,onset,duration\nZoë,20min 0.5s,0:00:30\nZoë,5h,45",
    "thousands commas": 'patient,onset,duration\n"Zoë","1,200.5",30\n"Zoë","18,000",45',
    "thousands points": "patient;onset;duration\nZoë;1.200,5;30\nZoë;18.000;45",
    "thousands spaces": "patient;onset;duration\nZoë;1\xa0200,5;30\nZoë;18\xa0000;45",
    "note of two lines": 'patient,onset,duration,note\nZoë,1200.5,30,"a,\nb"\nZoë,18000,45',
}


def rows(path, **options):
    events = read_events(path, TableOptions(**options))
    return list(
        zip(events.patients, events.onsets / SECOND, events.durations / SECOND, strict=True)
    )


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(file, text):
    assert rows(file(text)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_usual_encodings_need_no_option(file, encoding):
    assert rows(file(CLEAN, encoding=encoding)) == ROWS


def test_another_code_page_can_be_named(file):
    path = file(CLEAN.replace("Zoë", "Иванов"), encoding="cp1251")
    assert rows(path, encoding="cp1251")[0] == ("Иванов", 1200.5, 30)


def test_gzipped_table_is_a_table(tmp_path):
    path = tmp_path / "seizures.CSV.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert (rows(path), is_table(path), is_table("night.edf")) == (ROWS, True, False)


@pytest.mark.parametrize("text", ["12.5\n40", "when\n12.5\n40", "Ward 3\n\nonset\n12,5\n40"])
def test_a_lone_column_holds_the_onsets(file, text):
    assert list(read_events(file(text)).onsets / SECOND) == [12.5, 40]


def test_options_name_columns_that_cannot_be_known(file):
    path = file("wie,wanneer,hoelang\n" + CLEAN.split("\n", 1)[1])
    with pytest.raises(SomnictaError, match=r'"wanneer".*--column onset=NAME'):
        read_events(path)
    assert rows(path, columns=["patient=wie", "onset=Wanneer", "duration=hoelang"]) == ROWS


def test_columns_without_a_header_are_named_by_number(file):
    path = file(CLEAN.split("\n", 1)[1])
    assert rows(path, columns={"patient": "1", "onset": "2", "duration": "3"}) == ROWS


def test_a_column_can_be_denied_its_role(file):
    path = file("patient,onset,end\nA,100,40")
    with pytest.raises(SomnictaError, match="before the row's start"):
        read_events(path)
    assert rows(path, columns=["end="]) == [("A", 100, 0)]


def test_a_filter_that_finds_nothing_says_so(file):
    with pytest.warns(SomnictaWarning, match='has patient "Zoe". It has: "Zoë"'):
        assert rows(file(CLEAN), where={"patient": "Zoe"}) == []


@pytest.mark.parametrize(
    ("cell", "mark", "value"), [("1,234", "comma", 1.234), ("1,234", "point", 1234)]
)
def test_a_number_that_reads_two_ways_needs_the_decimal_mark(file, cell, mark, value):
    path = file(f"patient;onset\nA;{cell}")
    with pytest.raises(SomnictaError, match=r'line 2: "1,234".*--decimal'):
        read_events(path)
    assert rows(path, decimal=mark) == [("A", value, 0)]


def test_one_column_can_prove_the_decimal_mark_of_another(file):
    assert rows(file("patient;onset;duration\nA;1.234;2,5")) == [("A", 1234, 2.5)]


def test_typeset_numbers_and_missing_words(file):
    table = read_table(file("time,x\n0,\N{MINUS SIGN}2.5\n1,n/a\n2,\n3,25%\n4,1E-3"))
    np.testing.assert_equal(table.numbers("x"), [-2.5, np.nan, np.nan, 0.25, 0.001])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("title\n\nonset,duration\n10,5\n20,#DIV/0!", r'line 5: "#DIV/0!" in column "duration"'),
        ("onset,duration\n10,5\n,5", "line 3.*is no time"),
        ("onset,duration\n10,5\ninf,5", "line 3.*too large"),
        ("onset,duration\n10,-5", "is negative"),
        ("onset,duration\n10,5\n20,5,30,5", "line 3 has 4 cells"),
        ('onset,note\n10,"open\n20,lost', "line 2 has a quote out of place"),
        ("onset (samples),duration\n2560,5", '"samples", which is no unit of time'),
        ("patient,onset\nA,1\n,2", "Name the patient in every row"),
        ("PK\x03\x04xl/workbook.xml", "is not text"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(file, text, message):
    with pytest.raises(SomnictaError, match=rf"table\.csv.*{message}"):
        read_events(file(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["when=x"]}, "The roles are"),
        ({"where": ["night"]}, "KEY=VALUE"),
        ({"date_order": "day"}, "dmy, mdy"),
    ],
)
def test_bad_options_are_explained(file, options, message):
    with pytest.raises(SomnictaError, match=message):
        rows(file(CLEAN), **options)


def test_workbook_cells_keep_their_types(tmp_path):
    content = [
        ["Seizure diary"],
        [],
        ["Patient", "Date", "Time", "Duration"],
        [7, date(2024, 1, 2), time(22, 30), timedelta(seconds=90)],
        [7, datetime(2024, 1, 3), time(0, 0), 1.234],
    ]
    events = read_events(workbook(tmp_path / "a.xlsx", Notes=[["by"], ["ward"]], Diary=content))
    assert list(map(events.clock.moment, events.onsets)) == [
        datetime(2024, 1, 2, 22, 30),
        datetime(2024, 1, 3),
    ]
    assert (list(events.durations / SECOND), list(events.patients)) == ([90, 1.234], ["7", "7"])


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", One=[["onset"], [1]], Two=[["onset"], [2]])
    with pytest.raises(SomnictaError, match=r'"One", "Two".*--sheet'):
        read_events(path)
    assert read_events(path, TableOptions(sheet="two")).onsets == [2 * SECOND]


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "onset", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(SomnictaError, match="Delete stray cells"):
        read_events(tmp_path / "a.xlsx")


def test_compression_bombs_are_refused(tmp_path):
    filling = b"0\n" * 20_000_000
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(filling))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", filling)
    for name in ("a.csv.gz", "a.xlsx"):
        with pytest.raises(SomnictaError, match="limit of 8 MB"):
            read_events(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(file, name):
    with pytest.raises(SomnictaError, match=name):
        read_events(file(CLEAN, name))


HEADINGS = ["onset", "time", "date", "end", "duration", "epoch", "stage", "event", "patient"]
HEADINGS += ["probability", "seizures", "run", "timezone", "p_N2", "x", ""]
CELLS = ["0", "30", "60", "-1", "1e30", "1e11", "0.5", "1,5", "45306.4166666667", "nan", "", '"']
CELLS += ["2024-01-15", "2024-01-15 22:00:00+01:00", "01/02/2024", "22:30", "0:00:00", "5 min"]
CELLS += ["W", "N2", "?", "seizure", "Total", "[s]", "UTC"]


@pytest.mark.filterwarnings("ignore::somnicta.core.errors.SomnictaWarning")
@pytest.mark.parametrize(
    "read",
    [read_events, read_recorded, read_series, read_forecast, read_feature_table, read_hypnogram],
)
@given(
    header=st.lists(st.sampled_from(HEADINGS), max_size=4),
    body=st.lists(st.lists(st.sampled_from(CELLS), min_size=4, max_size=4), max_size=4),
)
def test_any_table_gives_a_result_or_our_own_error(tmp_path_factory, read, header, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(";".join(row[: len(header) or 4]) for row in [header, *body]))
    with suppress(SomnictaError):
        assert read(path) is not None


@pytest.mark.parametrize("mark", ",.")
def test_times_that_rise_past_a_thousand_show_their_grouping(file, mark):
    onsets = list(range(780, 1200, 30))
    path = file("patient\tonset\n" + "\n".join(f"A\t{t:,}".replace(",", mark) for t in onsets))
    assert [onset for _, onset, _ in rows(path)] == onsets


def test_points_that_may_part_thousands_are_not_taken_for_decimals(file):
    with pytest.raises(SomnictaError, match=r'line 3: "1.200".*--decimal'):
        read_events(file("patient,onset\nA,600\nA,1.200\nA,18.000"))
    assert rows(file("patient,onset\nA,1.200\nA,18.000")) == [("A", 1.2, 0), ("A", 18, 0)]
    assert rows(file("patient,onset\nA,6\nA,12.345")) == [("A", 6, 0), ("A", 12.345, 0)]


def test_a_stray_word_in_the_first_row_drops_no_column(file):
    with pytest.raises(SomnictaError, match=r'line 2: "about 0.0132"'):
        read_series(file("time,a,b\n0,about 0.0132,1\n30,0.2,1\n60,0.3,1"))


def test_a_small_file_is_not_padded_into_a_huge_table(file):
    with pytest.raises(SomnictaError, match="rows stop far short"):
        read_table(file("onset" + "," * 19_000 + "\n0" * 3000))


@pytest.mark.parametrize("read", [read_hypnogram, read_feature_table])
def test_a_mistyped_year_is_refused_but_a_years_pause_is_not(file, read):
    text = "time,x,stage\n2021-01-01 00:00:00,1,W\n2021-01-01 00:00:30,2,W\n{}-01-01 00:00:00,3,N1"
    with pytest.raises(SomnictaError, match=r"gap of 3,651 days.*stray timestamp"):
        read(file(text.format(2031)))
    assert len(read(file(text.format(2022)))) == 365 * 2880 + 1
