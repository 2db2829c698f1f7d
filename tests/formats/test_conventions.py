"""Headers and comments as other graph tools write them."""

from datetime import date

import pytest

from graphmill.errors import Invalid


def test_neptune_headers_give_roles_and_types(load):
    result = load("~id,~from,~to,~label,dist:int,zip:String,w:Double\ne1,1,2,route,809,12,3\n")
    assert result.rows == [(1, 2, "e1", "route", 809, "12", 3.0)]
    assert list(result.reader.properties) == ["id_", "label_", "dist", "zip", "w"]


def test_a_stated_type_makes_a_misfit_a_bad_row(load):
    with pytest.raises(Invalid, match="line 2: column 'dist:int' holds 'far'"):
        load("~from,~to,dist:int\n1,2,far\n")


def test_neo4j_headers_give_roles_and_types(load):
    text = "born:date,personId:ID(Person),tags:int[],x:IGNORE,:LABEL\n2000-01-31,7,1;2,a,Actor\n"
    result = load(text, labels=["person"])
    assert result.rows == [(7, date(2000, 1, 31), "1;2", "Actor")]
    assert result.report.ignored_columns == ["x"]
    assert load(":END_ID,role,:START_ID,:TYPE\n1,Neo,2,IN\n").rows == [(2, 1, "Neo", "IN")]


def test_a_neo4j_header_may_be_in_a_file_of_its_own(load):
    assert load(":END_ID,:START_ID\n", "1,2\n", "3,4\n").rows == [(2, 1), (4, 3)]
    with pytest.raises(Invalid, match="holds only a header"):
        load("1,2\n", ":END_ID,:START_ID\n")


def test_pandas_row_numbers_and_column_numbers_are_no_edges(load):
    assert load(",0,1\n0,5,6\n", columns=[]).rows == [(5, 6)]


@pytest.mark.parametrize("top", [":START_ID(Actor) :END_ID(Movie)", "% bip unweighted"])
def test_two_id_spaces_need_two_labels(load, top):
    with pytest.raises(Invalid, match="source= and target="):
        load(f"{top}\n1 1\n", guessed=True)


def test_a_file_of_one_kind_is_not_read_as_the_other(load):
    with pytest.raises(Invalid, match="holds vertices"):
        load("~id,a,b\n1,2,3\n")
    with pytest.raises(Invalid, match="holds edges"):
        load("~from,~to\n1,2\n", labels=["user"])


def test_a_colon_in_an_ordinary_name_means_nothing(load):
    assert list(load("src,dst,osm:id\n1,2,3\n").reader.properties) == ["osm:id"]


def test_ldbc_names_both_ends_alike(load):
    assert load("Person.id|Person.id|creationDate\n1|2|3\n", guessed=True).rows == [(1, 2, 3)]
    with pytest.raises(Invalid, match="source= and target="):
        load("Person.id|Post.id\n1|2\n", guessed=True)


@pytest.mark.parametrize(
    "text, directed",
    [
        ("Source,Target,Type,Weight\n1,2,Undirected,1\n", False),
        ("Source,Target,Type,Weight\n1,2,Directed,1\n", True),
        ("Source,Target,Type\n1,2,friend\n", True),
        ("# Undirected graph: a.txt\n# FromNodeId\tToNodeId\n1\t2\n", False),
        ("# Directed graph (each unordered pair once)\n# FROMNODEID\tTONODEID\n1\t2\n", True),
        ("% sym unweighted\n% 1 2 2\n1 2\n", False),
    ],
)
def test_gephi_snap_and_konect_say_whether_edges_are_directed(load, text, directed):
    result = load(text, guessed=True)
    assert (result.rows[0][:2], result.reader.directed) == ((1, 2), directed)
    assert load(text, directed=not directed).reader.directed is not directed


def test_edges_with_and_without_a_direction_need_the_option(load):
    text = "Source,Target,Type\n1,2,Directed\n2,3,Undirected\n"
    with pytest.raises(Invalid, match="directed=true or directed=false"):
        load(text)
    assert len(load(text, directed=True).rows) == 2
    with pytest.raises(Invalid, match="Some of the files"):
        load("% sym x\n1 2\n", "1 2\n")


def test_with_no_header_later_columns_of_keys_need_the_options(load):
    text = "LH,33,FRA,340,OSL,644\nLH,33,OSL,644,FRA,340\nSK,43,OSL,644,BGO,636\n"
    with pytest.raises(Invalid, match="src= and dst="):
        load(text)
    assert load(text, src="3", dst="5", columns=[]).rows[0] == ("FRA", "OSL")


def test_ids_of_another_label_are_not_silently_taken_for_keys(load):
    with pytest.raises(Invalid, match="Set source=shop and target=item"):
        load("src,dst\nshop#1,item#2\n", guessed=True)
    result = load("id\nshop#1\n", labels=["user"])
    assert result.rows == [("shop#1",)] and "'shop#'" in result.report.notes[0]
