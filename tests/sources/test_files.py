"""Sources that name files. Tests that take `place` run on a folder and on an S3 server."""

import gzip
import io
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import answer, refusal
from tests.sources.feeding import day, edges


def test_a_replace_loads_all_its_files_as_one_version_and_only_when_they_change(feed, place):
    parquet = io.BytesIO()
    pq.write_table(pa.table({"src": [4], "dst": [0]}), parquet)
    place.put("a.csv", edges(1, 2))
    place.put("b é+%20.csv.gz", gzip.compress(edges(3).encode()))
    place.put("deep/er/c.parquet", parquet.getvalue())
    for bookkeeping in (".a.csv.crc", "_temporary/d.csv"):
        place.put(bookkeeping, edges(9))
    feed.set(files=place / "")
    run = feed.refresh()
    assert (run["kind"], run["summary"]["rows_loaded"]) == ("refresh", 4)
    assert feed.sources() == [1, 2, 3, 4]
    assert "nothing new" in feed.refresh("skipped")["reason"]
    versions = answer(feed.graph.get("/tables/knows/versions"))["data"]
    assert [each["version"] for each in versions] == [run["version"]]

    place.put("a.csv", edges(5, 6))
    place.remove("b é+%20.csv.gz")
    feed.refresh()
    assert feed.sources() == [4, 5, 6]
    assert feed.files() == [place / "a.csv", place / "deep/er/c.parquet"]


def test_an_append_takes_each_file_once(feed, place):
    place.put("1.csv", edges(1))
    feed.set("append", files=place / "*.csv")
    feed.refresh()
    place.put("1.csv", edges(1))
    place.put("2.csv", edges(2))
    place.put("notes.txt", edges(9))
    assert feed.refresh()["summary"]["rows_loaded"] == 1
    place.remove("1.csv")
    answer(feed.graph.delete(feed.path))
    feed.set("append", files=place / "?.csv")
    feed.refresh("skipped")
    assert feed.sources() == [1, 2]


def test_a_day_needs_its_files_and_its_marker(feed, place):
    place.put(f"dt={day(1)}/part-0.csv", edges(1))
    place.put(f"dt={day(1)}/_SUCCESS")
    feed.set(files=place / "dt={date}/*.csv", marker="_SUCCESS")
    feed.refresh(date=day(1))
    assert f"No file with data matches '{place / f'dt={day()}/*.csv'}'" in feed.failure()
    place.put(f"dt={day()}/part-0.csv", edges(2))
    assert "has no _SUCCESS yet" in feed.failure()
    assert feed.sources() == [1]
    place.put(f"dt={day()}/_SUCCESS")
    feed.refresh()
    assert feed.sources() == [2]


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("*.csv", [1]),
        ("**/*.csv", [1, 2, 3]),
        ("*/*/*.csv", [3]),
        ("x", [2, 3]),
        ("x/[a-b].csv", [2]),
        ("./x//y/c.csv", [3]),
        ("_hidden/*", [4]),
        ("days/{date-1:%Y/%m/%d}.txt", [5]),
    ],
)
def test_patterns(feed, folder, pattern, expected):
    names = ["a.csv", "x/b.csv", "x/y/c.csv", "_hidden/d.csv", f"days/{day(1):%Y/%m/%d}.txt"]
    for number, name in enumerate(names, 1):
        folder.put(name, edges(number))
    feed.set(files=folder / pattern)
    feed.refresh()
    assert feed.sources() == expected


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_one_bad_file_loads_none_of_them(feed, folder, mode):
    folder.put("1.csv", edges(1))
    feed.set(mode, files=folder / "*.csv")
    feed.refresh()
    folder.put("2.csv", edges(2))
    folder.put("3.csv", edges(3, "three"))
    error = feed.failure()
    assert "3.csv" in error and "'three'" in error
    folder.put("3.csv", edges(3))
    feed.refresh()
    assert feed.sources() == [1, 2, 3]


def test_a_file_that_changes_after_it_was_appended_needs_a_reload(feed, folder):
    folder.put("1.csv", edges(1))
    feed.set("append", files=folder / "*.csv")
    feed.refresh()
    folder.put("1.csv", edges(7))
    folder.put("2.csv", edges(2))
    assert "1.csv' has changed since it was appended" in feed.failure()
    feed.refresh(reload=True)
    feed.refresh("skipped")
    assert feed.sources() == [2, 7]


def test_an_append_leaves_a_folder_until_it_has_its_marker(feed, folder):
    folder.put("a/0.csv", edges(1))
    folder.put("a/_SUCCESS")
    folder.put("b/0.csv", edges(2))
    feed.set("append", files=folder / "*/*.csv", marker="_SUCCESS")
    feed.refresh()
    assert "b/0.csv' has no _SUCCESS" in feed.failure()
    assert feed.sources() == [1]
    folder.put("b/_SUCCESS")
    feed.refresh()
    assert feed.sources() == [1, 2]


def test_an_append_makes_up_for_the_days_since_its_last_refresh(feed, folder):
    for ago in (5, 4, 3, 1, 0):
        folder.put(f"{day(ago)}.csv", edges(ago))
    feed.set("append", files=folder / "{date}.csv")
    feed.refresh(date=day(4), reload=True)
    assert feed.refresh()["summary"]["days_missing"] == [str(day(2))]
    assert feed.sources() == [0, 1, 3, 4]
    folder.put(f"{day(2)}.csv", edges(2))
    feed.refresh(date=day(2))
    feed.refresh("skipped", date=day(3))
    feed.refresh(reload=True)
    assert feed.sources() == [0, 1, 2, 3, 4]


