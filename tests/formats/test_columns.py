import pyarrow as pa
import pytest

from graphmill.errors import Invalid


@pytest.mark.parametrize(
    "header, src, dst",
    [
        ("Target,Source,w", 2, 1),
        ("~id,~from,~to", 2, 3),
        ("Person.id,Person.id,w", 1, 2),
        ("ts,follower_id,followee_id", 2, 3),
        ("to_account,from_account,w", 2, 1),
        (",a,b", 2, 3),
        ("user1,user2,w", 1, 2),
        ("user_id,friend_id,w", 1, 2),
    ],
)
def test_the_ends_are_found_by_their_names(load, header, src, dst):
    assert load(f"{header}\n1,2,3\n", guessed=True).rows[0][:2] == (src, dst)


def test_labels_settle_which_column_is_which_end(load):
    assert load("device_id,user_id\n1,2\n", labels=["user", "device"]).rows == [(2, 1)]


def test_two_kinds_of_thing_need_their_labels(load):
    with pytest.raises(Invalid, match="source= and target="):
        load("user_id,device_id\n1,1\n", guessed=True)


@pytest.mark.parametrize("text", ["id,name\n1,Ann\n", "src,note,size\n1,a,2\n"])
def test_a_file_that_lacks_an_end_is_no_edge_list(load, text):
    with pytest.raises(Invalid, match="src= and dst="):
        load(text)


def test_three_likely_ends_need_the_options(load):
    text = "order_id,buyer_id,seller_id\n1,2,3\n"
    with pytest.raises(Invalid, match="src= and dst="):
        load(text)
    assert load(text, src="Seller_ID", dst="2").rows == [(3, 2, 1)]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"src": "sorce"}, "Did you mean 'source'"),
        ({"dst": "9"}, "no column '9'"),
        ({"src": "1", "dst": "1"}, "a column of its own"),
        ({"key": "1"}, "key= does not apply"),
        ({"columns": ["x"]}, "no column 'x' for columns="),
    ],
)
def test_an_option_that_names_no_usable_column_is_refused(load, options, message):
    with pytest.raises(Invalid, match=message):
        load("source,target\n1,2\n", **options)


def test_columns_without_a_header_are_numbered(load):
    assert list(load("1,2,3,x\n").reader.properties) == ["column_3", "column_4"]
    assert list(load("1,2,x\n").reader.properties) == ["column_3"]


def test_reserved_and_repeated_names_are_renamed_and_reported(load):
    result = load("id,src,dst,label,x,x\n9,1,2,a,3,4\n")
    assert list(result.reader.properties) == ["id_", "label_", "x", "x_"]
    assert result.report.renamed_columns == {"id": "id_", "label": "label_", "x": "x_"}


def test_declared_columns_match_in_any_case_and_the_rest_are_reported(load):
    result = load(
        "CITY,Extra,ID\nOslo,x,7\n",
        labels=["user"],
        properties={"age": "int64", "city": "string", "vip": "bool"},
        defaults={"age": pa.scalar(18)},
    )
    assert result.rows == [(7, 18, "Oslo", None)]
    assert result.report.ignored_columns == ["Extra"]
    assert result.report.missing_columns == ["age", "vip"]


def test_only_the_chosen_columns_are_loaded(load):
    assert load("src,dst,a,b\n1,2,3,4\n", columns=["B"]).rows == [(1, 2, 4)]
