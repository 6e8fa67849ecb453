"""A CSV of vectors, as different tools write it, loads right or names what is wrong."""

import subprocess

import pytest
from cluster import address, column


def load(db, content):
    db.execute("DROP TABLE IF EXISTS items; CREATE TABLE items (id int, embedding vector)")
    command = ["psql", "-Xq", address(db), "-c", r"\copy items FROM pstdin CSV HEADER"]
    return subprocess.run(command, input=content.encode(), capture_output=True).stderr.decode()


@pytest.mark.parametrize(
    "content",
    [
        'id,e\n1,"[0.0125,-0.5,1250.75]"\n2,\n',
        '\ufeffid,e\r\n1,"[0.0125, -0.5, 1250.75]"\r\n2,',
        '"id","e"\n"1"," [+.0125,-0.500,1250.750] "\n"2",\n',
        "id,e\n1, [ 1.25000e-02 -5.00000e-01  1.25075e+03]\n2,\n",
        'id,e\r\n1,"[ 1.25E-02 -5.E-01\r\n  1.25075E+03]"\r\n2,\r\n',
        'id,e\n1,"{""0.0125"",""-0.5"",""1250.75""}"\n2,\n',
        'id,e\n1,"[0.012500000186264515,\t-0.5,\t1250.75]"\n2,\n',
    ],
)
def test_the_same_vector_written_another_way(module_db, content):
    assert load(module_db, content) == ""
    rows = column(module_db, "SELECT embedding::text FROM items ORDER BY id")
    assert rows == ["[0.0125,-0.5,1250.75]", None]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[0,0125; -0,5]", "decimal point"),
        ("[0,5 1,25]", "decimal point"),
        ("[0,0125, -0,5]", "decimal point"),
        ("[0,5,-0,0125]", "decimal point"),
        ("[0.5,\N{MINUS SIGN}1]", "typographic minus"),
        ("[0.5,\N{NO-BREAK SPACE}1]", "non-ASCII"),
        ("[0.5, 1.2...", '"..." in place of elements'),
        ("[0.5, 1.2", "no matching closing bracket"),
        ("0.5,1", "no opening"),
        ("", "no opening"),
        ("[0.5,#N/A]", 'reads "#N/A]"'),
        ("[0.5,(1.5)]", 'reads "(1.5)]"'),
        ("[0.5,1.5-]", 'reads "-]"'),
        ("[0.5,,1]", "empty element"),
        ("[0.5,nan]", "NaN"),
    ],
)
def test_a_damaged_vector_is_refused_with_its_cause_and_line(module_db, cell, cause):
    message = load(module_db, f'id,e\n1,"[1,2]"\n2,"{cell}"\n')
    assert cause in message
    assert "line 3, column embedding" in message
    assert column(module_db, "SELECT id FROM items") == []