def test_a_day_on_which_the_first_refresh_failed_is_made_up_for(feed, folder):
    """The two zones are 25 hours apart, so they are never on the same day."""
    source = {"mode": "append", "files": folder / "{date}.csv", "paused": True}
    feed.set(**source, schedule={"daily_at": "02:00", "timezone": "Pacific/Pago_Pago"})
    first = feed.refresh("failed")["definition"]["date"]
    feed.set(**source, schedule={"daily_at": "02:00", "timezone": "Pacific/Kiritimati"})
    later = feed.refresh("failed")["definition"]["date"]
    folder.put(f"{first}.csv", edges(1))
    folder.put(f"{later}.csv", edges(2))
    feed.refresh()
    assert feed.sources() == [1, 2]


def test_a_replace_may_lose_a_quarter_of_the_rows_and_no_more(feed, folder):
    def shrink_to(count):
        folder.put("all.csv", edges(*range(count)))

    shrink_to(100)
    feed.set(files=folder / "all.csv")
    feed.refresh()
    shrink_to(74)
    assert "would leave 74 of the 100 rows" in feed.failure()
    assert feed.sources() == list(range(100))
    shrink_to(75)
    feed.refresh()
    shrink_to(10)
    feed.refresh(max_loss=1)
    shrink_to(5)
    assert "over 25%" in feed.failure()
    feed.set(files=folder / "all.csv", max_loss=0.5)
    feed.refresh()
    assert feed.sources() == list(range(5))


def test_loss_is_counted_once_repeated_keys_have_merged(feed, folder):
    folder.put("all.csv", "id\n1\n2\n3\n4\n")
    feed.set(files=folder / "all.csv", options={"kind": "vertices"})
    feed.refresh()
    folder.put("all.csv", "id\n1\n1\n1\n1\n")
    assert "would leave 1 of the 4 rows" in feed.failure()


def test_input_with_no_rows_empties_a_table_only_if_told_to(feed, folder):
    folder.put("all.csv", edges(1))
    feed.set(files=folder / "all.csv", max_loss=1)
    feed.refresh()
    folder.put("all.csv", "")
    assert "No file with data" in feed.failure()
    folder.put("all.csv", edges())
    assert "no usable row" in feed.failure()
    feed.set(files=folder / "all.csv", max_loss=1, options={"allow_empty": True})
    feed.refresh()
    assert feed.sources() == []


def test_an_append_with_no_input_fails_unless_that_is_allowed(feed, folder):
    feed.set("append", files=folder / "*.csv")
    assert "No file with data matches" in feed.failure()
    feed.set("append", files=folder / "*.csv", options={"allow_empty": True})
    feed.refresh("skipped")


def test_a_file_that_is_still_growing_is_not_loaded(feed, folder):
    feed.set(files=folder / "all.csv")
    with (folder.path / "all.csv").open("w", buffering=1) as file:
        file.write(edges(1))
        id = answer(feed.graph.post(f"{feed.path}/refreshes"))["id"]
        while (run := answer(feed.graph.api.get(f"/runs/{id}")))["finished_at"] is None:
            file.write("2,0\n")
            time.sleep(0.01)
    assert "still being written" in run["error"]


def test_too_much_input_is_refused_before_it_is_read(feed, folder):
    for name in "ab":
        folder.put(name, bytes(6 << 20))
    feed.set(files=folder / "*")
    assert "GRAPHMILL_MAX_UPLOAD_GB" in feed.failure()


def test_new_options_read_the_same_files_again(feed, folder):
    folder.put("all.csv", "src,dst,other\n1,0,2\n")
    feed.set(files=folder / "all.csv")
    feed.refresh()
    feed.set(files=folder / "all.csv", options={"src": "other"})
    feed.refresh()
    assert feed.sources() == [2]


def test_a_rollback_stays_served_until_the_input_changes_or_is_reloaded(feed, folder):
    folder.put("all.csv", edges(1))
    feed.set(files=folder / "all.csv")
    version = feed.refresh()["version"]
    folder.put("all.csv", edges(2))
    feed.refresh()
    answer(feed.graph.post(f"/tables/knows/versions/{version}/restore"))
    feed.refresh("skipped")
    assert feed.sources() == [1]
    feed.refresh(reload=True)
    assert feed.sources() == [2]


def test_a_table_is_deleted_only_after_its_source(feed, folder):
    folder.put("1.csv", edges(1))
    feed.set("append", files=folder / "*.csv")
    feed.refresh()
    assert "has a source" in refusal(feed.graph.delete("/tables/knows"), 409)
    answer(feed.graph.delete(feed.path))
    assert feed.sources() == [1]
    answer(feed.graph.delete("/tables/knows"))
    feed.set("append", files=folder / "*.csv")
    feed.refresh()
    assert feed.sources() == [1]


def test_a_moved_file_is_not_appended_again(feed, place):
    place.put("1.csv", edges(1))
    feed.set("append", files=place / "**/*.csv")
    feed.refresh()
    place.remove("1.csv")
    place.put("old/1.csv", edges(1))
    feed.refresh("skipped")
    assert feed.files() == [place / "old/1.csv"]
    place.remove("old/1.csv")
    for name in ("moved.csv", "copied.csv"):
        place.put(name, edges(1))
    feed.refresh()
    assert feed.sources() == [1, 1]


def test_a_day_may_bring_what_an_earlier_one_did(feed, place):
    feed.set("append", files=place / "{date}/all.csv")
    for ago in (2, 0):
        place.put(f"{day(ago)}/all.csv", edges(1))
        feed.refresh(date=day(ago))
    assert feed.sources() == [1, 1]
